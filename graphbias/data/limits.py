"""How large a user's texts and files may be. docs/data.md states each limit."""

from pathlib import Path
from typing import TYPE_CHECKING

from graphs.support.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

MOST_TEXT_CHARACTERS = 5_000_000  # The parser's own limit.
MOST_ROW_CHARACTERS = 20_000_000
MOST_COLUMNS = 20_000
MOST_KEPT_BYTES = 2_000_000_000
# A workbook is a zip file. Its sheets are streamed, and all else in it is held in memory.
MOST_SHEET_BYTES, MOST_HELD_BYTES = 4_000_000_000, 1_000_000_000
MOST_PACKING, HARMLESS_BYTES = 100, 100_000_000
MOST_TOML_CHARACTERS = 10_000_000
MOST_VECTOR_WORDS, MOST_VECTOR_VALUES = 20_000_000, 4_000_000_000


class Kept:
    """Counts the rows of a file that a reader holds in memory, and refuses it past the limits."""

    def __init__(self, path: str | Path, most_rows: int | None = None) -> None:
        self._path, self._most_rows, self._rows, self._bytes = path, most_rows, 0, 0

    def add(self, rows: "pd.DataFrame") -> "pd.DataFrame":
        self._rows += len(rows)
        self._bytes += int(rows.memory_usage(index=False, deep=True).sum())
        if self._most_rows is not None and self._rows > self._most_rows:
            raise UserError(
                f"{self._path} has more than {self._most_rows:,} rows, the limit for a file of its "
                "kind. Check that it is the file you meant."
            )
        if self._bytes > MOST_KEPT_BYTES:
            raise UserError(
                f"{self._path} is held in memory here, and its first {self._rows:,} rows take more "
                f"than {MOST_KEPT_BYTES / 1e9:g} GB, the limit. Give a part or a sample of it."
            )
        return rows


def row_too_long(place: str) -> UserError:
    return UserError(
        f"{place}: the row goes on for more than {MOST_ROW_CHARACTERS:,} characters, the limit.\n"
        "Look there for a quote or a bracket that never closes, or split the text."
    )


def check_columns(number: int, path: Path) -> None:
    if number > MOST_COLUMNS:
        raise UserError(
            f"{path} has more than {MOST_COLUMNS:,} columns, the limit. "
            "Save it with a row for each text, and the columns that you need."
        )


def check_lengths(texts: "pd.Series", source: str | Path) -> None:
    """``texts`` is indexed by row number, from 0."""
    from graphbias.data.values import most_bytes

    # Python's own strings may hold half of a surrogate pair, which Arrow refuses.
    if texts.dtype != object and most_bytes(texts) <= MOST_TEXT_CHARACTERS:
        return
    if ((lengths := texts.str.len()) > MOST_TEXT_CHARACTERS).any():
        raise UserError(
            f"{source}, row {int(lengths.idxmax()) + 1:,}: the text has {lengths.max():,} "
            f"characters, and the limit is {MOST_TEXT_CHARACTERS:,}. Split it into several."
        )
