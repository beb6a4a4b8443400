"""Classical tests of a difference between two classifiers, and a correction for making many."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats


def mcnemar(wins: int, losses: int) -> float:
    """The exact two-sided p-value, from the cases that only the one or the other gets right."""
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def five_by_two(differences: np.ndarray) -> tuple[float, float]:
    """Dietterich's 5x2cv t and its two-sided p-value, from differences ``[5 repeats, 2 folds]``."""
    first, spread = differences[0, 0], math.sqrt(differences.var(axis=1, ddof=1).mean())
    if first == 0:
        return 0.0, 1.0
    t = float(first / spread) if spread else math.copysign(math.inf, first)
    return t, float(2 * stats.t.sf(abs(t), df=5))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values, in the order given."""
    order = np.argsort(p_values)
    raised = np.asarray(p_values, dtype=float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(raised), 1)[np.argsort(order)].tolist()
