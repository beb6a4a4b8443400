"""Users' files as rows with one column a role."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from graphbias.data.columns import NOTHING_CHOSEN, find_columns
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.messages import counted, first_few
from graphbias.data.tables import read_chunks
from graphbias.data.values import as_text
from graphs.support import progress
from graphs.support.errors import UserError

_STRIPPED = {"target", "label", "doc_id", "type", "group"}
_ROWS_NAMED = 5


def read_rows(
    paths: Sequence[Path],
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    chosen: Mapping[str, str | None] = NOTHING_CHOSEN,
    layout: Layout = AS_FOUND,
) -> pd.DataFrame:
    """The rows of all the files, in order, with a column of strings for each role found.

    An optional role that only some files have is ``""`` in the others. With several files, a
    ``doc_id`` starts with its file's number. A row without one is a document of its own.
    """
    if not paths:
        raise UserError("There is no file to read. Name at least one.")
    files = [_read_file(Path(path), required, optional, chosen, layout) for path in paths]
    roles = [role for role in (*required, *optional) if any(role in file for file in files)]
    files = [file.reindex(columns=roles, fill_value="") for file in files]
    if "doc_id" in roles:
        for number, file in enumerate(files, start=1):
            file["doc_id"] = _doc_ids(file["doc_id"].tolist(), f"{number}:" * (len(files) > 1))
    rows = pd.concat(files, ignore_index=True).astype(str)
    if "label" in roles:
        rows["label"] = _one_spelling(rows["label"])
    return rows


def _read_file(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
    layout: Layout,
) -> pd.DataFrame:
    columns: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    for chunk in read_chunks(path, layout=layout):
        columns = columns or find_columns(
            list(chunk.columns),
            required=required,
            optional=optional,
            chosen=chosen,
            source=str(path),
        )
        for role, name in columns.items():
            cells = as_text(chunk[name])
            values.setdefault(role, []).extend(
                map(str.strip, cells) if role in _STRIPPED else cells
            )
    rows = pd.DataFrame(values, dtype=str)
    choices = ", ".join(f"{role} from {name!r}" for role, name in columns.items())
    progress.note(f"{path}: {counted(len(rows), 'row')}; {choices}.")
    if "label" in required:
        _check_labelled(rows["label"], path)
    return rows


def _check_labelled(labels: pd.Series, path: Path) -> None:
    blank = (labels.index[labels == ""] + 1).tolist()
    if blank:
        raise UserError(
            f"{path} has no label in {counted(len(blank), 'row')}: {first_few(blank, _ROWS_NAMED)} "
            "(counting from the first row under the header).\nLabel such rows or remove them."
        )


def _doc_ids(given: list[str], prefix: str) -> list[str]:
    taken = set(given)
    stem = "row "
    while any(name.startswith(stem) for name in taken):
        stem = f"_{stem}"
    return [prefix + (name or f"{stem}{row}") for row, name in enumerate(given, start=1)]


def _one_spelling(labels: pd.Series) -> pd.Series:
    """Labels that differ only in how they were typed, each in its commonest spelling."""
    commonest: dict[str, str] = {}
    spelling = {
        label: commonest.setdefault(_label_key(label), label)
        for label, _ in Counter(labels.tolist()).most_common()
    }
    merged = [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]
    if not merged:
        return labels
    progress.note(f"Reading the label {', '.join(merged)}.")
    return labels.map(spelling)


def _label_key(label: str) -> str:
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    return key.removesuffix(".") if key[:1].isalpha() else key
