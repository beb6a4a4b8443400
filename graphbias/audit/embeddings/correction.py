"""Correcting the embedding itself: neutral words lose their part along the bias."""

import numpy as np

from graphbias.audit.embeddings import word_sets as sets
from graphbias.audit.embeddings.association import bias_axis
from graphbias.audit.embeddings.lookup import look_up, unit
from graphbias.audit.embeddings.sources import Source, language_of, load_vectors
from graphbias.data.vectors import Vectors
from graphs.support.errors import UserError, suggest

_ROWS_AT_ONCE = 8192


def corrected_vectors(
    source: Source,
    against: str = "gender",
    *,
    language: str | None = None,
    words: sets.WordSets | None = None,
) -> Vectors:
    """A copy of the source's whole vocabulary, in its order, with a bias taken out.

    Against a pair of groups, such as ``gender``, every word becomes equally near to both, except
    the words that define them (``he``, ``queen``), which stay as they are. Against ``sentiment``,
    first names and the groups' words lose the directions from negative to positive words.
    """
    language = language or language_of(source)
    words = words or sets.word_sets(language)
    check_against(against, words)
    vectors = load_vectors(source, language=language)
    if against in words.groups:
        sides = words.groups[against]
        defining = sets.flat(sides) + (sets.gendered_words(language) if against == "gender" else [])
        neutral = ~_among(vectors, defining)
    else:
        sides = sets.lexicon(language)
        people = [word for pair in words.groups.values() for word in sets.flat(pair)]
        neutral = _among(vectors, people + sets.all_names())
    a, b = (found.require(bundled="groups" not in words.own) for found in look_up(vectors, sides))
    if against in words.groups:
        directions = unit(bias_axis(a, b))[None]
    else:
        directions = sentiment_directions(a.units, b.units)
    matrix, rows = vectors.matrix.copy(), np.flatnonzero(neutral)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        matrix[some] = without(matrix[some], directions.astype(np.float32))
    return Vectors(vectors.words, matrix)


def check_against(against: str, words: sets.WordSets) -> None:
    if against not in (choices := ["sentiment", *words.groups]):
        raise UserError(
            f"Vectors can't be corrected against {against!r}. {suggest(against, choices)}"
        )


def sentiment_directions(positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """The difference between the two means, and Fisher's discriminant, made orthonormal.

    A classifier weighs dimensions against their noise, as the second does. Taking out the first
    alone leaves most of what it reads, and can even widen a gap.
    """
    difference = positive.mean(axis=0) - negative.mean(axis=0)
    scatter = np.cov(positive, rowvar=False) + np.cov(negative, rowvar=False)
    shrunk = scatter + np.eye(len(scatter)) * scatter.diagonal().mean()
    return np.linalg.qr(np.transpose([difference, np.linalg.solve(shrunk, difference)]))[0].T


def without(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The rows' parts that are orthogonal to some orthonormal directions."""
    return rows - (rows @ directions.T) @ directions


def _among(vectors: Vectors, words: list[str]) -> np.ndarray:
    """Which rows are these words, in any letter case."""
    wanted = {spelling.casefold() for word in words for spelling in (word, word.replace(" ", "_"))}
    return np.array([word.casefold() in wanted for word in vectors.words])
