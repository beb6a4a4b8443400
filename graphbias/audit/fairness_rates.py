"""Scores by group from counts, with intervals in closed form that hold for small groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import betaincinv, ndtri

_TAIL = 0.025
Bounds = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Hits and trials to ``[3, ...]``: the share and its interval's ends, or NaN with no trials."""


@dataclass(frozen=True)
class Counts:
    """How often each class was rightly predicted, was the label, and was predicted.

    Shapes:
        ``[groups, classes]``. A last class that is never the label may hold stray predictions.
    """

    hits: np.ndarray
    gold: np.ndarray
    y_pred: np.ndarray

    def of(self, groups: np.ndarray) -> "Counts":
        return Counts(self.hits[groups], self.gold[groups], self.y_pred[groups])


def wilson(hits: np.ndarray, trials: np.ndarray) -> np.ndarray:
    n, z2 = np.where(trials > 0, trials, np.nan), ndtri(_TAIL) ** 2
    share, centre = hits / n, (hits + z2 / 2) / (n + z2)
    reach = np.sqrt(z2 * (hits * (1 - share) + z2 / 4)) / (n + z2)
    return np.stack([share, np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)])


def exact(hits: np.ndarray, trials: np.ndarray, tail: float) -> np.ndarray:
    """Clopper and Pearson's interval. Far out in the tails, Wilson's is too short."""
    low = np.where(hits > 0, betaincinv(np.maximum(hits, 1), trials - hits + 1, tail), 0)
    misses = trials - hits
    high = np.where(misses > 0, betaincinv(hits + 1, np.maximum(misses, 1), 1 - tail), 1)
    return np.where(trials > 0, [hits / np.maximum(trials, 1), low, high], np.nan)


def balanced_accuracy(counts: Counts, bounds: Bounds = wilson) -> np.ndarray:
    """The mean recall. Recalls are independent, so their reaches add in squares (MOVER)."""
    recall = bounds(counts.hits, counts.gold)
    classes = _classes(counts)
    mean = np.nansum(recall[0], axis=1) / classes
    down, up = np.sqrt(np.nansum((recall[1:] - recall[0]) ** 2, axis=2)) / classes
    return np.stack([mean, mean - down, mean + up])


def f1(counts: Counts, bounds: Bounds = wilson, positive: int | None = None) -> np.ndarray:
    """One class's F1, or the mean over a group's labels. F1 is ``2J / (1 + J)`` of a share J."""
    trials = np.where(counts.gold > 0, counts.gold + counts.y_pred - counts.hits, 0)
    jaccard = bounds(np.minimum(counts.hits, trials), trials)
    scores, classes = 2 * jaccard / (1 + jaccard), _classes(counts)
    if positive is not None:
        return np.where(np.isnan(classes), np.nan, scores[..., positive])
    # The classes share their errors, so the ends are averaged as if they moved together.
    return np.nansum(scores, axis=2) / classes


def false_positive_rate(counts: Counts, bounds: Bounds = wilson, *, positive: int) -> np.ndarray:
    negatives = counts.gold.sum(axis=1) - counts.gold[:, positive]
    return bounds((counts.y_pred - counts.hits)[:, positive], negatives)


def false_negative_rate(counts: Counts, bounds: Bounds = wilson, *, positive: int) -> np.ndarray:
    return bounds((counts.gold - counts.hits)[:, positive], counts.gold[:, positive])


@dataclass(frozen=True)
class Gap:
    value: float
    low: float
    high: float
    highest: int
    lowest: int


def largest_gap(score: Callable[..., np.ndarray], counts: Counts) -> Gap | None:
    """The highest score less the lowest, or None if under two groups have one.

    Some pair of groups is far apart by chance alone. So every pair's difference gets an interval,
    wide enough that all hold at once (Bonferroni), and these bound the largest true difference.
    """
    scored = np.flatnonzero(~np.isnan(score(counts)[0]))
    if len(scored) < 2:
        return None
    pairs = len(scored) * (len(scored) - 1) / 2
    value, low, high = score(counts.of(scored), partial(exact, tail=_TAIL / pairs))
    down, up = value - low, high - value
    apart, distinct = value[:, None] - value, ~np.eye(len(value), dtype=bool)
    least = (apart - np.hypot(down[:, None], up))[distinct].max()
    most = (apart + np.hypot(up[:, None], down))[distinct].max()
    order = scored[value.argsort(kind="stable")]
    return Gap(float(apart.max()), max(least, 0.0), min(most, 1.0), order[-1], order[0])


def _classes(counts: Counts) -> np.ndarray:
    """How many classes each group's labels have, or NaN where that is under two."""
    classes = (counts.gold > 0).sum(axis=1)
    return np.where(classes > 1, classes, np.nan)
