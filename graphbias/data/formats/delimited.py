"""Reading CSV and TSV files, a block at a time.

Arrow parses the blocks. It reads ``"a" b`` as ``a b``, lets an unclosed quote swallow the rest of
the file, and counts no lines. So the `csv` module checks and splits a block that isn't regular.
"""

import codecs
import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BufferedReader, StringIO
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from graphbias.data import limits
from graphbias.data.formats import grid
from graphbias.data.formats.decoding import find_encoding, lines_of, note_encoding, open_text
from graphbias.data.formats.formulas import restore_formulas
from graphbias.data.layout import AS_FOUND, NO_SEPARATOR, Layout
from graphs.support import progress
from graphs.support.errors import UserError

_Rows = Iterator[tuple[int, grid.Cells]]

BLOCK_BYTES = 1 << 23
_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_LINE_END = re.compile(rb"[\r\n]")
_TSV_CELL = r'(?:"(?:[^"]|"")*+"|[^"\t]*+)'
_WELL_QUOTED_LINE = re.compile(rf"{_TSV_CELL}(?:\t{_TSV_CELL})*\r?\n?")

# The default of 131,072 characters would refuse a long article.
csv.field_size_limit(limits.MOST_ROW_CHARACTERS)


class _Dialect(NamedTuple):
    """How a file is written. ``spaced`` says that a space follows each delimiter."""

    path: Path
    encoding: str | None
    delimiter: str
    quoted: bool
    spaced: bool


def read_delimited(path: Path, layout: Layout = AS_FOUND) -> Iterator[pd.DataFrame]:
    """At least one frame of strings, with the delimiter that the first rows call for."""
    delimiter, header = find_layout(path, layout)
    if any("\0" in name for name in header):
        raise UserError(
            f"{path} holds zero bytes where its header should be.\n"
            "Save it as UTF-8, or name its encoding, as in --encoding utf-16-le."
        )
    note_encoding(path, layout.encoding)
    quoted = layout.quotes == "double" if layout.quotes else delimiter != NO_SEPARATOR
    # A header typed as "text, label" shows that the space belongs to the delimiter.
    spaced = len(header) > 1 and all(name.startswith(" ") for name in header[1:])
    dialect = _Dialect(path, layout.encoding, delimiter, quoted, spaced)
    with open_text(path, layout.encoding) as file:
        first = layout.header_row or 1
        first += first == 1 and bool(_EXCEL_HINT.fullmatch(next(lines_of(file, path), "")))
        if delimiter == "\t" and not layout.quotes:
            quoted = _is_quoted(dialect._replace(spaced=False), first, len(header))
            dialect = dialect._replace(quoted=quoted)
        file.seek(0)
        rows = _rows(islice(lines_of(file, path), first - 1, None), dialect, first)
        table = grid.to_table(rows, path, delimiter=delimiter, layout=layout)
        try:
            for frame in grid.drop_non_records(_frames(dialect, table), table.header, path):
                yield restore_formulas(frame.fillna("") if len(table.names) == 1 else frame)
        except (UserError, UnicodeError):
            deque(table.records, 0)  # Read from the top, the same fault comes with its line.
            raise


def find_layout(path: Path, layout: Layout = AS_FOUND) -> tuple[str, list[str]]:
    """The delimiter and the header's cells. On a tie, the suffix's own delimiter wins."""
    with open_text(path, layout.encoding) as file:
        above = (layout.header_row or 1) - 1
        lines, size = [], 0
        for line in islice(lines_of(file, path), above, above + grid.HEAD_ROWS):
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
    start = grid.header_place(head, layout)
    if start is None:
        return (), []
    header, body = head[start], [row for row in head[start + 1 :] if row]
    regular = sum(len(row) == len(header) > 1 for row in body) / max(len(body), 1)
    # The wrong delimiter can cut a familiar name out of a text, but not above regular rows.
    familiar = grid.known_names(header) > 0 and (regular > 0.5 or start == 0 or len(header) == 1)
    flawless = start == 0 and regular == 1
    return (flawless, familiar, regular, -start, len(header) > 1), header


def _is_quoted(dialect: _Dialect, first_line: int, width: int) -> bool:
    """Whether a tab table quotes its cells, as spreadsheets do, or has quote marks as mere text.

    A line that breaks the rules of quoting is either a whole row of the second kind, or a part
    of a quoted cell with a line break.
    """
    regular, spans_lines = True, False
    try:
        for block, rows in _blocks(dialect, first_line):
            if not block:
                regular = False
                spans_lines |= sum(bool(re.search("[\r\n]", "".join(row))) for _, row in rows) > 0
            elif not spans_lines and b'"' in block:
                ends = np.flatnonzero(_mask(block, "\r") | _mask(block, "\n"))
                spans_lines = bool(np.any(np.flatnonzero(_mask(block, '"')).searchsorted(ends) % 2))
    except UserError:
        return False
    if width == 1 or (regular and not spans_lines):
        return True
    with open_text(dialect.path, dialect.encoding) as file:
        odd = (line for line in file if '"' in line and not _WELL_QUOTED_LINE.fullmatch(line))
        whole_rows = (line.count("\t") + 1 == width for line in odd)
        if not (next(whole_rows, False) and all(whole_rows)):
            return True
    if spans_lines:
        progress.note(
            f"{dialect.path}: each line is read as a row, and quote marks as text. "
            "If a text runs over several lines, add --quotes double."
        )
    return False


