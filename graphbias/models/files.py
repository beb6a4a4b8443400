"""Users' files as a stream of rows that a model can read, in flat memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graphbias.data.articles import is_articles, read_articles
from graphbias.data.columns import find_columns, free_name
from graphbias.data.tables import read_chunks
from graphbias.data.values import as_text
from graphs import Parser
from graphs.support import progress
from graphs.support.errors import UserError

_ROWS_TO_SPLIT = 64


@dataclass
class Portion:
    """Rows as they go to the output, and the same rows with one column of strings a role."""

    rows: pd.DataFrame
    inputs: pd.DataFrame


def read_portions(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    chosen: Mapping[str, str | None],
    target: str | None = None,
    splitter: Parser | None = None,
) -> Iterator[Portion]:
    """A table or articles, in order. No portion ends in the middle of a ``doc_id``.

    ``target`` stands for every row's. With ``splitter``, each text becomes a row a sentence.
    """
    if target is not None and "target" not in (*required, *optional):
        raise UserError("--target is for stance and bias models. This model reads the text alone.")
    if target is not None and not target.strip():
        raise UserError('--target is blank. Give a phrase, as in --target "nuclear power".')
    required, optional = (
        [r for r in rs if r != "target" or not target] for rs in (required, optional)
    )
    if splitter is not None and "doc_id" not in optional:
        optional.append("doc_id")
    articles = is_articles(path)
    if articles and "target" in required:
        raise UserError(f'{path} names no target. Give one, as in --target "nuclear power".')
    size = _ROWS_TO_SPLIT if splitter else 2048
    chunks = read_articles(path) if articles else read_chunks(path, size)
    columns: dict[str, str] = {}
    held: list[pd.DataFrame] = []
    last_rows: dict[str, int] = {}
    reach = -1
    for chunk in chunks:
        if not columns:
            columns = _columns(chunk, path, required, optional, chosen)
            if "doc_id" in columns and not (splitter or articles):
                last_rows = _last_rows(path, columns["doc_id"])
        held.append(chunk)
        # Rows wait until every article among them has ended.
        ends = (
            [last_rows.get(name.strip(), -1) for name in as_text(chunk[columns["doc_id"]])]
            if last_rows
            else []
        )
        waiting = (
            np.maximum.accumulate([reach, *ends])[1:] > chunk.index if ends else np.array([False])
        )
        reach = max([reach, *ends])
        if waiting.all():
            continue
        rows = pd.concat(held) if len(held) > 1 else chunk
        cut = len(rows) - int(waiting[::-1].argmin())
        rows, held = rows.iloc[:cut], [rows.iloc[cut:]] if cut < len(rows) else []
        portion = Portion(rows, _inputs(rows, columns, target))
        yield _sentences(portion, columns, splitter) if splitter else portion


def _columns(
    chunk: pd.DataFrame,
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
) -> dict[str, str]:
    names = list(chunk.columns)
    try:
        columns = find_columns(
            names, required=required, optional=optional, chosen=chosen, source=str(path)
        )
    except UserError as error:
        hint = '\nOr give one for all rows, as in --target "nuclear power".'
        raise UserError(f"{error}{hint * ('no column for the target' in str(error))}") from None
    progress.note(
        f"{path}: {', '.join(f'{role} from {name!r}' for role, name in columns.items())}."
    )
    return columns


def _last_rows(path: Path, column: str) -> dict[str, int]:
    """Where each article ends. Its rows need not stand together."""
    last: dict[str, int] = {}
    with progress.listening(progress.Listener()):
        for chunk in read_chunks(path):
            last |= zip(map(str.strip, as_text(chunk[column])), chunk.index, strict=True)
    last.pop("", None)
    return last


def _inputs(rows: pd.DataFrame, columns: dict[str, str], target: str | None) -> pd.DataFrame:
    inputs = pd.DataFrame(
        {role: as_text(rows[name]) for role, name in columns.items()}, dtype=object
    )
    return inputs.assign(target=target) if target else inputs


def _sentences(portion: Portion, columns: dict[str, str], splitter: Parser) -> Portion:
    """An empty text keeps one row."""
    texts = portion.inputs["text"].tolist()
    spans = [found or [(0, 0)] for found in splitter.sentence_spans(texts)]
    owner = np.repeat(np.arange(len(texts)), [len(found) for found in spans]).astype(int)
    starts, ends = np.array([span for found in spans for span in found], dtype=int).reshape(-1, 2).T
    sentences = [texts[row][a:b] for row, a, b in zip(owner, starts, ends, strict=True)]
    # The text goes first, so that an article isn't copied for each of its sentences.
    rows = portion.rows.assign(**{columns["text"]: ""}).iloc[owner]
    rows[columns["text"]] = pd.Series(sentences, index=rows.index, dtype=str)
    added = {} if "doc_id" in columns else {"doc_id": rows.index.to_numpy() + 1}
    for name, values in (added | {"start": starts, "end": ends}).items():
        rows[free_name(name, rows.columns)] = values
    inputs = portion.inputs.iloc[owner].assign(text=sentences, doc_id=rows.index.astype(str))
    return Portion(rows, inputs.reset_index(drop=True))
