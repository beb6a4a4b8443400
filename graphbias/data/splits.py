"""Seeded splits that keep each group on one side, and the labels in proportion."""

import numpy as np


def deal_folds(groups: np.ndarray, labels: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold number for each row. ``groups`` is what ``split_groups`` gives."""
    return _ranks(groups, labels, seed)[0] % folds


def hold_out(groups: np.ndarray, labels: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Which rows are held out: about ``share`` of the groups, and never a label's only one."""
    rank, opens = _ranks(groups, labels, seed)
    return (np.floor((rank + 1) * share) > np.floor(rank * share)) & ~opens


def _ranks(groups: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group's place in a shuffle that is sorted by label, and whether it is the first.

    A group with several labels counts under its rarest.
    """
    _, group = np.unique(groups, return_inverse=True)
    _, label, counts = np.unique(labels, return_inverse=True, return_counts=True)
    stratum = np.full(group.max() + 1, len(counts))
    np.minimum.at(stratum, group, counts.argsort(kind="stable").argsort()[label])
    order = np.lexsort((np.random.default_rng(seed).random(len(stratum)), stratum))
    rank = order.argsort()
    opens = np.diff(stratum[order], prepend=-1) > 0
    return rank[group], opens[rank[group]]
