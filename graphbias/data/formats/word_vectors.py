"""The text and binary layouts of vector files, read in blocks into one growing buffer."""

import codecs
import re
from array import array
from dataclasses import dataclass, field
from gzip import GzipFile
from io import BytesIO
from pathlib import Path
from statistics import multimode
from typing import IO

import numpy as np
import pyarrow as pa

from graphbias.data import limits
from graphs.support.errors import UserError

Stream = IO[bytes] | GzipFile

_BLOCK = 1 << 19  # Small enough to stay in the processor's cache.
_HEAD = 1 << 18
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,6})[ \t\r]*\n")
_NUMBER = re.compile(rb"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_NOT_TEXT = re.compile(rb"[\x00-\x08\x80-\xff]")
_OTHER_FILES = {
    b"\xba\x16\x4f\x2f": "a fastText model. Give the .vec file that comes with it",
    b"PK\x03\x04": "a zip archive. Unpack it first",
    b"\x80": "a pickle, which could run code. Save it with gensim's save_word2vec_format",
    codecs.BOM_UTF16_LE: "in UTF-16. Save it as UTF-8",
    codecs.BOM_UTF16_BE: "in UTF-16. Save it as UTF-8",
}


@dataclass
class Rows:
    """A file's words, their float32 values, and the line or record at which each stands."""

    unit: str
    words: list[bytes] = field(default_factory=list)
    values: bytearray = field(default_factory=bytearray)
    places: "array[int]" = field(default_factory=lambda: array("q"))


def read_rows(file: Stream, path: Path) -> Rows:
    head = file.read(_HEAD)
    for magic, what in _OTHER_FILES.items():
        if head.startswith(magic):
            raise UserError(f"{path} is {what}.")
    start = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    header = _HEADER.match(head, start)
    start = header.end() if header else start
    widths = [_numbers_at_end(line) for line in head[start:].split(b"\n", 9)[:9] if line.strip()]
    width = int(header[2]) if header else min(multimode(widths or [0]))
    if not (width and widths):
        raise UserError(
            f"{path} holds no word vectors: each line should be a word, then its numbers. "
            "To train vectors on texts, add --corpus."
        )
    _check_size(int(header[1]) if header else 0, width, path)
    file.seek(start)
    if header and max(widths) < 2 and _NOT_TEXT.search(head, start):
        rows = _binary(file, path, width)
    else:
        rows = _text(file, path, width, head.count(b"\n", 0, start))
    if header and len(rows.words) != int(header[1]):
        raise UserError(
            f"{path} ends at {rows.unit} {rows.places[-1]} with {len(rows.words):,} words, but its "
            f"first line announces {int(header[1]):,}. If it was cut short, fetch it again; if you "
            "edited it, correct the first line."
        )
    return rows


def _check_size(words: int, width: int, path: Path) -> None:
    if words > limits.MOST_VECTOR_WORDS or words * width > limits.MOST_VECTOR_VALUES:
        raise UserError(
            f"{path} has {words:,} words or more, of {width:,} numbers each. The limits are "
            f"{limits.MOST_VECTOR_WORDS:,} words and {limits.MOST_VECTOR_VALUES:,} numbers. "
            "Keep the commonest words, which mostly come first."
        )


def _text(file: Stream, path: Path, width: int, number: int) -> Rows:
    rows = Rows("line")
    while block := file.read(_BLOCK):
        end, numbers = file.readline(limits.MOST_ROW_CHARACTERS), []
        lines = BytesIO(block + end).readlines()
        if len(end) == limits.MOST_ROW_CHARACTERS:
            raise UserError(
                f"{path}, line {number + len(lines)} has more than {len(end):,} bytes, the limit. "
                "Each line should be a word, then its numbers."
            )
        for line in lines:
            number += 1
            if not (line := line.rstrip()):
                continue
            word, _, rest = line.partition(b" ")
            if rest.count(b" ") != width - 1:
                word, rest = _split_with_care(line, width, f"{path}, line {number}")
            rows.words.append(word)
            rows.places.append(number)
            numbers.append(rest)
        try:
            rows.values += _parsed(numbers).data
        except pa.ArrowInvalid:
            raise _not_numbers(numbers, rows, path) from None
        _check_size(len(rows.words), width, path)
    return rows


def _parsed(numbers: list[bytes]) -> np.ndarray:
    """Arrow casts the block's text in one call, given where each number starts and ends."""
    text = b" ".join([*numbers, b""])
    spaces = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(" "))
    ends = np.concatenate([[0], spaces - np.arange(len(spaces))])
    buffers = pa.py_buffer(ends), pa.py_buffer(text.translate(None, b" "))
    return pa.LargeStringArray.from_buffers(len(spaces), *buffers).cast(pa.float32()).to_numpy()


def _split_with_care(line: bytes, width: int, where: str) -> tuple[bytes, bytes]:
    """A line with tabs, runs of spaces, a word that holds a space, or the wrong length."""
    if b"\r" in line:
        raise UserError(f"{where}: a line ends in a lone carriage return. Save with LF or CRLF.")
    found = _numbers_at_end(line)
    if found < width or (found > width and not _word_ends_in_number(line, width)):
        raise UserError(
            f"{where}: it ends in {found} numbers where {width} are expected. The file is ragged "
            "or cut short: mend or remove that line, or fetch the file again."
        )
    word, *numbers = line.rsplit(None, width)
    return word, b" ".join(numbers)


def _word_ends_in_number(line: bytes, width: int) -> bool:
    """As ``windows 10`` does. A value too many would be written like the line's other values."""
    last, *values = (text.lstrip(b"+-") for text in line.split()[-width - 1 :])
    forms = {value.translate(_DIGITS_AS_ZEROS) for value in values if value != b"0"}
    return last != b"0" and last.translate(_DIGITS_AS_ZEROS) not in forms


def _numbers_at_end(line: bytes) -> int:
    fields = line.split()[:0:-1]
    return next((at for at, text in enumerate(fields) if not _NUMBER.fullmatch(text)), len(fields))


def _not_numbers(numbers: list[bytes], rows: Rows, path: Path) -> UserError:
    for number, line in zip(rows.places[-len(numbers) :], numbers, strict=True):
        for text in line.split(b" "):
            if not _NUMBER.fullmatch(text):
                return UserError(
                    f"{path}, line {number}: {text[:40].decode(errors='replace')!r} stands where "
                    "a number should. Mend or remove that line."
                )
    return UserError(f"{path} has a number that can't be read, before line {rows.places[-1]}.")


def _binary(file: Stream, path: Path, width: int) -> Rows:
    rows, left = Rows("record"), b""
    while block := file.read(_BLOCK):
        block, at = left + block, 0
        while (space := block.find(b" ", at)) >= 0 and (end := space + 1 + 4 * width) <= len(block):
            rows.words.append(block[at:space].lstrip(b"\r\n"))  # Some writers end a record so.
            rows.values += block[space + 1 : end]
            at = end
        _check_size(len(rows.words), width, path)
        if len(left := block[at:]) > _HEAD + 4 * width:
            break
    if left.strip() or not rows.words:
        raise UserError(
            f"{path} is cut short or damaged in record {len(rows.words) + 1}. Fetch it again."
        )
    rows.places.extend(range(1, len(rows.words) + 1))
    return rows
