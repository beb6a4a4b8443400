"""Reading and writing Excel workbooks."""

import math
import re
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import date, time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import pandas as pd
from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell

from graphbias.data import limits
from graphbias.data.formats.grid import HEAD_ROWS, Cells, Table, find_header, known_names, to_table
from graphbias.data.formats.strict_ooxml import as_transitional
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.values import as_values, spell
from graphs.support import progress
from graphs.support.errors import UserError

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15

# The format spells a character that XML can't hold as _x000D_, and so also an underscore that
# would be taken for the start of such a spelling.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
# A surrogate pair, or one character. No program needs to spell a printable ASCII one but "_".
_ESCAPED = re.compile(
    "_x(D[89AB][0-9A-F]{2})__x(D[C-F][0-9A-F]{2})_|_x(005F|(?!00[2-7]|D[89A-F])[0-9A-F]{4})_",
    re.IGNORECASE,
)
_PADDED = re.compile("00+")
_DAMAGE = (BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError, EOFError)


def read_xlsx(path: Path, layout: Layout = AS_FOUND) -> Table:
    """The names and records of the first visible sheet with a familiar header, or else any."""
    return to_table(_rows(path, layout.sheet), path, delimiter=None, layout=layout)


def _rows(path: Path, name: str | None) -> Iterator[tuple[int, Cells]]:
    try:
        _check_size(path)
        with (
            as_transitional(path) as source,
            _open(source, results=False) as book,
            ExitStack() as stack,
        ):
            sheet = _named_sheet(book, name, path) if name else _choose_sheet(book, path)
            results = None
            for line, row in _numbered(sheet):
                if line > MOST_ROWS + 1:
                    raise ValueError("it has more rows than a sheet can")
                shown = row
                if any(cell.data_type == "f" for cell in row):
                    # openpyxl gives formulas or their results, so both take a second reading.
                    if results is None:
                        computed = stack.enter_context(_open(source, results=True))
                        results = _numbered(computed[sheet.title])
                    shown = next(cells for number, cells in results if number == line)
                values = [_value(*cells) for cells in zip(row, shown, strict=True)]
                while values and values[-1] is None:
                    values.pop()
                yield line, values
    except UserError:
        raise
    except _DAMAGE as error:
        raise UserError(
            f"{path} is damaged, has a password, or isn't an Excel workbook ({error}).\n"
            "Save it again as .xlsx or .csv."
        ) from None


def _check_size(path: Path) -> None:
    """The sizes that a zip file states can be trusted, since no more than that is unpacked."""
    with ZipFile(path) as archive:
        parts = archive.infolist()
    total = sum(part.file_size for part in parts)
    held = sum(part.file_size for part in parts if "/worksheets/" not in part.filename)
    packed = max(limits.MOST_PACKING * path.stat().st_size, limits.HARMLESS_BYTES)
    if total > min(limits.MOST_SHEET_BYTES, packed) or held > limits.MOST_HELD_BYTES:
        raise UserError(
            f"{path} unpacks to {total / 1e6:,.0f} MB, which is too much. The limits are "
            f"{limits.MOST_SHEET_BYTES / 1e9:g} GB in all, {limits.MOST_HELD_BYTES / 1e9:g} GB of "
            f"text, and {limits.MOST_PACKING} times the file's size.\nSave it as .csv."
        )


def _named_sheet(book: Any, name: str, path: Path) -> Any:
    sheets = {str(number): sheet for number, sheet in enumerate(book.worksheets, start=1)}
    sheets |= {sheet.title.strip().casefold(): sheet for sheet in book.worksheets}
    if name.strip().casefold() not in sheets:
        titles = ", ".join(repr(sheet.title) for sheet in book.worksheets)
        raise UserError(f"{path} has no sheet {name!r}. Give --sheet one of: {titles}.")
    return sheets[name.strip().casefold()]


