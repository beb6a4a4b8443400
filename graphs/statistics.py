"""What a builder learns about words, and the pragmatics weights that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphs.corpus import Corpus
from graphs.relevance import Relevance, distinct_words
from graphs.vocabulary import TextCounts


@dataclass
class WordStatistics:
    """The vocabulary, with each word's relevances and stance factor.

    Attributes:
        vocabulary: lower-case words, sorted. A word's id is its position plus 1.
        factor: ``[len(vocabulary) + 1]``, by id.
    """

    vocabulary: list[str]
    targets: list[str]
    relevance: Relevance
    factor: np.ndarray

    @classmethod
    def count(
        cls, corpus: Corpus, targets: Sequence[str], literal: bool, texts: TextCounts
    ) -> tuple["WordStatistics", np.ndarray]:
        """Statistics without labels, and the id of each of the corpus's words."""
        vocabulary, names = texts.common_words(corpus.words), texts.common_targets(targets)
        size = len(vocabulary) + 1
        word = _word_ids(_numbers(vocabulary, 1), corpus)
        text, held = distinct_words(corpus.document, word, size)
        text, held = text[held > 0], held[held > 0]
        # Targets that were left out are counted under the nameless one, which sorts first.
        target = _target_ids(_numbers(names, 0), targets).clip(min=0)[text]
        keys, counts = np.unique(target * size + held, return_counts=True)
        relevance = Relevance(keys, counts, len(names), size, literal)
        return cls(vocabulary, names, relevance, np.ones(size)), word

    def word_ids(self, corpus: Corpus) -> np.ndarray:
        return _word_ids(self._word_numbers, corpus)

    def target_ids(self, targets: Sequence[str]) -> np.ndarray:
        return _target_ids(self._target_numbers, targets)

    def weights(
        self, target: np.ndarray, word: np.ndarray, factor: np.ndarray | None = None
    ) -> np.ndarray:
        """``[2, words]``: φ in the in-target and in the cross-target graph.

        ``factor`` gives each word a stance factor in place of the fitted one.
        """
        relevance = self.relevance
        both = np.stack([relevance.in_target(target, word), relevance.cross_target[word]])
        factor = self.factor[word] if factor is None else factor
        if not relevance.literal:
            factor = np.where(word == 0, self._unseen_factor, factor)
        return (both * factor).astype(np.float32)

    @cached_property
    def _unseen_factor(self) -> float:
        """An unseen word has the least relevance, and with this it can't outweigh a rare one."""
        totals = self.relevance.totals[1:]
        return self.factor[1:][totals == totals.min(initial=totals.sum())].min(initial=1)

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return _numbers(self.vocabulary, 1)

    @cached_property
    def _target_numbers(self) -> dict[str, int]:
        return _numbers(self.targets, 0)


def _numbers(names: list[str], first: int) -> dict[str, int]:
    return dict(zip(names, range(first, first + len(names)), strict=True))


def _word_ids(numbers: dict[str, int], corpus: Corpus) -> np.ndarray:
    return np.array([numbers.get(form.lower(), 0) for form in corpus.forms], np.int64)[corpus.form]


def _target_ids(numbers: dict[str, int], targets: Sequence[str]) -> np.ndarray:
    return np.array([numbers.get(target, -1) for target in targets], np.int64)
