"""Seeded splits that keep each group on one side, and the labels in proportion."""

from collections import Counter
from typing import Any

import numpy as np

# A share of the groups will do while its rows are within this part of the number asked for.
_TOLERANCE = 0.1
_ATTEMPTS = 100


def deal_folds(groups: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold number for each row. ``groups`` is what ``split_groups`` gives."""
    return _ranks(groups, labels, seed)[0] % folds


def hold_out(groups: np.ndarray, labels: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Which rows are held out: whole groups, with about ``share`` of the rows.

    Every label keeps a row on the other side. No row is held out only where that forbids it, or
    where the share is less than half a row.
    """
    rank, opens = _ranks(groups, labels, seed)
    held = (np.floor((rank + 1) * share) > np.floor(rank * share)) & ~opens
    wanted = share * len(groups)
    near = held.any() and abs(held.sum() - wanted) <= max(1, _TOLERANCE * wanted)
    if wanted < 0.5 or (near and set(labels[~held]) == set(labels)):
        return held & (wanted >= 0.5)
    return _nearest_share(groups, labels, wanted, seed)


def _nearest_share(groups: np.ndarray, labels: np.ndarray, wanted: float, seed: int) -> np.ndarray:
    """For few or uneven groups: the best of several greedy fills, each in another order."""
    group = np.unique(groups, return_inverse=True)[1]
    contents: list[Counter[Any]] = [Counter() for _ in range(group.max() + 1)]
    for number, label in zip(group.tolist(), labels.tolist(), strict=True):
        contents[number][label] += 1
    sizes, totals = np.bincount(group), Counter(labels.tolist())
    stratum, random = _strata(group, labels), np.random.default_rng(seed)
    free = [number for number, own in enumerate(contents) if _can_spare(totals, own)]
    best = sorted(free, key=sizes.__getitem__)[:1]
    for attempt in range(_ATTEMPTS):
        taken, left, missing = [], totals.copy(), wanted
        for number in _interleaved(stratum, random).tolist():
            if sizes[number] < 2 * missing and _can_spare(left, contents[number]):
                taken.append(number)
                left.subtract(contents[number])
                missing -= sizes[number]
        gap = abs(sizes[best].sum() - wanted)
        if taken and (abs(missing) < gap or (abs(missing) == gap and not attempt)):
            best, gap = taken, abs(missing)
        if gap <= max(0.5, wanted / 100):
            break
    return np.isin(group, best)


def _can_spare(left: Counter[Any], group: Counter[Any]) -> bool:
    return all(left[label] > rows for label, rows in group.items())


def _interleaved(stratum: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A shuffle of the groups, any beginning of which has the strata in proportion."""
    order = np.lexsort((random.random(len(stratum)), stratum))
    ordered = stratum[order]
    place = np.arange(len(order)) - ordered.searchsorted(ordered) + random.random(len(order))
    return order[(place / np.bincount(stratum)[ordered]).argsort()]


def _strata(group: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each group's label, numbered from the rarest. One with several counts under its rarest."""
    _, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
    stratum = np.full(group.max() + 1, len(counts))
    np.minimum.at(stratum, group, counts.argsort(kind="stable").argsort()[label])
    return stratum


def _ranks(groups: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group's place in a shuffle that is sorted by label, and whether it is first."""
    _, group = np.unique(groups, return_inverse=True)
    stratum = _strata(group, labels)
    order = np.lexsort((np.random.default_rng(seed).random(len(stratum)), stratum))
    rank = order.argsort()
    opens = np.diff(stratum[order], prepend=-1) > 0
    return rank[group], opens[rank[group]]
