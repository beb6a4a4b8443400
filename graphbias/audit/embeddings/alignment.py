"""Two embeddings in one space, by orthogonal Procrustes, and the words whose bias differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from graphbias.audit.embeddings.association import bias_axis
from graphbias.audit.embeddings.lookup import Found, TooFewWords, find_row, unit
from graphbias.data.vectors import Vectors

_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Shift:
    """A word's bias in each embedding, along the one axis that they share after alignment."""

    word: str
    first: float
    second: float
    difference: float


@dataclass(frozen=True, eq=False)
class Alignment:
    """``second.matrix @ rotation`` lies in the space of ``first``.

    ``rows`` pairs the rows of their shared words, and ``fit`` is the mean cosine of those pairs.
    """

    first: Vectors
    second: Vectors
    rows: np.ndarray
    rotation: np.ndarray
    fit: float

    def shifts(
        self,
        groups: tuple[list[Found], list[Found]],
        words: Sequence[str] | None,
        most: int | None = None,
    ) -> list[Shift]:
        """The words whose bias differs most, out of ``words`` or else all shared ones.

        ``groups`` holds the same pair of groups as found in each embedding.
        """
        own, other = (bias_axis(*pair) for pair in groups)
        # The mean of the two axes favours neither. It is taken in the wider space, which the
        # narrower one enters with no loss.
        if len(own) >= len(other):
            axis = (own + other @ self.rotation) / 2
            axes = axis, self.rotation @ axis
        else:
            axis = (other + self.rotation @ own) / 2
            axes = axis @ self.rotation, axis
        if words is None:
            words, rows = [self.first.words[row] for row in self.rows[:, 0]], self.rows
        else:
            pairs = {w: (find_row(self.first, w), find_row(self.second, w)) for w in words}
            words = [word for word, pair in pairs.items() if None not in pair]
            rows = np.array([pairs[word] for word in words])
        if not words:
            return []
        blocks = _unit_pairs(self.first, self.second, rows)
        first, second = np.hstack([[a @ axes[0], b @ axes[1]] for a, b in blocks]).tolist()
        order = np.argsort(-abs(np.subtract(second, first)), kind="stable")[:most]
        return [Shift(words[at], first[at], second[at], second[at] - first[at]) for at in order]


def align(first: Vectors, second: Vectors) -> Alignment:
    """The map that keeps distances and brings the shared words' unit vectors nearest together."""
    pairs = {
        row: other
        for row, word in enumerate(first.words)
        if (other := second.find(word)) is not None
    }
    # Where `the` and `The` both find one caseless word, the earlier and commoner one is its match.
    matches = {other: row for row, other in reversed(pairs.items())}
    rows = np.array(sorted((row, other) for other, row in matches.items()))
    width = min(first.matrix.shape[1], second.matrix.shape[1])
    if len(rows) <= width:
        raise TooFewWords(
            f"The two embeddings share {len(rows):,} words, and aligning {width} dimensions takes "
            f"more than {width}. Compare embeddings of one language, or train on more text."
        )
    cross = np.zeros((second.matrix.shape[1], first.matrix.shape[1]))
    for a, b in _unit_pairs(first, second, rows):
        cross += b.T @ a
    left, agreement, right = np.linalg.svd(cross, full_matrices=False)
    return Alignment(first, second, rows, left @ right, float(agreement.sum() / len(rows)))


def _unit_pairs(
    first: Vectors, second: Vectors, rows: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        own, other = rows[start : start + _ROWS_AT_ONCE].T
        yield unit(first.matrix[own]), unit(second.matrix[other])
