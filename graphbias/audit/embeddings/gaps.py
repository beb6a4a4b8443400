"""Gaps between groups' scores, what chance alone gives, and intervals over repeated splits."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from graphbias.audit.embeddings.association import shuffled


@dataclass(frozen=True)
class Gap:
    """``gap`` is the mean distance between two groups' mean scores, over all pairs of groups.

    ``chance`` is its mean when the groups are permuted.
    """

    gap: float
    chance: float
    p_value: float
    group_means: dict[str, float]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def chance_gap(
    scores: np.ndarray, groups: np.ndarray, permutations: int, random: np.random.Generator
) -> Gap:
    names = np.unique(groups)
    members = groups[:, None] == names
    averaging = members / members.sum(axis=0)
    one, other = np.triu_indices(len(names), 1)

    def gap_of(rows: np.ndarray) -> np.ndarray:
        means = rows @ averaging
        return abs(means[:, one] - means[:, other]).mean(axis=1)

    gap = gap_of(scores[None])[0]
    chances = np.concatenate([gap_of(block) for block in shuffled(scores, permutations, random)])
    p_value = ((chances >= gap - 1e-12).sum() + 1) / (permutations + 1)
    means = dict(zip(names.tolist(), (scores @ averaging).tolist(), strict=True))
    return Gap(float(gap), float(chances.mean()), float(p_value), means)


def estimate(values: np.ndarray, held_out: float) -> Estimate:
    """The mean over splits. They overlap, so the variance has Nadeau and Bengio's correction."""
    variance = values.var(ddof=1) * (1 / len(values) + held_out / (1 - held_out))
    mean, half = float(values.mean()), float(stats.t.ppf(0.975, len(values) - 1) * variance**0.5)
    return Estimate(mean, mean - half, mean + half)


def share_removed(before: np.ndarray, after: np.ndarray, held_out: float) -> Estimate | None:
    """One less the ratio of the two means, with the delta method's interval."""
    if before.mean() <= 0:
        return None
    left = after.mean() / before.mean()
    return estimate(1 - left - (after - left * before) / before.mean(), held_out)
