"""Finding sets of words in an embedding, and saying which are missing."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from graphbias.data.messages import first_few
from graphbias.data.vectors import Vectors
from graphs.support.errors import UserError

Sides = Mapping[str, Sequence[str]]

_ENOUGH, _ENOUGH_OF_OURS = 8, 5
_NAMED = 30


class TooFewWords(UserError):
    """The vectors can't support a measurement."""


@dataclass(frozen=True)
class Found:
    """A set's usable ``words`` with their unit vectors, and those that were left out."""

    name: str
    words: list[str]
    units: np.ndarray
    missing: list[str]
    shared: list[str]

    def require(self, *, bundled: bool = False) -> "Found":
        """Refuse too few words. Half a set must be left, or eight words, or five of ours."""
        given = len(self.words) + len(self.missing) + len(self.shared)
        half = max((given + 1) // 2, min(given, 2), 1)
        least = min(half, _ENOUGH_OF_OURS if bundled else _ENOUGH)
        if len(self.words) >= least:
            return self
        causes = {"Missing": self.missing, "With another word's vector": self.shared}
        raise TooFewWords(
            f"Only {len(self.words)} of the {given} words of {self.name!r} can be used, and "
            f"{least} are needed. "
            + "".join(f"{cause}: {first_few(w, _NAMED)}. " for cause, w in causes.items() if w)
            + "Check their spelling, letter case and language, or use vectors with more words."
        )


def look_up(vectors: Vectors, sides: Sides) -> list[Found]:
    """The words of sets that stand against each other.

    Pruned embeddings give many words one vector, which would count one observation many times and
    carry it across a split. So a vector counts once within a set, and never if two sets hold it.
    """
    rows = [{word: find_row(vectors, word) for word in words} for words in sides.values()]
    keys = [
        {word: vectors.matrix[row].tobytes() for word, row in side.items() if row is not None}
        for side in rows
    ]
    sets_with = Counter(key for side in keys for key in set(side.values()))
    found = []
    for name, side, key_of in zip(sides, rows, keys, strict=True):
        first = {key: word for word, key in reversed(key_of.items())}
        words = [word for word, key in key_of.items() if first[key] == word and sets_with[key] == 1]
        kept = set(words)
        units = unit(vectors.matrix[np.array([side[word] for word in words], int)].astype(float))
        missing = [word for word in side if word not in key_of]
        found.append(Found(name, words, units, missing, [w for w in key_of if w not in kept]))
    return found


def find_row(vectors: Vectors, word: str) -> int | None:
    """A phrase is also tried as word2vec spells it. A zero vector has no direction to measure."""
    for spelling in word, unicodedata.normalize("NFC", word), word.replace(" ", "_"):
        if (row := vectors.find(spelling)) is not None and vectors.matrix[row].any():
            return row
    return None


def unit(rows: np.ndarray) -> np.ndarray:
    """Rows of length one. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
