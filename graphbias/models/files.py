"""Users' files as a stream of rows that a model can read, in flat memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphs
from graphbias.data.articles import is_articles, read_articles
from graphbias.data.columns import free_name
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.limits import check_lengths
from graphbias.data.roles import choices, find_roles
from graphbias.data.tables import ROWS_AT_ONCE, read_chunks
from graphbias.data.targets import TARGET_EXAMPLE, Targets
from graphbias.data.values import as_text
from graphs.support import progress
from graphs.support.errors import UserError

# A portion takes some seconds on a CPU. It is the step of progress, and the most that a kill costs.
_ROWS_AT_ONCE, _ROWS_TO_SPLIT = 512, 16
Splitter = Callable[[list[str]], list[list[tuple[int, int]]]]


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
        raise UserError(f"--target is blank. Give a phrase, as in {TARGET_EXAMPLE}.")
    if chosen.get("target"):
        raise UserError("--target takes the place of a column. Give it or --target-column.")
    return [r for r in required if r != "target"], [r for r in optional if r != "target"]


def roles_for(
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
    targets: Targets,
    split: bool = False,
) -> tuple[list[str], list[str]]:
    """`roles_to_read`, for any way of giving targets, and for texts that are to be split."""
    if targets.several and "target" not in required:
        raise UserError("Only a stance model reads several targets for one row.")
    if split and "doc_id" not in optional:
        optional = [*optional, "doc_id"]
    return roles_to_read(required, optional, chosen, next(iter(targets.names), None))


def read_portions(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    chosen: Mapping[str, str | None],
    target: str | Targets | None = None,
    splitter: Splitter | None = None,
    layout: Layout = AS_FOUND,
) -> Iterator[Portion]:
    """A table or articles, in order. No portion ends in the middle of a ``doc_id``.

    ``target`` stands for every row's. With ``splitter``, each text becomes a row a sentence. A
    row with several targets becomes a row for each, with that target in a column of its own.
    """
    targets = target if isinstance(target, Targets) else Targets([] if target is None else [target])
    required, optional = roles_for(required, optional, chosen, targets, splitter is not None)
    articles = is_articles(path, layout)
    size = _ROWS_TO_SPLIT if splitter or articles else _ROWS_AT_ONCE
    chunks = (read_articles if articles else read_chunks)(path, size, layout=layout)
    first = next(chunks)
    columns = find_roles(list(first.columns), path, required, optional, chosen, articles)
    progress.note(f"{path}: {choices(columns)}.")
    chunks = chain([first], chunks)
    if "doc_id" in columns and not (splitter or articles):
        last_rows = _last_rows(path, columns["doc_id"], layout)
        chunks = _whole_articles(chunks, columns["doc_id"], last_rows)
    for rows in chunks:
        inputs = {role: as_text(rows[name]) for role, name in columns.items()}
        portion = Portion(rows, pd.DataFrame(inputs, dtype=object), columns.get("doc_id"))
        check_lengths(portion.inputs["text"].set_axis(rows.index), path)
        portion = _sentences(portion, columns, splitter) if splitter else portion
        yield _by_target(portion, targets, path)


def read_for(
    model: Any,
    path: Path,
    chosen: Mapping[str, str | None],
    target: str | Targets | None,
    split: bool,
    layout: Layout = AS_FOUND,
) -> Iterator[Portion]:
    """The portions that a fitted model reads. With ``split``, its parser finds the sentences."""
    roles, splitter = (model.required, model.optional), splitter_of(model) if split else None
    return read_portions(
        path, *roles, chosen=chosen, target=target, splitter=splitter, layout=layout
    )


def splitter_of(model: Any) -> Splitter:
    builder = model.reader_.builder
    return (builder.parser if builder else graphs.Parser(model.parser)).sentence_spans


def _by_target(portion: Portion, targets: Targets, path: Path) -> Portion:
    inputs, rows = targets.spread(portion.inputs, path), portion.rows
    if targets.several:
        name = free_name("target", rows.columns)
        rows = rows.take(inputs.index).assign(**{name: inputs["target"].array})
    return Portion(rows, inputs.reset_index(drop=True), portion.doc_id_column)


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


def _last_rows(path: Path, column: str, layout: Layout) -> dict[str, int]:
    """Where each article ends. Its rows need not stand together."""
    last: dict[str, int] = {}
    for chunk in progress.quietly(read_chunks(path, ROWS_AT_ONCE, layout=layout)):
        last |= zip(map(str.strip, as_text(chunk[column])), chunk.index, strict=True)
    last.pop("", None)
    return last


def _sentences(portion: Portion, columns: dict[str, str], splitter: Splitter) -> Portion:
    """An empty text keeps one row."""
    texts = portion.inputs["text"].tolist()
    spans = [found or [(0, 0)] for found in splitter(texts)]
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
