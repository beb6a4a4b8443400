"""The one reader of users' tables."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from graphbias.data.formats.delimited import read_delimited
from graphbias.data.formats.grid import drop_non_records, to_frames
from graphbias.data.formats.json_records import read_json
from graphbias.data.layout import AS_FOUND, HEADER_FIELDS, TEXT_FIELDS, Layout
from graphbias.data.limits import Kept, check_columns
from graphbias.data.messages import check_exists, explained
from graphbias.data.values import as_text
from graphs.support.errors import UserError

__all__ = ["ROWS_AT_ONCE", "as_text", "read_chunks", "read_table"]

ROWS_AT_ONCE = 65_536
"""A size of chunk for work on whole columns, at which a chunk's overhead no longer counts."""
# Rows may be whole articles, so a chunk can end early.
_MOST_BYTES = 1 << 26


def read_chunks(
    path: str | Path,
    rows: int = 2048,
    *,
    layout: Layout = AS_FOUND,
    table: pd.DataFrame | None = None,
) -> Iterator[pd.DataFrame]:
    """A table in chunks of up to ``rows`` rows, indexed by the running row number from 0.

    There is at least one chunk, so the columns are known even with no rows. CSV and TSV give
    strings, with ``""`` for an empty cell. JSON, Parquet and xlsx keep their types and gaps.
    A ``table`` is read in the file's place, and ``path`` then only names it in messages.
    """
    path = Path(path)
    start = 0
    with explained(path, "read"):
        for chunk in _chunks(path, rows, layout, table):
            chunk.index = pd.RangeIndex(start, start + len(chunk))
            start += len(chunk)
            yield chunk


def read_table(
    path: str | Path, *, layout: Layout = AS_FOUND, most_rows: int | None = None
) -> pd.DataFrame:
    """The whole of a table, as `read_chunks` reads it, if it is within the limits."""
    chunks = read_chunks(path, ROWS_AT_ONCE, layout=layout)
    return pd.concat(map(Kept(path, most_rows).add, chunks), ignore_index=True)


def _chunks(
    path: Path, rows: int, layout: Layout, table: pd.DataFrame | None
) -> Iterator[pd.DataFrame]:
    if table is not None:
        layout.note_unused(path, [])
        check_columns(table.shape[1], path)
        return _cut([table], rows)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a table file.")
    check_exists(path)
    if not path.is_file():
        raise UserError(f"{path} is a pipe or a device. Save the table as a file first.")
    if not path.stat().st_size:
        raise UserError(f"{path} is empty. Save the table again.")
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".tab" | ".txt":
            layout.note_unused(path, TEXT_FIELDS)
            return _cut(read_delimited(path, layout), rows)
        case ".jsonl" | ".ndjson" | ".json":
            layout.note_unused(path, ["encoding"])
            return to_frames(read_json(path, layout.encoding), object, rows)
        case ".xlsx" | ".xlsm":
            from graphbias.data.formats.xlsx import read_xlsx  # openpyxl is slow to import.

            layout.note_unused(path, [*HEADER_FIELDS, "sheet"])
            sheet = read_xlsx(path, layout)
            return _cut(drop_non_records(to_frames(sheet, object, rows), sheet.header, path), rows)
        case ".parquet":
            from graphbias.data.formats.parquet import read_parquet

            layout.note_unused(path, [])
            return read_parquet(path, rows, _MOST_BYTES)
    raise UserError(
        f"{path} doesn't end in the suffix of a table format that can be read.\n"
        "Save it as .csv, .tsv, .jsonl, .json, .parquet or .xlsx."
    )


def _cut(frames: Iterable[pd.DataFrame], rows: int) -> Iterator[pd.DataFrame]:
    """Chunks of up to ``rows`` rows, or the last frame if all are empty."""
    total = 0
    for frame in frames:
        yield from (frame.iloc[start : start + rows] for start in range(0, len(frame), rows))
        total += len(frame)
    if not total:
        yield frame
