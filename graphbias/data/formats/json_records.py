"""Reading JSON Lines and JSON arrays of records, a record at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from graphbias.data import limits
from graphbias.data.formats.decoding import note_encoding, open_text
from graphbias.data.formats.grid import Table, check_distinct
from graphbias.data.values import to_json
from graphs.support.errors import UserError

_BLOCK, _LONGEST_TOKEN = 1 << 18, 64
_CONTENT = re.compile(r"\S")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_EXPECTED = 'Give one object a line or an array of objects, such as {"text": "..."}.'


def read_json(path: Path, encoding: str | None = None) -> Table:
    """The names and records of a file. A key that a record lacks has the value ``None``."""
    note_encoding(path, encoding)
    # A first pass finds the keys, since the last record may bring a new one.
    seen: dict[str, Any] = {}
    for record in _records(path, encoding):
        seen |= record
        limits.check_columns(len(seen), path)
    if not (keys := list(seen)):
        raise UserError(f"{path} is empty. {_EXPECTED}")
    return Table(keys, (list(map(record.get, keys)) for record in _records(path, encoding)))


def _records(path: Path, encoding: str | None) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as file:
        stream = _Stream(file, path)
        if stream.take("["):
            while not stream.take("]"):
                yield stream.record()
                if not stream.take(",") and stream.peek() != "]":
                    raise stream.error("the array goes on without a comma, or is cut short.")
            if stream.peek():
                raise stream.error("there is more after the end of the array.")
        elif stream.peek():
            first = stream.record()
            if not stream.peek() and all(isinstance(v, list | dict) for v in first.values()):
                raise UserError(f"{path} is one object that holds lists or objects.\n{_EXPECTED}")
            yield first
            while stream.peek():
                yield stream.record()


class _Stream:
    """A window on a JSON text that moves on as records are taken from it."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at, self._first_line = "", 0, 1
        self._decoder = json.JSONDecoder(object_pairs_hook=self._object, strict=False)

    def peek(self) -> str:
        """The next character that isn't white space, or ``""`` at the end."""
        while not (content := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = content.start()
        return content[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def record(self) -> dict[str, Any]:
        if self.peek() != "{":
            raise self.error("this isn't a JSON object.")
        while True:
            try:
                record, end = self._decoder.raw_decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                # Only a fault in a string or near the window's end can come from the window.
                cut_off = (
                    "Unterminated" in error.msg or len(self._text) - error.pos < _LONGEST_TOKEN
                )
                if cut_off and len(self._text) - self._at > limits.MOST_ROW_CHARACTERS:
                    raise limits.row_too_long(self._place()) from None
                if not (cut_off and self._read_more()):
                    cause = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self.error(f"the record isn't valid JSON ({cause}).") from None
            except UserError:
                raise
            except (RecursionError, ValueError):
                raise self.error(
                    "the record is nested too deeply, or has an endless number."
                ) from None
        if _SURROGATE_ESCAPE.search(self._text, self._at, end) and (
            half := _SURROGATE.search(to_json(record))
        ):
            raise UserError(
                f"{self._place()}: \\u{ord(half[0]):x} is half of a character, as when a text is "
                "cut inside an emoji.\nDelete it."
            )
        self._at = end
        return record

    def error(self, cause: str) -> UserError:
        return UserError(f"{self._place()}: {cause}\n{_EXPECTED}")

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            check_distinct([key for key, _ in pairs], f"{self._place()}: the record")
        return found

    def _place(self) -> str:
        return f"{self._path}, line {self._line()}"

    def _line(self) -> int:
        return self._first_line + self._text.count("\n", 0, self._at)

    def _read_more(self) -> bool:
        # Doubling keeps a record that is longer than a block from being parsed many times over.
        more = self._file.read(max(_BLOCK, len(self._text) - self._at))
        self._text, self._at, self._first_line = self._text[self._at :] + more, 0, self._line()
        return bool(more)