def _choose_sheet(book: Any, path: Path) -> Any:
    familiar = {}
    for sheet in book.worksheets:
        head = [[cell.value for cell in row] for _, row in islice(_numbered(sheet), HEAD_ROWS)]
        if sheet.sheet_state == "visible" and (start := find_header(head)) is not None:
            familiar[sheet] = known_names(head[start]) > 0
    chosen = max(familiar, key=familiar.__getitem__, default=book.worksheets[0])
    if others := [repr(sheet.title) for sheet in familiar if sheet is not chosen]:
        progress.note(
            f"{path}: reading the sheet {chosen.title!r}, not {', '.join(others)}. "
            "For another, add --sheet NAME."
        )
    return chosen


def _open(path: Path, *, results: bool) -> closing[Any]:
    with warnings.catch_warnings(action="ignore"):  # about styles, which don't matter here
        return closing(load_workbook(path, read_only=True, data_only=results))


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off
    return enumerate(sheet.iter_rows(), start=1)


def _value(cell: Any, shown: Any) -> object:
    value = shown.value
    if shown.data_type == "e":  # #N/A, #REF! and so on
        return None
    if value is None and shown.data_type in ("str", "inlineStr"):
        return ""
    if value is None and cell.data_type == "f":
        # Never computed: mostly a text that starts with "=", saved by a script.
        value = getattr(cell.value, "text", cell.value)
    if type(value) is int and _PADDED.fullmatch(shown.number_format):
        return f"{value:0{len(shown.number_format)}}"  # The sheet shows 7 as 007.
    if isinstance(value, str):
        return _ESCAPED.sub(_unescaped, value)
    return value


def _unescaped(codes: re.Match[str]) -> str:
    return bytes.fromhex("".join(codes.groups(""))).decode("utf-16-be")


@contextmanager
def xlsx_writer(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Write chunks to one sheet, refusing what a sheet can't hold."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    written: int | None = None

    def cell(value: object, name: str, row: int) -> Any:
        if value is None or _is_native(value):
            return value
        number = type(value) in (int, float) and _fits_a_number(value)
        text = _escaped(spell(value))
        if not _fits_a_cell(text):
            raise cell_too_long(path, name, row)
        made = WriteOnlyCell(sheet, text)
        # Left to itself, openpyxl takes "=..." for a formula and rounds floats to 16 digits.
        made.data_type = "n" if number else "s"
        return made

    def write(chunk: pd.DataFrame) -> None:
        nonlocal written
        names = list(chunk.columns)
        if (written or 0) + len(chunk) > MOST_ROWS or len(names) > MOST_COLUMNS:
            raise too_much(path, f"more than {MOST_ROWS:,} rows or {MOST_COLUMNS:,} columns")
        if written is None:
            sheet.append([cell(name, "header", 0) for name in names])
            written = 0
        for row in zip(*(as_values(chunk[name]) for name in names), strict=True):
            written += 1
            sheet.append([cell(v, name, written) for v, name in zip(row, names, strict=True)])

    try:
        yield write
    finally:
        # Only saving removes openpyxl's temporary file. After a failure the draft is discarded.
        book.save(path)


def too_much(path: Path, what: str) -> UserError:
    return UserError(f"{path.name} can't hold {what}.\nWrite .csv or .parquet instead.")


def cell_too_long(path: Path, column: str, row: int) -> UserError:
    limit = f"a cell has at most {MOST_CHARACTERS:,} characters"
    return too_much(path, f"the {column} of row {row:,}: {limit}")


def first_too_long(cells: pd.Series) -> int | None:
    """The index of the first string that no cell can hold."""
    long = cells[cells.str.len() > MOST_CHARACTERS // len("_x000D_")]
    return next((row for row, text in long.items() if not _fits_a_cell(_escaped(text))), None)


def _escaped(text: str) -> str:
    return _UNSAFE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _fits_a_cell(text: str) -> bool:
    return len(text.encode("utf-16-le")) <= 2 * MOST_CHARACTERS


def _is_native(value: object) -> bool:
    """Whether a sheet holds the value exactly. It has no time zones and no dates before 1900."""
    if isinstance(value, date | time):
        plain = not getattr(value, "tzinfo", None) and getattr(value, "microsecond", 0) % 1000 == 0
        return plain and getattr(value, "year", 1901) > 1900
    return isinstance(value, bool)


def _fits_a_number(value: Any) -> bool:
    return abs(value) < 10**_MOST_DIGITS if isinstance(value, int) else math.isfinite(value)
