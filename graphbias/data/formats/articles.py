"""Whole articles from text files and folders of them."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from graphbias.data import limits
from graphbias.data.columns import role_of
from graphbias.data.formats.decoding import find_encoding, note_western, open_text
from graphbias.data.formats.delimited import find_layout
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.messages import check_exists, explained, first_few
from graphs.support import progress
from graphs.support.errors import UserError

_SUFFIXES = (".txt", ".md")
_SKIPPED_NAMED = 20


def is_articles(path: str | Path, layout: Layout = AS_FOUND) -> bool:
    """Whether this is a folder, a .md file, or a .txt file that isn't a table.

    A table has a header with tabs that names a text column, or ``layout`` says it is one.
    """
    path = Path(path)
    if path.is_dir():
        return True
    if not path.is_file() or path.suffix.lower() not in _SUFFIXES:
        return False
    if path.suffix.lower() == ".md":
        return True
    if set(layout.given()) - {"encoding", "sheet"}:
        return False
    delimiter, header = find_layout(path, layout)
    return not (delimiter == "\t" and len(header) > 1 and "text" in map(role_of, header))


def read_articles(
    path: str | Path, rows: int = 64, *, layout: Layout = AS_FOUND
) -> Iterator[pd.DataFrame]:
    """Chunks with the columns ``doc_id``, ``group`` and ``text``, and a row for each article.

    A folder is read recursively in sorted order. ``doc_id`` is the path within it and ``group``
    is the subfolder. Where subfolders are nested, ``top_folder`` is the outermost. Line ends stay
    as they are, so character offsets hold in the file's text.
    """
    path = Path(path)
    check_exists(path)
    root, files = (path, _article_files(path)) if path.is_dir() else (path.parent, [path])
    if not files or files[0].suffix.lower() not in _SUFFIXES:
        raise UserError(f"{path} holds no articles. Give a .txt or .md file, or a folder of them.")
    layout.note_unused(path, ["encoding"])
    nested = any(len(file.parts) > len(root.parts) + 2 for file in files)
    western: list[Path] = []
    for start in range(0, len(files), rows):
        some = []
        for file in files[start : start + rows]:
            some.append(_article(file, root, layout.encoding))
            if not layout.encoding and find_encoding(file) == "cp1252":
                western.append(file)
        index = pd.RangeIndex(start, start + len(some))
        chunk = pd.DataFrame(some, columns=["doc_id", "group", "text"], index=index, dtype=str)
        if nested:
            chunk.insert(2, "top_folder", chunk["group"].str.partition("/")[0])
        yield chunk
    if western:
        note_western(first_few(western, 3))


def _article(path: Path, root: Path, encoding: str | None) -> tuple[str, str, str]:
    with open_text(path, encoding) as file:
        text = file.read(limits.MOST_TEXT_CHARACTERS + 1)
    if len(text) > limits.MOST_TEXT_CHARACTERS:
        raise UserError(
            f"{path} has more than {limits.MOST_TEXT_CHARACTERS:,} characters, the limit for one "
            "text.\nSplit it. If it holds a text a line, add --column-names text."
        )
    if "\0" in text:
        raise UserError(
            f"{path} holds zero bytes, so it isn't plain text.\n"
            "Save it as UTF-8, or name its encoding, as in --encoding utf-16-le."
        )
    # A name from an old archive may not be valid in the system's encoding.
    doc_id = os.fsencode(path.relative_to(root).as_posix()).decode(errors="backslashreplace")
    return doc_id, doc_id.rpartition("/")[0], text


def _article_files(root: Path) -> list[Path]:
    files, skipped = [], []

    def visit(folder: Path, above: set[Path]) -> None:
        with explained(folder, "read"):
            entries = sorted(folder.iterdir())
        for entry in entries:
            hidden = entry.name.startswith(".")
            if not hidden and entry.is_dir() and entry.resolve() not in above:
                visit(entry, above | {entry.resolve()})
            elif not hidden and entry.is_file() and entry.suffix.lower() in _SUFFIXES:
                files.append(entry)
            else:
                skipped.append(entry.relative_to(root).as_posix())

    visit(root, {root.resolve()})
    if skipped:
        progress.note(
            f"{root}: skipped what is hidden or isn't .txt or .md: "
            f"{first_few(skipped, _SKIPPED_NAMED)}."
        )
    return files
