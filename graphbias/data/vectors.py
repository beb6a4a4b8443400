"""Word vectors, and the word2vec, GloVe and fastText files that hold them."""

import gzip
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from graphbias.data.formats.word_vectors import Rows, read_rows
from graphbias.data.messages import check_exists, explained, first_few
from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

_ROWS_AT_ONCE = 4096
_NAMED = 10


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """Distinct ``words``, and a float32 ``matrix`` with a row for each."""

    words: list[str]
    matrix: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", np.asarray(self.matrix, np.float32))
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise UserError(
                f"There are {len(self.words)} words and a matrix of shape {self.matrix.shape}. "
                "Give one row a word."
            )

    def __repr__(self) -> str:
        return f"Vectors({len(self.words):,} words, {self.matrix.shape[1]} dimensions)"

    @cached_property
    def index(self) -> dict[str, int]:
        """Each word's row."""
        return {word: row for row, word in enumerate(self.words)}

    def find(self, word: str) -> int | None:
        """A word's row. Letter case counts only if the vocabulary itself tells words apart by it.

        So ``Anna`` is found in lower-cased GloVe, but the name ``Hope`` is never taken for the
        ``hope`` of cased vectors.
        """
        row = self.index.get(word)
        return self._caseless.get(word.casefold()) if row is None else row

    @cached_property
    def _caseless(self) -> dict[str, int]:
        if len(set(map(str.lower, self.words))) < 0.99 * len(self.words):
            return {}
        return {word.casefold(): row for word, row in reversed(self.index.items())}


def read_vectors(path: str | Path) -> Vectors:
    """Read word2vec text or binary, GloVe or fastText .vec, gzipped or not, told by content.

    A word that comes twice keeps its first vector, and a word whose vector is all zeros is left
    out, each with a note of the lines.
    """
    path = Path(path)
    check_exists(path)
    if not path.is_file():
        raise UserError(f"{path} isn't a file. Name a file of word vectors.")
    with explained(path, "read"), progress.track(f"Reading {path.name}"):
        with path.open("rb") as start:
            zipped = start.read(2) == b"\x1f\x8b"
        try:
            with gzip.open(path) if zipped else path.open("rb") as file:
                return _usable(read_rows(file, path), path)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(f"{path} is cut short or damaged ({error}). Fetch it again.") from None


def _usable(rows: Rows, path: Path) -> Vectors:
    words = [word.decode(errors="backslashreplace") for word in rows.words]
    matrix = np.frombuffer(rows.values, "<f4").reshape(len(words), -1)

    def named(places: list[int]) -> str:
        return first_few(
            [f"{words[at]!r} ({rows.unit} {rows.places[at]})" for at in places], _NAMED
        )

    # Extremes show every NaN, infinity and zero vector without a second matrix.
    sizes = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    if broken := np.flatnonzero(~np.isfinite(sizes)).tolist():
        raise UserError(
            f"{path} has values that aren't finite numbers, for {named(broken)}. "
            "Remove those words, or train the vectors again."
        )
    first: dict[str, int] = {}
    repeats = [at for at in np.flatnonzero(sizes).tolist() if first.setdefault(words[at], at) != at]
    if not first:
        raise UserError(f"Every vector in {path} is all zeros. Save the vectors again.")
    garbled = [
        at for at, word in enumerate(words) if "\\x" in word and b"\\x" not in rows.words[at]
    ]
    for places, what in (
        (np.flatnonzero(sizes == 0).tolist(), "left out, as their vectors are all zeros"),
        (repeats, "left out, as they came before and the first vector is kept"),
        (garbled, "not in UTF-8, so they match no word that you give"),
    ):
        if places:
            progress.note(f"{path}: these words are {what}: {named(places)}.")
    if len(first) < len(words):
        kept = list(first.values())
        for start in range(0, len(kept), _ROWS_AT_ONCE):  # Rows only move up, so this is in place.
            some = kept[start : start + _ROWS_AT_ONCE]
            matrix[start : start + len(some)] = matrix[some]
    return Vectors(list(first), matrix[: len(first)])


def write_vectors(vectors: Vectors, path: str | Path) -> None:
    """Write word2vec's format: binary for a .bin, else text, and gzipped if .gz follows.

    Values read back exactly. The format ends a word at a space, so spaces become underscores.
    """
    path = Path(path)
    name = path.name.lower()
    write = _write_binary if name.removesuffix(".gz").endswith(".bin") else _write_text
    with (
        explained(path, "written"),
        atomic_path(path) as draft,
        gzip.open(draft, "wb", 1) if name.endswith(".gz") else draft.open("wb") as file,
        progress.track(f"Writing {path.name}", len(vectors.words)) as advance,
    ):
        file.write(b"%d %d\n" % vectors.matrix.shape)
        for start in range(0, len(vectors.words), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            words = [b"_".join(word.encode().split()) or b"_" for word in vectors.words[some]]
            write(file, words, vectors.matrix[some])
            advance(len(words))


def _write_binary(file: IO[bytes] | gzip.GzipFile, words: list[bytes], rows: np.ndarray) -> None:
    pairs = zip(words, rows.astype("<f4"), strict=True)
    file.write(b"".join(b"%b %b\n" % (word, row.tobytes()) for word, row in pairs))


def _write_text(file: IO[bytes] | gzip.GzipFile, words: list[bytes], rows: np.ndarray) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    numbers = pa.array(rows.ravel()).cast(pa.string()).cast(pa.binary())
    lists = pa.ListArray.from_arrays(np.arange(len(rows) + 1) * rows.shape[1], numbers)
    lines = zip(words, pc.binary_join(lists, b" ").to_pylist(), strict=True)
    file.write(b"".join(b"%b %b\n" % line for line in lines))
