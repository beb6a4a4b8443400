"""Users' files as a stream of rows that a model can read, in flat memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphs
from graphbias.data.columns import free_name, role_of
from graphbias.data.documents import DocumentSpans
from graphbias.data.formats.articles import is_articles, read_articles
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.limits import check_lengths
from graphbias.data.roles import choices, find_roles
from graphbias.data.tables import ROWS_AT_ONCE, read_chunks
from graphbias.data.targets import FROM_COLUMN, Targets
from graphbias.data.values import as_text, without_missing
from graphs.support import progress
from graphs.support.errors import UserError

# A portion takes some seconds on a CPU. It is the step of progress, and the most that a kill costs.
_ROWS_AT_ONCE, _ROWS_TO_SPLIT = 512, 16
Splitter = Callable[[list[str]], list[list[tuple[int, int]]]]


@dataclass
class Portion:
    """Rows as they go to the output, and the same rows with one column of strings a role.

    Portions that aren't ``in_order`` hold documents gathered from all over the file, and their
    ``rows`` have only the columns that the model reads.
    """

    rows: pd.DataFrame
    inputs: pd.DataFrame
    doc_id_column: str | None
    in_order: bool = True


def roles_for(
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
    targets: Targets,
    split: bool = False,
) -> tuple[list[str], list[str]]:
    """The required and optional roles that a file must fill. Refuses options of no effect.

    ``split`` says that the texts are to be split into sentences.
    """
    if targets.several and "target" not in required:
        raise UserError("Only a stance model reads several targets for one row.")
    if split and "doc_id" not in optional:
        optional = [*optional, "doc_id"]
    roles = {*required, *optional}
    for role, name in chosen.items():
        if name and role not in roles:
            option = f"--{role.replace('_', '-')}-column"
            raise UserError(f"This kind of model reads no {role}. Leave out {option} {name}.")
    if not targets.names:
        return list(required), list(optional)
    if "target" not in roles:
        raise UserError("--target is for stance and bias models. This model reads the text alone.")
    if chosen.get("target"):
        raise UserError("--target takes the place of a column. Give it or --target-column.")
    return [r for r in required if r != "target"], [r for r in optional if r != "target"]


def read_portions(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    chosen: Mapping[str, str | None],
    targets: Targets = FROM_COLUMN,
    splitter: Splitter | None = None,
    layout: Layout = AS_FOUND,
    whole_documents: bool = True,
) -> Iterator[Portion]:
    """A table or articles. With ``whole_documents``, the rows of a ``doc_id`` share a portion.

    With ``splitter``, each text becomes a row a sentence. A row with several targets becomes a
    row for each. The rows' last column of targets is always the one that the model reads, and is
    added if need be.
    """
    required, optional = roles_for(required, optional, chosen, targets, splitter is not None)
    articles = is_articles(path, layout)
    size = _ROWS_TO_SPLIT if splitter or articles else _ROWS_AT_ONCE
    chunks = (read_articles if articles else read_chunks)(path, size, layout=layout)
    first = next(chunks)
    columns = find_roles(list(first.columns), path, required, optional, chosen, articles)
    progress.note(f"{path}: {choices(columns)}.")
    chunks = chain([first], chunks)
    in_order = True
    if whole_documents and "doc_id" in columns and not (splitter or articles):
        again = progress.quietly(read_chunks(path, ROWS_AT_ONCE, layout=layout))
        spans = DocumentSpans.find(again, columns["doc_id"])
        if in_order := not spans.interleaved:
            chunks = spans.in_file_order(chunks)
        else:
            chunks = spans.by_document(chunks, list(dict.fromkeys(columns.values())), size)
    last_target = next((name for name in first.columns[::-1] if role_of(name) == "target"), None)
    add_target = bool(targets.names or targets.separator)
    add_target |= columns.get("target", last_target) != last_target
    for rows in chunks:
        inputs = pd.DataFrame({role: as_text(rows[n]) for role, n in columns.items()}, dtype=object)
        for role in {"target", "doc_id"} & {*columns}:
            inputs[role] = without_missing(inputs[role])
        check_lengths(inputs["text"].set_axis(rows.index), path)
        portion = Portion(rows, inputs, columns.get("doc_id"), in_order)
        portion = _sentences(portion, columns, splitter) if splitter else portion
        yield _by_target(portion, targets, path, add_target)


def parser_of(model: Any) -> "graphs.Parser":
    """The parser that finds a text's words and sentences, for a model with no graph too."""
    if model.featurizer_.builder is not None:
        return model.featurizer_.builder.parser
    # In a language that has no parser, the English one still cuts at spaces and punctuation.
    named = model.featurizer_.settings.parser
    return graphs.Parser() if named == "auto" else graphs.Parser(named)


def splitter_of(model: Any) -> Splitter:
    return parser_of(model).sentence_spans


def _by_target(portion: Portion, targets: Targets, path: Path, add_column: bool) -> Portion:
    inputs, rows = targets.spread(portion.inputs, path), portion.rows
    if add_column:
        used = inputs["target"].astype(str).array
        rows = rows.take(inputs.index).assign(**{free_name("target", rows.columns): used})
    return replace(portion, rows=rows, inputs=inputs.reset_index(drop=True))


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
