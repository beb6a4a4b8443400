"""The bootstrap over seeds and groups of rows."""

import zlib
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import pdtr

RESAMPLES = 2000
_GROUPS_A_STEP = 128
# Quantiles of Poisson(1). Looking them up is several times as fast as numpy's sampler.
_TIMES = np.searchsorted(pdtr(np.arange(12), 1), (np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)


class Resampler:
    """One fixed set of resamples, which all that is to be averaged or paired must share.

    Each resample takes each group a Poisson(1) number of times: the ordinary bootstrap, with the
    sample's size left free. So a group's draws can be made when it is first seen, and serve
    every split and variant in which it turns up later. They take a byte for each resample.
    """

    def __init__(self, resamples: int = RESAMPLES, seed: int = 0) -> None:
        self.resamples, self._seed = resamples, seed
        self._random = np.random.default_rng(seed)
        self._groups = pd.Index([], dtype=object)
        self._times = np.empty((0, resamples), np.uint8)

    def totals(self, groups: pd.Series, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each resample's sum of ``counts``, ``[rows, k]``, and whether it holds any row."""
        members, names = pd.factorize(np.asarray(groups, dtype=object), sort=True)
        places, rows = self._places(names), len(members)
        belongs = csr_array((np.ones(rows, np.float32), (members, np.arange(rows))))
        by_group = belongs @ np.column_stack([counts, np.ones(rows)]).astype(np.float32)
        totals = np.zeros((by_group.shape[1], self.resamples))
        # In steps, so that the draws are never all held as floats.
        for start in range(0, len(places), _GROUPS_A_STEP):
            step = slice(start, start + _GROUPS_A_STEP)
            totals += by_group[step].T @ self._times[places[step]].astype(np.float32)
        return totals[:-1].T, totals[-1] > 0

    def seed_shares(self, seeds: Sequence[int]) -> np.ndarray:
        """Each seed's share of each resample, ``[seeds, resamples]``. Equal lists draw alike.

        One seed fewer is drawn than there are. Drawing them all would understate the variance
        of their mean, by a third with three seeds.
        """
        random = np.random.default_rng([self._seed, zlib.crc32(repr(list(seeds)).encode())])
        drawn, chances = max(len(seeds) - 1, 1), np.full(len(seeds), 1 / len(seeds))
        return random.multinomial(drawn, chances, self.resamples).T / drawn

    def _places(self, names: np.ndarray) -> np.ndarray:
        places = self._groups.get_indexer(names)
        if (new := names[places < 0]).size:
            places[places < 0] = len(self._groups) + np.arange(len(new))
            self._groups = self._groups.append(pd.Index(new, dtype=object))
            quantiles = self._random.integers(2**16, size=(len(new), self.resamples), dtype="u2")
            self._times = np.concatenate([self._times, _TIMES[quantiles]])
        return places


def interval(draws: np.ndarray) -> tuple[float, float]:
    """The middle 95% of the draws. Those of a resample with no rows are NaN, and left out."""
    low, high = np.nanpercentile(draws, [2.5, 97.5])
    return float(low), float(high)


def p_value(differences: np.ndarray) -> float:
    """Two-sided: twice the share of draws on the rarer side of zero, and never 0."""
    # Rounding keeps a tie a tie, whatever the order in which its two sides were summed.
    differences = differences[~np.isnan(differences)].round(12)
    rarer = min((differences <= 0).sum(), (differences >= 0).sum())
    return min(1.0, float(2 * (rarer + 1) / (len(differences) + 1)))
