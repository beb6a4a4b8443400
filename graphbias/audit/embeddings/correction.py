"""Correcting the embedding itself: neutral words lose their part along one direction."""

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
    """A copy of the source's whole vocabulary, in its order, with one direction taken out.

    Against a pair of groups, such as ``gender``, every word becomes equally near to both, except
    the words that define them (``he``, ``queen``), which stay as they are. Against ``sentiment``,
    first names and the groups' words lose the direction from negative to positive words.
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
    direction = bias_axis(*(found.require() for found in look_up(vectors, sides)))
    matrix, rows = vectors.matrix.copy(), np.flatnonzero(neutral)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        matrix[some] = without(matrix[some], unit(direction)[None].astype(np.float32))
    return Vectors(vectors.words, matrix)


def check_against(against: str, words: sets.WordSets) -> None:
    if against not in (choices := ["sentiment", *words.groups]):
        raise UserError(
            f"Vectors can't be corrected against {against!r}. {suggest(against, choices)}"
        )


def without(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The rows' parts that are orthogonal to some orthonormal directions."""
    return rows - (rows @ directions.T) @ directions


def _among(vectors: Vectors, words: list[str]) -> np.ndarray:
    """Which rows are these words, in any letter case."""
    wanted = {spelling.casefold() for word in words for spelling in (word, word.replace(" ", "_"))}
    return np.array([word.casefold() in wanted for word in vectors.words])
