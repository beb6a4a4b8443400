"""The one reader of users' tables."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from graphbias.data.delimited import read_delimited
from graphbias.data.grid import Table
from graphbias.data.json_records import read_json
from graphbias.data.layout import AS_FOUND, HEADER_FIELDS, TEXT_FIELDS, Layout
from graphbias.data.messages import check_exists, explained
from graphbias.data.parquet import read_parquet
from graphbias.data.values import as_text
from graphbias.data.xlsx import read_xlsx
from graphs.support.errors import UserError

__all__ = ["as_text", "read_chunks", "read_table"]

_ROWS_AT_ONCE = 16_384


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


def read_table(path: str | Path, *, layout: Layout = AS_FOUND) -> pd.DataFrame:
    """The whole of a table, as `read_chunks` reads it."""
    return pd.concat(read_chunks(path, _ROWS_AT_ONCE, layout=layout), ignore_index=True)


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
            return _batched(read_delimited(path, layout), rows, str)
        case ".jsonl" | ".ndjson" | ".json":
            layout.note_unused(path, ["encoding"])
            return _batched(read_json(path, layout.encoding), rows, object)
        case ".xlsx" | ".xlsm":
            layout.note_unused(path, [*HEADER_FIELDS, "sheet"])
            return _batched(read_xlsx(path, layout), rows, object)
        case ".parquet":
            layout.note_unused(path, [])
            return read_parquet(path, rows)
    raise UserError(
        f"{path} doesn't end in the suffix of a table format that can be read.\n"
        "Save it as .csv, .tsv, .jsonl, .json, .parquet or .xlsx."
    )


def _batched(table: Table, rows: int, dtype: type) -> Iterator[pd.DataFrame]:
    names, records = table
    batch = list(islice(records, rows))
    while True:
        yield pd.DataFrame(batch, columns=names, dtype=dtype)
        if not (batch := list(islice(records, rows))):
            return
