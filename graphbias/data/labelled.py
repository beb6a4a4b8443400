"""Users' files as rows with one column a role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import pandas as pd

from graphbias.data.columns import NOTHING_CHOSEN
from graphbias.data.labels import in_one_spelling, no_label_note, recoded
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.limits import Kept
from graphbias.data.messages import counted, first_few
from graphbias.data.roles import Chunk, choices, read_roles
from graphbias.data.samples import Sample
from graphbias.data.targets import FROM_COLUMN, Targets
from graphbias.data.values import is_blank, without_missing
from graphs.support import progress
from graphs.support.errors import UserError

_ROWS_NAMED = 5


@dataclass(frozen=True)
class Coding:
    """How the files' labels and targets were coded.

    Attributes:
        labels: new names for labels. A label that becomes ``""`` or ``drop`` loses its rows.
        blank: what becomes of a row with no label, where labels are required.
    """

    labels: Mapping[str, str] = field(default_factory=dict)
    blank: Literal["refuse", "skip", "unlabeled"] = "refuse"
    targets: Targets = FROM_COLUMN


AS_WRITTEN = Coding()


def read_rows(
    paths: Sequence[Path],
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    chosen: Mapping[str, str | None] = NOTHING_CHOSEN,
    layout: Layout = AS_FOUND,
    coding: Coding = AS_WRITTEN,
    unlabeled: Sample | None = None,
    filled: Sequence[str] = (),
    table: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The rows of all the files, in order, with a column of strings for each role found.

    An optional role that only some files have is ``""`` in the others. With several files, a
    ``doc_id`` starts with its file's number. A row without one is a document of its own.

    Only the rows that are returned are ever held. ``unlabeled`` is where the others go, if
    ``coding`` says so; without it, the caller has no use for them. A blank is refused in the roles
    that ``filled`` names. ``table`` takes the place of a single file, as in `read_chunks`.
    """
    if not paths:
        raise UserError("There is no file to read. Name at least one.")
    if coding.blank == "unlabeled" and unlabeled is None:
        raise UserError(
            "Only training a stance or text model with a graph uses unlabelled text. "
            "Give --blank-labels skip."
        )
    read = partial(read_roles, chosen=chosen, targets=coding.targets, layout=layout, table=table)
    files = []
    for path in map(Path, paths):
        chunks = read(path, required, optional)
        files.append(_read_file(path, chunks, required, coding, unlabeled))
    wanted = dict.fromkeys([*required, *optional, "target"])
    roles = [role for role in wanted if any(role in file for file in files)]
    files = [file.reindex(columns=roles, fill_value="") for file in files]
    if "doc_id" in roles:
        for number, file in enumerate(files, start=1):
            file["doc_id"] = _doc_ids(file["doc_id"], f"{number}:" * (len(files) > 1))
    rows = pd.concat(files, keys=range(len(files))).astype(str)
    if "label" in roles:
        rows["label"] = recoded(rows["label"], coding.labels).array
        rows = rows[rows["label"].notna()]
    if "target" in roles:
        rows = rows.assign(target=in_one_spelling(rows["target"], "target").array)
    for role in filled:
        if places := rows.index[rows[role] == ""].tolist():
            blank = [row + 1 for file, row in places if file == places[0][0]]
            raise UserError(
                f"{_lacking(paths[places[0][0]], role, blank)}\nFill it in, or remove such rows."
            )
    return rows.reset_index(drop=True)


def sample_unlabeled(path: Path, chunks: Iterator[Chunk], sample: Sample) -> None:
    for chunk in _noted(path, chunks):
        _offer(_with_blanks(chunk), sample)


def _read_file(
    path: Path,
    chunks: Iterator[Chunk],
    required: Sequence[str],
    coding: Coding,
    unlabeled: Sample | None,
) -> pd.DataFrame:
    parts, blank, kept = [], [], Kept(path)
    marks: set[str] = set()
    for chunk in _noted(path, chunks):
        rows = _with_blanks(chunk)
        if "label" in rows:
            labels = without_missing(rows["label"], but=coding.labels)
            marks.update(rows["label"][(rows["label"] != labels).to_numpy()].unique())
            rows = rows.assign(label=labels.array)
        if "label" in required and (missing := rows["label"] == "").any():
            blank.append(rows.index[missing].to_series())
            if unlabeled is not None and coding.blank == "unlabeled":
                _offer(rows[missing], unlabeled)
            rows = rows[~missing]
        parts.append(kept.add(rows))
    if marks:
        progress.note(f"{path}: {no_label_note(sorted(marks))}")
    if blank:
        _settle_blanks(path, pd.concat(blank) + 1, coding, unlabeled is not None)
    return pd.concat(parts)


def _with_blanks(chunk: Chunk) -> pd.DataFrame:
    """``NA`` is no target, document, type or cue. As a text or a group it may be meant."""
    roles = [role for role in ("target", "doc_id", "type", "cues") if role in chunk.columns]
    return chunk.roles.assign(**{role: without_missing(chunk.roles[role]).array for role in roles})


def _noted(path: Path, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    rows = pairs = 0
    for chunk in chunks:
        rows, pairs = rows + len(chunk.cells), pairs + len(chunk.roles)
        yield chunk
    spread = f", which make {pairs:,} with one target each" * (pairs != rows)
    progress.note(f"{path}: {counted(rows, 'row')}{spread}; {choices(chunk.columns)}.")


def _offer(rows: pd.DataFrame, sample: Sample) -> None:
    sample.add(rows.filter(["text", "target"]), among=~is_blank(rows["text"]))


def _settle_blanks(path: Path, rows: pd.Series, coding: Coding, usable: bool) -> None:
    some = f"{counted(len(rows), 'row')} with no label"
    if coding.blank != "refuse":
        note = f"skipping {some}" if coding.blank == "skip" else f"{some} serve as unlabelled text"
        progress.note(f"{path}: {note}.")
        return
    other = ", or --blank-labels unlabeled to use them as unlabelled text"
    raise UserError(
        f"{_lacking(path, 'label', rows.unique().tolist())}\n"
        f"Add --blank-labels skip to leave them out{other * usable}."
    )


def _lacking(path: Path, role: str, rows: list[int]) -> str:
    return (
        f"{path} has no {role} in {counted(len(rows), 'row')}: {first_few(rows, _ROWS_NAMED)} "
        "(counting from the first row under the header)."
    )


def _doc_ids(given: pd.Series, prefix: str) -> list[str]:
    stem = "row "
    while given.str.startswith(stem).any():
        stem = f"_{stem}"
    return [prefix + (name or f"{stem}{row + 1}") for row, name in given.items()]
