"""Text files in the encodings that people save them in."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from graphbias.data import limits
from graphbias.data.messages import explained
from graphs.support import progress
from graphs.support.errors import UserError

# In order of preference: nearly any bytes are valid cp1252, and hardly any are UTF-8 by chance.
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_BLOCK, _MOST_BYTES = 1 << 16, 1 << 24


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """The file as a stream of text, without its byte-order mark and with its own line ends."""
    try:
        with path.open(encoding=find_encoding(path, encoding), newline="") as file:
            yield file
    except UnicodeError:
        raise _unreadable(path, encoding) from None


def lines_of(file: TextIO, path: Path) -> Iterator[str]:
    """The lines, with their ends. One that never ends is refused before it fills the memory."""
    most, number = limits.MOST_ROW_CHARACTERS, 0
    while line := file.readline(most + 1):
        number += 1
        if len(line) > most:
            raise limits.row_too_long(f"{path}, line {number}")
        yield line


def note_encoding(path: Path, encoding: str | None = None) -> None:
    """Tell the user of a reading as cp1252, since its bytes could be another code page's."""
    if not encoding and find_encoding(path) == "cp1252":
        note_western(str(path))


def note_western(files: str, fix: str = "add --encoding") -> None:
    progress.note(
        f"{files}: not UTF-8, so read as Western European (Windows-1252). "
        f"For another code page, {fix}."
    )


def find_encoding(path: Path, given: str | None = None) -> str:
    if given:
        return "utf-8-sig" if codecs.lookup(given).name == "utf-8" else given
    with explained(path, "read"):
        status = path.stat()
    return _detected(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=8)
def _detected(path: Path, version: tuple[int, ...]) -> str:
    """A reading opens its file several times, and this may have to look at all of it."""
    from charset_normalizer import from_bytes

    # The threshold is off because posts full of emoji and symbols look like noise to it.
    matches = from_bytes(
        _telling_block(path), cp_isolation=[*_ENCODINGS], threshold=1e9, preemptive_behaviour=False
    )
    possible = {name for match in matches for name in match.could_be_from_charset}
    for name, codec in _ENCODINGS.items():
        if name in possible:
            return codec
    raise _unreadable(path)


def _unreadable(path: Path, encoding: str | None = None) -> UserError:
    return UserError(
        f"{path} isn't text in {encoding or 'UTF-8, UTF-16 or Windows-1252'} throughout.\n"
        "Save it as UTF-8, or name its encoding, as in --encoding cp1251."
    )


def _telling_block(path: Path) -> bytes:
    """The first block that isn't plain ASCII, so that a long file is never held whole."""
    with explained(path, "read"), path.open("rb") as file:
        while (block := file.read(_BLOCK)) and block.isascii():
            pass
        whole = bytearray(block)
        # Two ASCII bytes at an even offset end a character in each of the encodings.
        while not whole[-2:].isascii() and len(whole) < _MOST_BYTES and (more := file.read(2)):
            whole += more
    return bytes(whole)