def _frames(dialect: _Dialect, table: grid.Table) -> Iterator[pd.DataFrame]:
    """Every row under the header. In a table of one column, an empty line is a gap."""
    if table.first_line is None:
        yield from grid.to_frames(table, str)
        return
    for block, rows in _blocks(dialect, table.first_line):
        if block:
            with suppress(pa.ArrowInvalid):  # Rows of different lengths, or invalid UTF-8.
                yield _parse(block, table.names, dialect).to_pandas(use_threads=False)
                continue
        records = grid.fit_rows(rows, len(table.names), dialect.path, dialect.delimiter)
        yield from grid.to_frames(grid.Table(table.names, records), str)


def _parse(block: bytes, names: list[str], dialect: _Dialect) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(block),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=len(names) == 1,
            quoted_strings_can_be_null=False,
        ),
    )


def _blocks(dialect: _Dialect, first_line: int) -> Iterator[tuple[bytes, _Rows]]:
    """Each block in two forms, to use one: UTF-8 (``b""`` if irregular), or rows."""
    with dialect.path.open("rb") as file:
        if (codec := find_encoding(dialect.path, dialect.encoding)) != "utf-8-sig":
            file = BufferedReader(pa.transcoding_input_stream(pa.PythonFile(file), codec, "utf8"))
        file.read(3 * file.peek().startswith(codecs.BOM_UTF8))
        lines = iter(partial(_read_line, file), b"")
        deque(islice(lines, first_line - 1), 0)
        while block := file.read(BLOCK_BYTES):
            quotes, more = int(np.count_nonzero(_mask(block, '"'))), bytearray()
            for line in lines:  # To the end of a row, unless a stray quote mark misleads us.
                more += line
                quotes += line.count(b'"')
                if not (quotes % 2 and dialect.quoted) or len(more) > BLOCK_BYTES:
                    break
            block += more
            yield block if _is_regular(block, dialect) else b"", _block_rows(block, lines, dialect)


def _read_line(file: BufferedReader) -> bytes:
    """`readline` that also stops at a lone CR, or once the line must be past the limit."""
    line = bytearray()
    while (ahead := file.peek()) and len(line) <= 4 * limits.MOST_ROW_CHARACTERS:
        line += file.read(end.end() if (end := _LINE_END.search(ahead)) else len(ahead))
        if end and not (line.endswith(b"\r") and file.peek().startswith(b"\n")):
            break
    return bytes(line)


def _is_regular(block: bytes, dialect: _Dialect) -> bool:
    """Whether Arrow reads it right: each quote mark opens a cell, closes one, or is doubled."""
    if dialect.spaced or not dialect.delimiter.isascii() or block.startswith(codecs.BOM_UTF8):
        return False
    quotes = np.flatnonzero(_mask(block if dialect.quoted else b"", '"'))
    # At either end of the block, a mark is clipped to be its own neighbour, which passes.
    outer = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    beside = np.frombuffer(block, np.uint8).take(outer, mode="clip").tobytes()
    stray = beside.translate(None, f'{dialect.delimiter}"\r\n'.encode())
    return not (stray or len(quotes) % 2 or len(block) > limits.MOST_ROW_CHARACTERS)


def _mask(block: bytes, character: str) -> np.ndarray:
    return np.frombuffer(block, np.uint8) == ord(character)


def _block_rows(block: bytes, following: Iterator[bytes], dialect: _Dialect) -> _Rows:
    """The rows that start in a block. The last may go on into the ``following`` lines."""
    text = block.decode()
    file = StringIO(text, newline="")
    for row in _rows(chain(lines_of(file, dialect.path), map(bytes.decode, following)), dialect):
        yield row
        if file.tell() == len(text):
            return


def _rows(lines: Iterable[str], dialect: _Dialect, first_line: int = 1) -> _Rows:
    """Each row with the line on which it starts."""
    reader = csv.reader(
        lines,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=True,
    )
    line = first_line
    try:
        for row in reader:
            yield line, row
            line = first_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.row_too_long(f"{dialect.path}, line {line}") from None
        raise UserError(
            f"{dialect.path}, line {line}: a cell opens with a double quote that doesn't close at "
            'its end.\nPut the whole text in double quotes, and write each one inside it as "".'
            " If quote marks are just text in this file, add --quotes none."
        ) from None
