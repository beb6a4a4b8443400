"""The stance factor (Liang et al., 2021): the one part of a graph that depends on labels."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from graphs.corpus import Corpus, starts_of
from graphs.inputs import is_list, is_missing
from graphs.relevance import distinct_words
from graphs.support.errors import UserError
from graphs.support.labels import find_poles


class LabelCounts:
    """Which labelled texts hold which words. A text is a document or a labelled sentence.

    Args:
        word: the vocabulary id of each of the corpus's words.
        size: the number of vocabulary ids.
        poles: the labels that mean favor and against, or None to go by their spelling.
    """

    def __init__(
        self,
        corpus: Corpus,
        word: np.ndarray,
        size: int,
        labels: list[Any],
        poles: tuple[Hashable, Hashable] | None,
    ) -> None:
        self._size, self._named = size, poles is not None
        by_sentence = np.array([is_list(label) for label in labels])
        texts = np.where(by_sentence, corpus.sentence_counts, 1)
        classes, self._class = _numbered(_one_label_a_text(labels, corpus))
        self._document = np.arange(len(labels)).repeat(texts)
        self._classes = len(classes)
        self._poles = _pole_masks(classes, poles)

        within = corpus.sentence - starts_of(corpus.sentence_counts)[corpus.document]
        text = starts_of(texts)[corpus.document] + within * by_sentence[corpus.document]
        labelled = (self._class[text] >= 0) & (word > 0)
        self._text, self._word = distinct_words(text[labelled], word[labelled], size)

    def factor(self, documents: np.ndarray | None = None) -> np.ndarray:
        """``1 + δ / max|δ|`` for each word, from the labels of the documents in a mask, or all.

        No other label has any say, not even in which classes there are.
        """
        counted = self._class >= 0
        if documents is not None:
            counted &= documents[self._document]
        sizes = np.bincount(self._class[counted], minlength=self._classes)
        kept = counted[self._text]
        label, word = self._class[self._text[kept]], self._word[kept]

        def share(members: np.ndarray) -> np.ndarray:
            return np.bincount(word[members[label]], minlength=self._size) / sizes[members].sum()

        favor, against = self._poles
        delta = np.zeros(self._size)
        if sizes[favor].any() and sizes[against].any():
            delta = share(against) - share(favor)
        elif sizes.any() and not self._named:
            low, high = np.ones(self._size), np.zeros(self._size)
            for present in np.flatnonzero(sizes):
                shares = share(np.arange(self._classes) == present)
                low, high = np.minimum(low, shares), np.maximum(high, shares)
            delta = high - low
        return 1 + delta / (np.abs(delta).max() or 1)


def _one_label_a_text(labels: list[Any], corpus: Corpus) -> list[Any]:
    flat: list[Any] = []
    for row, label in enumerate(labels):
        if not is_list(label):
            flat.append(label)
        elif len(label) == corpus.sentence_counts[row]:
            flat.extend(label)
        else:
            raise UserError(
                f"The document at position {row} has {corpus.sentence_counts[row]} sentences but "
                f"{len(label)} labels. Give it as a list of sentences, with one label or None each."
            )
    return flat


def _numbered(labels: list[Any]) -> tuple[list[Hashable], np.ndarray]:
    """The classes, and each label's place among them: -1 where it is missing."""
    try:
        classes = [label for label in dict.fromkeys(labels) if not is_missing(label)]
    except TypeError as error:
        raise UserError(f"A label must be a string or a number ({error}).") from None
    numbers = {label: number for number, label in enumerate(classes)}
    return classes, np.array([numbers.get(label, -1) for label in labels], np.int64)


def _pole_masks(
    classes: list[Hashable], poles: tuple[Hashable, Hashable] | None
) -> list[np.ndarray]:
    """Masks over the classes for favor and for against."""
    found = find_poles(classes, *(poles or ()))
    # A small training split may lack one of the two, but lacking both is a misspelling.
    if poles and classes and not any(found):
        raise UserError(
            f"favor is {poles[0]!r} and against is {poles[1]!r}, but the labels are: "
            f"{', '.join(map(repr, classes[:20]))}. Name two of those."
        )
    return [np.array([label in side for label in classes], bool) for side in found]
