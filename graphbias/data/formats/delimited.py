"""Reading CSV and TSV files."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from graphbias.data import limits
from graphbias.data.formats.blocks import Dialect, is_plainly_quoted
from graphbias.data.formats.decoding import lines_of, note_encoding, open_text
from graphbias.data.formats.grid import HEAD_ROWS, Cells, Table, header_place, known_names, to_table
from graphbias.data.layout import AS_FOUND, NO_SEPARATOR, Layout
from graphs.support import progress
from graphs.support.errors import UserError

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_TSV_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
_WELL_QUOTED_LINE = re.compile(rf"{_TSV_CELL}(?:\t{_TSV_CELL})*\r?\n?")

# The default of 131,072 characters would refuse a long article.
csv.field_size_limit(limits.MOST_ROW_CHARACTERS)


def read_delimited(path: Path, layout: Layout = AS_FOUND) -> tuple[Table, Dialect]:
    """The names and records of a file, with the delimiter that its first rows call for."""
    delimiter, header = find_layout(path, layout)
    if any("\0" in name for name in header):
        raise UserError(
            f"{path} holds zero bytes where its header should be.\n"
            "Save it as UTF-8, or name its encoding, as in --encoding utf-16-le."
        )
    note_encoding(path, layout.encoding)
    if layout.quotes or delimiter == NO_SEPARATOR:
        quoted = layout.quotes == "double"
    else:
        quoted = delimiter != "\t" or _is_quoted(path, len(header), layout)
    # A header typed as "text, label" shows that the space belongs to the delimiter.
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    rows = _rows(path, delimiter, layout, quoted=quoted, spaced=spaced)
    table = to_table(rows, path, delimiter=delimiter, layout=layout)
    return table, Dialect(delimiter, quoted, spaced, layout.encoding)


def find_layout(path: Path, layout: Layout = AS_FOUND) -> tuple[str, list[str]]:
    """The delimiter and the header's cells. On a tie, the suffix's own delimiter wins."""
    with open_text(path, layout.encoding) as file:
        above = (layout.header_row or 1) - 1
        lines, size = [], 0
        for line in islice(lines_of(file, path), above, above + HEAD_ROWS):
            if (size := size + len(line)) <= limits.MOST_ROW_CHARACTERS:
                lines.append(line)
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        candidates, lines = hint[1], lines[1:]
    elif len(layout.column_names) == 1 and path.suffix.lower() == ".txt":
        candidates = NO_SEPARATOR
    else:
        candidates = ("," if path.suffix.lower() == ".csv" else "\t") + _DELIMITERS
    trials = {mark: _trial(lines, mark, layout) for mark in layout.delimiter or candidates}
    delimiter = max(trials, key=lambda delimiter: trials[delimiter][0])
    return delimiter, trials[delimiter][1]


def _trial(
    lines: Iterable[str], delimiter: str, layout: Layout
) -> tuple[tuple[float, ...], list[str]]:
    """How well a delimiter suits the lines, and the header that it gives."""
    quote = None if layout.quotes == "none" else '"'
    head = list(csv.reader(lines, delimiter=delimiter, quotechar=quote))
    start = header_place(head, layout)
    if start is None:
        return (), []
    header, body = head[start], [row for row in head[start + 1 :] if row]
    regular = sum(len(row) == len(header) > 1 for row in body) / max(len(body), 1)
    # The wrong delimiter can cut a familiar name out of a text, but not above regular rows.
    familiar = known_names(header) > 0 and (regular > 0.5 or start == 0 or len(header) == 1)
    flawless = start == 0 and regular == 1
    return (flawless, familiar, regular, -start, len(header) > 1), header


def _is_quoted(path: Path, width: int, layout: Layout) -> bool:
    """Whether a tab table quotes its cells, as spreadsheets do, or has quote marks as mere text.

    A line that breaks the rules of quoting is either a whole row of the second kind, or a part
    of a quoted cell with a line break.
    """
    if is_plainly_quoted(path, width, layout.encoding):
        return True
    try:
        spans_lines = {
            any("\n" in cell or "\r" in cell for cell in row)
            for _, row in _rows(path, "\t", layout, quoted=True)
        }
    except UserError:
        return False
    with open_text(path, layout.encoding) as file:
        odd_widths = {
            line.count("\t") + 1
            for line in lines_of(file, path)
            if '"' in line and not _WELL_QUOTED_LINE.fullmatch(line)
        }
    if width == 1 or odd_widths != {width}:
        return True
    if True in spans_lines:
        progress.note(
            f"{path}: each line is read as a row, and quote marks as text. "
            "If a text runs over several lines, add --quotes double."
        )
    return False


def _rows(
    path: Path, delimiter: str, layout: Layout, *, quoted: bool, spaced: bool = False
) -> Iterator[tuple[int, Cells]]:
    """Each row with the line on which it starts."""
    with open_text(path, layout.encoding) as file:
        above = layout.header_row - 1 if layout.header_row else 0
        above = above or bool(_EXCEL_HINT.fullmatch(file.readline()))
        file.seek(0)
        reader = csv.reader(
            islice(lines_of(file, path), above, None),
            delimiter=delimiter,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=spaced,
            strict=True,
        )
        line = first = 1 + above
        try:
            for row in reader:
                yield line, row
                line = first + reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.row_too_long(f"{path}, line {line}") from None
            raise UserError(
                f"{path}, line {line}: a cell opens with a double quote that doesn't close at "
                'its end.\nPut the whole text in double quotes, and write each one inside it as "".'
                " If quote marks are just text in this file, add --quotes none."
            ) from None
