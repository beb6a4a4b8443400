"""The one reader of users' tables."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from graphbias.data.formats.blocks import Irregular, read_blocks
from graphbias.data.formats.delimited import read_delimited
from graphbias.data.formats.formulas import restore_formulas
from graphbias.data.formats.grid import Cells, Table
from graphbias.data.formats.json_records import read_json
from graphbias.data.layout import AS_FOUND, HEADER_FIELDS, TEXT_FIELDS, Layout
from graphbias.data.limits import Kept
from graphbias.data.messages import check_exists, explained
from graphbias.data.values import as_text
from graphs.support.errors import UserError

__all__ = ["ROWS_AT_ONCE", "as_text", "read_chunks", "read_table"]

ROWS_AT_ONCE = 65_536
"""A size of chunk for work on whole columns, at which a chunk's overhead no longer counts."""
# Rows may be whole articles, so a chunk can end early.
_MOST_BYTES, _MOST_RECORDS = 1 << 26, 8192


def read_chunks(
    path: str | Path, rows: int = 2048, *, layout: Layout = AS_FOUND
) -> Iterator[pd.DataFrame]:
    """A table in chunks of up to ``rows`` rows, indexed by the running row number from 0.

    There is at least one chunk, so the columns are known even with no rows. CSV and TSV give
    strings, with ``""`` for an empty cell. JSON, Parquet and xlsx keep their types and gaps.
    """
    path = Path(path)
    start = 0
    with explained(path, "read"):
        for chunk in _chunks(path, rows, layout):
            chunk.index = pd.RangeIndex(start, start + len(chunk))
            start += len(chunk)
            yield chunk


def read_table(
    path: str | Path, *, layout: Layout = AS_FOUND, most_rows: int | None = None
) -> pd.DataFrame:
    """The whole of a table, as `read_chunks` reads it, if it is within the limits."""
    chunks = read_chunks(path, ROWS_AT_ONCE, layout=layout)
    return pd.concat(map(Kept(path, most_rows).add, chunks), ignore_index=True)


def _chunks(path: Path, rows: int, layout: Layout) -> Iterator[pd.DataFrame]:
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
            return map(restore_formulas, _delimited(path, rows, layout))
        case ".jsonl" | ".ndjson" | ".json":
            layout.note_unused(path, ["encoding"])
            return _batched(read_json(path, layout.encoding), rows, object)
        case ".xlsx" | ".xlsm":
            from graphbias.data.formats.xlsx import read_xlsx  # openpyxl is slow to import.

            layout.note_unused(path, [*HEADER_FIELDS, "sheet"])
            return _batched(read_xlsx(path, layout), rows, object)
        case ".parquet":
            from graphbias.data.formats.parquet import read_parquet

            layout.note_unused(path, [])
            return read_parquet(path, rows, _MOST_BYTES)
    raise UserError(
        f"{path} doesn't end in the suffix of a table format that can be read.\n"
        "Save it as .csv, .tsv, .jsonl, .json, .parquet or .xlsx."
    )


def _delimited(path: Path, rows: int, layout: Layout) -> Iterator[pd.DataFrame]:
    table, dialect = read_delimited(path, layout)
    done = 0
    try:
        for part in _resized(read_blocks(path, table, dialect), rows):
            yield part.to_pandas(use_threads=False)
            done += len(part)
    except Irregular:
        yield from _batched(table, rows, str, done)
    else:
        if not done:
            yield pd.DataFrame([], columns=table.names, dtype=str)


def _resized(blocks: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    held = None
    for block in blocks:
        held = block if held is None else pa.concat_tables([held, block])
        while len(held) >= rows or (len(held) and held.nbytes > _MOST_BYTES):
            yield held.slice(0, rows)
            held = held.slice(rows)
    if held:
        yield held


def _batched(table: Table, rows: int, dtype: type, done: int = 0) -> Iterator[pd.DataFrame]:
    records: Iterator[Cells] = islice(table.records, done, None)
    while (batch := list(islice(records, min(rows, _MOST_RECORDS)))) or not done:
        yield pd.DataFrame(batch, columns=table.names, dtype=dtype)
        done += rows
