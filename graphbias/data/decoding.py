"""Text files in the encodings that people save them in."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from graphbias.data.messages import explained
from graphs.support import progress
from graphs.support.errors import UserError

# In order of preference: nearly any bytes are valid cp1252, and hardly any are UTF-8 by chance.
_ENCODINGS = {"utf_8": "utf-8-sig", "utf_16": "utf-16", "cp1252": "cp1252"}
_BLOCK = 1 << 16


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[TextIO]:
    """The file as a stream of text, without its byte-order mark and with its own line ends."""
    try:
        with path.open(encoding=find_encoding(path, encoding), newline="") as file:
            yield file
    except UnicodeError:
        raise _unreadable(path, encoding) from None


def note_encoding(path: Path, encoding: str | None = None) -> None:
    """Tell the user of a reading as cp1252, since its bytes could be another code page's."""
    if not encoding and find_encoding(path) == "cp1252":
        progress.note(
            f"{path} isn't UTF-8, so it is read as Western European (Windows-1252). "
            "For another code page, add --encoding."
        )


def find_encoding(path: Path, given: str | None = None) -> str:
    if given:
        return "utf-8-sig" if codecs.lookup(given).name == "utf-8" else given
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
        while not whole[-2:].isascii() and (more := file.read(2)):
            whole += more
    return bytes(whole)
