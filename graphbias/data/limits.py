"""How large a user's texts and files may be. docs/data.md states each limit."""

from pathlib import Path

import pandas as pd

from graphbias.data.values import most_bytes
from graphs.support.errors import UserError

MOST_TEXT_CHARACTERS = 5_000_000  # The parser's own limit.
MOST_ROW_CHARACTERS = 20_000_000
# A workbook is a zip file. Its sheets are streamed, and all else in it is held in memory.
MOST_SHEET_BYTES, MOST_HELD_BYTES = 4_000_000_000, 1_000_000_000
MOST_PACKING, HARMLESS_BYTES = 100, 100_000_000


def row_too_long(place: str) -> UserError:
    return UserError(
        f"{place}: the row goes on for more than {MOST_ROW_CHARACTERS:,} characters, the limit.\n"
        "Look there for a quote or a bracket that never closes, or split the text."
    )


def check_lengths(texts: pd.Series, path: Path) -> None:
    """``texts`` is indexed by row number, from 0."""
    if most_bytes(texts) <= MOST_TEXT_CHARACTERS:
        return
    if (lengths := texts.str.len()).max() > MOST_TEXT_CHARACTERS:
        raise UserError(
            f"{path}, row {int(lengths.idxmax()) + 1:,}: the text has {lengths.max():,} "
            f"characters, and the limit is {MOST_TEXT_CHARACTERS:,}. Split it into several."
        )
