"""Reading CSV and TSV files."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from graphbias.data.decoding import open_text
from graphbias.data.grid import HEAD_ROWS, Cells, Table, find_header, known_names, to_table
from graphs.support.errors import UserError

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_TSV_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
_WELL_QUOTED_LINE = re.compile(rf"{_TSV_CELL}(?:\t{_TSV_CELL})*\r?\n?")

# The default of 131,072 characters would refuse a long article.
csv.field_size_limit(2**31 - 1)


def read_delimited(path: Path) -> Table:
    """The names and records of a file, with the delimiter that its first rows call for."""
    delimiter, header = find_layout(path)
    if any("\0" in name for name in header):
        raise UserError(f"{path} holds zero bytes where its header should be. Save it as UTF-8.")
    quoted = delimiter != "\t" or _is_quoted(path, len(header))
    return to_table(_rows(path, delimiter, quoted=quoted), path, delimiter=delimiter)


def find_layout(path: Path) -> tuple[str, list[str]]:
    """The delimiter and the header's cells. On a tie, the suffix's own delimiter wins."""
    with open_text(path) as file:
        lines = list(islice(file, HEAD_ROWS))
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        candidates, lines = hint[1], lines[1:]
    else:
        candidates = ("," if path.suffix.lower() == ".csv" else "\t") + _DELIMITERS
    trials = {delimiter: _trial(lines, delimiter) for delimiter in dict.fromkeys(candidates)}
    delimiter = max(trials, key=lambda delimiter: trials[delimiter][0])
    return delimiter, trials[delimiter][1]


def _trial(lines: Iterable[str], delimiter: str) -> tuple[tuple[int, float], list[str]]:
    """How well a delimiter suits the lines, and the header that it gives."""
    head = list(csv.reader(lines, delimiter=delimiter))
    start = find_header(head)
    if start is None:
        return (0, 0.0), []
    header = head[start]
    fits = [len(row) == len(header) > 1 for row in head[start:] if row]
    return (known_names(header), sum(fits) / len(fits)), header


def _is_quoted(path: Path, width: int) -> bool:
    """Whether a tab table quotes its cells, as spreadsheets do, or has quote marks as mere text.

    A line that breaks the rules of quoting is either a whole row of the second kind, or a part
    of a quoted cell with a line break.
    """
    with open_text(path) as file:
        odd_widths = {
            line.count("\t") + 1
            for line in file
            if '"' in line and not _WELL_QUOTED_LINE.fullmatch(line)
        }
    if not odd_widths:
        return True
    if width > 1 and min(odd_widths) >= width:
        return False
    try:
        return all(True for _ in _rows(path, "\t", quoted=True))
    except UserError:
        return False


def _rows(path: Path, delimiter: str, *, quoted: bool) -> Iterator[tuple[int, Cells]]:
    """Each row with the line on which it starts."""
    with open_text(path) as file:
        hinted = bool(_EXCEL_HINT.fullmatch(file.readline()))
        if not hinted:
            file.seek(0)
        quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        reader = csv.reader(file, delimiter=delimiter, quoting=quoting, strict=True)
        line = first = 1 + hinted
        try:
            for row in reader:
                yield line, row
                line = first + reader.line_num
        except csv.Error:
            raise UserError(
                f"{path}, line {line}: a cell opens with a double quote that doesn't close at "
                'its end.\nPut the whole text in double quotes, and write each one inside it as "".'
            ) from None
