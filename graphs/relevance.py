"""In-target and cross-target relevance (Liang et al., 2021), which needs no labels."""

import numpy as np

FLOOR = 0.1


def distinct_words(text: np.ndarray, word: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The ``(text, word)`` pairs without repeats: a word counts once in a text."""
    pairs = np.sort(text * size + word)
    return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], size)


class Relevance:
    """Both relevances, from n_t(w): the number of texts on target t that hold the word w.

    Counts are sparse, because a data set can have thousands of targets. Word 0 is the unseen
    word, and target -1 is an unseen target.

    Args:
        keys: ``target * size + word`` for each count above zero, sorted.
        counts: those counts.
        size: the number of word ids, 0 included.
        literal: the paper's formulas as they stand, in place of our default.
    """

    def __init__(
        self, keys: np.ndarray, counts: np.ndarray, targets: int, size: int, literal: bool
    ) -> None:
        self.keys, self.counts, self.size, self.literal = keys, counts, size, literal
        target, word = np.divmod(keys, size)
        self.totals = np.bincount(word, counts, size)
        self._flat = targets == 1 and not literal
        self._floor = 0.0 if literal else FLOOR

        shares = counts / (self.totals[word] + 1)
        low, high = _extremes(shares, target, targets, full=size - 1)
        self._in_target = self._scaled(shares, low[target], high[target])

        low, high = _extremes(counts, word, size, full=targets)
        spread = (self.totals / targets / (high - low + 1))[1:]
        scaled = self._scaled(spread, spread.min(initial=np.inf), spread.max(initial=0))
        self.cross_target = np.ones(size) if self._flat else np.append(self._floor, scaled)

    def in_target(self, target: np.ndarray, word: np.ndarray) -> np.ndarray:
        """The relevance of each word to the target beside it."""
        if self._flat:
            return np.ones(len(word))
        relevance = np.full(len(word), self._floor)
        if len(self.keys):
            keys = target * self.size + word
            places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            relevance = np.where(self.keys[places] == keys, self._in_target[places], relevance)
        if self.literal:
            return relevance
        return np.where(target < 0, self.cross_target[word], relevance)

    def _scaled(self, values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Min-max scaling. Where all words tie, none is less relevant, so all get 1."""
        unit = np.divide(values - low, high - low, out=np.ones(len(values)), where=high > low)
        return self._floor + (1 - self._floor) * unit


def _extremes(
    values: np.ndarray, group: np.ndarray, groups: int, full: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's least and greatest value. One with fewer than ``full`` also holds zeros."""
    values = values.astype(float)
    low = np.where(np.bincount(group, minlength=groups) < full, 0, np.inf)
    high = np.zeros(groups)
    np.minimum.at(low, group, values)
    np.maximum.at(high, group, values)
    return low, high
