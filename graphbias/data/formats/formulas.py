"""Keeping a spreadsheet from running the cells of a CSV or TSV file (CSV injection).

Such a cell is written after an apostrophe, which makes it text, and is read without it. A cell
that already looks so gets one more, so that every text comes back as it was.
"""

import re

import pandas as pd

_START = re.compile(r"'*+\s*+([-+=@])")
_STRING = re.compile(r'"[^"]*"')
_PROSE = re.compile(r"(?<=\w)\s+\w")  # Two words with no operator between them.
_CALL = re.compile(r"[^\W\d]\d*\(")
_SPACED_CALL = re.compile(r"[A-Z]{2}\d*\s+\(")
_DDE_LINK = re.compile(r"\|\s*(?:'[^']*'\s*|[\w.]+)![\w']")


def as_inert(cell: str) -> str:
    """The cell as it is written: ``=1+1`` becomes ``'=1+1``, while ``-5`` and ``@name`` stay."""
    return f"'{cell}" if _is_formula(cell) else cell


def as_original(cell: str) -> str:
    """The inverse of `as_inert`."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell) else cell


def as_inert_table(table: pd.DataFrame) -> pd.DataFrame:
    """A small table with `as_inert` applied to its strings, for pandas to write."""
    return table.map(lambda cell: as_inert(cell) if isinstance(cell, str) else cell)


def restore_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Apply `as_original` to the names and cells of a table of strings, in place."""
    for name, cells in table.items():
        if (marked := cells.str.startswith("'")).any():
            table.loc[marked, name] = cells[marked].map(as_original)
    names = [as_original(name) for name in table.columns]
    if len(set(names)) == len(names):
        table.columns = names
    return table


def _is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run the cell, were it not for any apostrophes before it."""
    if not (start := _START.match(cell)):
        return False
    if start[1] == "=" or _DDE_LINK.search(cell):
        return True
    expression = _PROSE.split(_STRING.sub('""', cell), maxsplit=1)[0]
    # "@CNN (live)" is a post, where "+SUM (1, 2)" is a call.
    return bool(_CALL.search(expression) or (start[1] != "@" and _SPACED_CALL.search(expression)))
