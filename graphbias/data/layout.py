"""What a user can say about a file whose form is ambiguous."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from graphs.support import progress
from graphs.support.errors import UserError

# Unicode keeps this code point out of text, so a line that is cut at it stays whole.
NO_SEPARATOR = "\uffff"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ",
               "none": NO_SEPARATOR}  # fmt: skip
HEADER_FIELDS = ("no_header", "column_names", "header_row")
TEXT_FIELDS = (*HEADER_FIELDS, "separator", "encoding", "quotes")


@dataclass(frozen=True)
class Layout:
    """Whatever is left out is found from the file.

    Attributes:
        no_header: the first row is data, and the columns are ``column_1`` and so on.
        column_names: names for the first columns. The file then has no header, unless
            ``header_row`` says which row they replace.
        header_row: the header's line, or its row in a sheet, from 1.
        separator: one character, ``tab``, or ``none`` for a whole line a cell.
        quotes: ``double`` where cells may be in double quotes, ``none`` where those are text.
        sheet: a worksheet's name, or its number from 1.
    """

    no_header: bool = False
    column_names: Sequence[str] = ()
    header_row: int | None = None
    separator: str | None = None
    encoding: str | None = None
    quotes: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.no_header and self.header_row:
            raise UserError("--no-header and --header-row disagree. Leave one out.")
        if self.header_row is not None and self.header_row < 1:
            raise UserError(f"--header-row is {self.header_row}. The first row is 1.")
        if self.separator is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise UserError(f"--separator is {self.separator!r}. Give one character, tab or none.")
        if self.quotes not in (None, "double", "none"):
            raise UserError(f"--quotes is {self.quotes!r}. Give double or none.")
        try:
            io.TextIOWrapper(io.BytesIO(), "ascii" if self.encoding is None else self.encoding)
        except LookupError:
            raise UserError(
                f"--encoding is {self.encoding!r}. Give one such as utf-8, cp1250 or shift_jis."
            ) from None

    @property
    def delimiter(self) -> str:
        """The separator as a character, or ``""`` if it is to be found."""
        return _SEPARATORS.get((self.separator or "").lower(), self.separator or "")

    @property
    def headless(self) -> bool:
        return self.no_header or (bool(self.column_names) and not self.header_row)

    def given(self) -> list[str]:
        return [field.name for field in fields(self) if getattr(self, field.name)]

    def note_unused(self, path: Path, used: Sequence[str]) -> None:
        """One layout serves all of a command's files, which may be of several formats."""
        if unused := [f"--{name.replace('_', '-')}" for name in self.given() if name not in used]:
            progress.note(f"{path} is of a format that is read without {', '.join(unused)}.")


AS_FOUND = Layout()
