"""Users' files as a stream of rows that a model can read, in flat memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphs
from graphbias.data.articles import is_articles, read_articles
from graphbias.data.columns import find_columns, free_name
from graphbias.data.tables import read_chunks
from graphbias.data.values import as_text
from graphs.support import progress
from graphs.support.errors import UserError

_ROWS_AT_ONCE, _ROWS_TO_SPLIT = 2048, 64
_TARGET_EXAMPLE = '--target "nuclear power"'


@dataclass
class Portion:
    """Rows as they go to the output, and the same rows with one column of strings a role."""

    rows: pd.DataFrame
    inputs: pd.DataFrame
    doc_id_column: str | None


def roles_to_read(
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
    target: str | None = None,
) -> tuple[list[str], list[str]]:
    """The required and optional roles that a file must fill. Refuses options of no effect."""
    roles = {*required, *optional}
    for role, name in chosen.items():
        if name and role not in roles:
            option = f"--{role.replace('_', '-')}-column"
            raise UserError(f"This kind of model reads no {role}. Leave out {option} {name}.")
    if target is None:
        return list(required), list(optional)
    if "target" not in roles:
        raise UserError("--target is for stance and bias models. This model reads the text alone.")
    if not target.strip():
        raise UserError(f"--target is blank. Give a phrase, as in {_TARGET_EXAMPLE}.")
    if chosen.get("target"):
        raise UserError("--target takes the place of a column. Give it or --target-column.")
    return [r for r in required if r != "target"], [r for r in optional if r != "target"]


def read_portions(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    chosen: Mapping[str, str | None],
    target: str | None = None,
    splitter: "graphs.Parser | None" = None,
) -> Iterator[Portion]:
    """A table or articles, in order. No portion ends in the middle of a ``doc_id``.

    ``target`` stands for every row's. With ``splitter``, each text becomes a row a sentence.
    """
    if splitter is not None and "doc_id" not in optional:
        optional = [*optional, "doc_id"]
    required, optional = roles_to_read(required, optional, chosen, target)
    articles = is_articles(path)
    if articles and "target" in required:
        raise UserError(f"{path} names no target. Give one, as in {_TARGET_EXAMPLE}.")
    size = _ROWS_TO_SPLIT if splitter else _ROWS_AT_ONCE
    chunks = read_articles(path) if articles else read_chunks(path, size)
    first = next(chunks)
    columns = _columns(first, path, required, optional, chosen)
    chunks = chain([first], chunks)
    if "doc_id" in columns and not (splitter or articles):
        chunks = _whole_articles(chunks, columns["doc_id"], _last_rows(path, columns["doc_id"]))
    for rows in chunks:
        portion = Portion(rows, _inputs(rows, columns, target), columns.get("doc_id"))
        yield _sentences(portion, columns, splitter) if splitter else portion


def read_for(
    model: Any, path: Path, chosen: Mapping[str, str | None], target: str | None, split: bool
) -> Iterator[Portion]:
    """The portions that a fitted model reads. With ``split``, its parser finds the sentences."""
    builder, splitter = model.reader_.builder, None
    if split:
        splitter = builder.parser if builder else graphs.Parser(model.parser)
    return read_portions(
        path, model.required, model.optional, chosen=chosen, target=target, splitter=splitter
    )


def _whole_articles(
    chunks: Iterator[pd.DataFrame], column: str, last_rows: dict[str, int]
) -> Iterator[pd.DataFrame]:
    """The same rows, cut only where every article so far has ended."""
    held: list[pd.DataFrame] = []
    reach = -1
    for chunk in chunks:
        cut = 0
        for place, (row, name) in enumerate(zip(chunk.index, as_text(chunk[column]), strict=True)):
            reach = max(reach, last_rows.get(name.strip(), row))
            if reach == row:
                cut = place + 1
        if cut or chunk.empty:
            yield pd.concat([*held, chunk.iloc[:cut]])
            held = []
        if cut < len(chunk):
            held.append(chunk.iloc[cut:])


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
        hint = f"\nOr give one for all rows, as in {_TARGET_EXAMPLE}."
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


def _sentences(portion: Portion, columns: dict[str, str], splitter: "graphs.Parser") -> Portion:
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
    return Portion(rows, inputs.reset_index(drop=True), portion.doc_id_column)
