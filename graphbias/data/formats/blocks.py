"""The quick way through a long CSV or TSV file: Arrow parses it in blocks, on several threads.

Arrow forgives quoting that the row-by-row reader refuses or reads otherwise. So a block is taken
only where the two must agree, and at the first doubt the other reader takes over.
"""

import codecs
import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphbias.data.formats.decoding import find_encoding, open_text
from graphbias.data.formats.grid import Table, note_skipped
from graphbias.data.limits import MOST_ROW_CHARACTERS

BLOCK_BYTES = 1 << 22
_THREADS = min(4, os.cpu_count() or 1)
_LINE_END = re.compile(rb"\r\n?|\n")
_QUOTE = ord('"')


class Irregular(Exception):
    """The rest of the file needs the row-by-row reader."""


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quoted: bool
    spaced: bool
    encoding: str | None


def read_blocks(path: Path, table: Table, dialect: Dialect) -> Iterator[pa.Table]:
    """The records of ``table``, from the first, until they end or `Irregular` is raised."""
    if path.stat().st_size < BLOCK_BYTES or dialect.spaced or not dialect.delimiter.isascii():
        raise Irregular
    blanks = headers = 0
    with ThreadPoolExecutor(_THREADS) as pool:
        blocks = _whole_rows(path, table.first_line, dialect)
        jobs = (pool.submit(_parse, block, table, dialect) for block in blocks)
        waiting: deque[Future] = deque(islice(jobs, _THREADS))
        while waiting:
            rows, blank, repeated = waiting.popleft().result()
            waiting.extend(islice(jobs, 1))
            blanks, headers = blanks + blank, headers + repeated
            yield rows
    note_skipped(path, blanks, headers)


def is_plainly_quoted(path: Path, width: int, encoding: str | None) -> bool:
    """Whether a long tab table keeps the rules of quoting, and can't be read as a row a line.

    It could, if the first line that ends inside quotes had a whole row's tabs.
    """
    if path.stat().st_size < BLOCK_BYTES:
        return False
    settled = False
    try:
        for block in _whole_rows(path, 1, Dialect("\t", True, False, encoding)):
            if not _well_quoted(block, "\t"):
                return False
            if settled or not len(quotes := np.flatnonzero(block == _QUOTE)):
                continue
            ends = np.flatnonzero((block == ord("\n")) | (block == ord("\r")))
            if settled := bool((inside := quotes.searchsorted(ends) % 2).any()):
                first = inside.argmax()
                line = block[ends[first - 1] if first else 0 : ends[first]]
                if np.count_nonzero(line == ord("\t")) + 1 == width:
                    return False
    except Irregular:
        return False
    return True


def _bytes(path: Path, encoding: str | None) -> Iterator[bytes]:
    """The file in UTF-8, with no byte-order mark."""
    if find_encoding(path, encoding) == "utf-8-sig":
        with path.open("rb") as file:
            yield file.read(BLOCK_BYTES).removeprefix(codecs.BOM_UTF8)
            yield from iter(partial(file.read, BLOCK_BYTES), b"")
    else:
        with open_text(path, encoding) as text:
            yield from map(str.encode, iter(partial(text.read, BLOCK_BYTES), ""))


def _whole_rows(path: Path, first_line: int, dialect: Dialect) -> Iterator[np.ndarray]:
    """Blocks that end at a line end outside quotes, if the quoting is regular."""
    blocks = _bytes(path, dialect.encoding)
    rest = next(blocks)
    above = [0, *(end.end() for end in islice(_LINE_END.finditer(rest), first_line - 1))]
    if len(above) < first_line or above[-1] == len(rest):
        raise Irregular
    rest = rest[above[-1] :]
    for more in blocks:
        block, end = np.frombuffer(rest, np.uint8), len(rest)
        quotes = np.count_nonzero(block == _QUOTE) * dialect.quoted
        while (cut := rest.rfind(b"\n", 0, end)) >= 0:
            quotes -= rest.count(b'"', cut, end) * dialect.quoted
            end = cut
            if quotes % 2 == 0:
                yield block[: cut + 1]
                break
        rest = b"".join([memoryview(rest)[cut + 1 :], more])
        if len(rest) > min(3 * BLOCK_BYTES, MOST_ROW_CHARACTERS):
            raise Irregular
    yield np.frombuffer(rest, np.uint8)


def _parse(block: np.ndarray, table: Table, dialect: Dialect) -> tuple[pa.Table, int, int]:
    """A block's records, and how many blank rows and repeated headers it had."""
    # Arrow would drop a byte-order mark at the start of a block.
    marked = block[:3].tobytes() == codecs.BOM_UTF8
    if marked or (dialect.quoted and not _well_quoted(block, dialect.delimiter)):
        raise Irregular
    try:
        rows = csv.read_csv(
            pa.BufferReader(pa.py_buffer(block)),
            csv.ReadOptions(column_names=table.names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(table.names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        raise Irregular from None
    blank = repeated = np.ones(len(rows), dtype=bool)
    header = table.header if table.header and len(table.header) == len(table.names) > 1 else None
    for place, column in enumerate(rows.columns):
        if blank.any():
            blank = blank & pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).to_numpy()
        if repeated.any():
            repeated = repeated & (pc.equal(column, header[place]).to_numpy() if header else False)
    if len(table.names) == 1 and blank.any():  # An empty text, unless the file ends with it.
        raise Irregular
    skipped = blank | repeated
    return rows.filter(~skipped) if skipped.any() else rows, int(blank.sum()), int(repeated.sum())


def _well_quoted(block: np.ndarray, delimiter: str) -> bool:
    """Whether each quote mark opens a cell, closes one, or is one of a pair inside a cell."""
    quotes = np.flatnonzero(block == _QUOTE)
    # At either end of the block, a mark is clipped to be its own neighbour, which passes.
    beside = block.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    allowed = np.isin(np.arange(256), list(f'{delimiter}"\r\n'.encode()))
    return len(quotes) % 2 == 0 and bool(allowed[beside].all())
