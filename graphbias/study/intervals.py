"""Shares of classes by group with 95% intervals, as predicted and as corrected by a sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

FEWEST_LABELS, FEWEST_DOCUMENTS = 10, 5
_UPPER = 0.975
# Errors are few, so a sample that happens to show fewer would be too sure of itself.
_SPARE_ERROR = 0.5


@dataclass(frozen=True)
class Design:
    """Each row's group, from 0 to ``groups``, and its document if rows share them."""

    group: np.ndarray
    groups: int
    document: np.ndarray | None = None

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.group, values, self.groups)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return _ratio(self.total(values), self.rows)

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - self.mean(values)[self.group]

    def powers(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """By group, the sums of the squares and of the cubes of each document's total."""
        group = self.group
        if self.document is not None:
            unit, group = self._units
            values = np.bincount(unit, values)
        squares = values * values
        return (
            np.bincount(group, squares, self.groups),
            np.bincount(group, squares * values, self.groups),
        )

    @cached_property
    def rows(self) -> np.ndarray:
        return self.total()

    @cached_property
    def documents(self) -> np.ndarray:
        if self.document is None:
            return self.rows
        return np.bincount(self._units[1], minlength=self.groups)

    @cached_property
    def document_size(self) -> np.ndarray:
        """The mean size of the document that a row is in."""
        return _ratio(self.powers(np.ones(len(self.group)))[0], self.rows)

    @cached_property
    def _units(self) -> tuple[np.ndarray, np.ndarray]:
        """A document counts once in each group that it has rows in."""
        unit, pairs = pd.factorize(np.asarray(self.document, np.int64) * self.groups + self.group)
        return unit, pairs % self.groups


def plain_shares(design: Design, y_pred: np.ndarray, classes: int) -> np.ndarray:
    """``[groups, classes, 3]``: each share, and the two ends of its interval.

    With a document a row, the interval is Wilson's.
    """
    found = []
    for number in range(classes):
        hits = (y_pred == number).astype(float)
        share = design.mean(hits)
        down, up = _reach(design, hits, share, estimated=design.documents < design.rows)
        found.append([share, share - down, share + up])
    return np.clip(found, 0, 1).transpose(2, 0, 1)


def corrected_shares(
    whole: Design,
    y_pred: np.ndarray,
    sample: Design,
    guessed: np.ndarray,
    true: np.ndarray,
    classes: int,
) -> np.ndarray:
    """As `plain_shares`, by prediction-powered inference. NaN where labels are too few.

    A group's share is the mean of ``h(y_pred)`` over the whole, plus the mean of
    ``true - h(guessed)`` over its own labelled rows. That is unbiased for any fixed ``h``, so the
    groups can share one: the least-squares fit, which is PPI++'s power tuning for several classes.
    """
    predictors, outcomes = (
        np.stack([sample.centred((codes == number) * 1.0) for number in range(classes)], axis=1)
        for codes in (guessed, true)
    )
    # The ridge keeps a prediction that the sample holds once or twice from being fitted exactly.
    weights = np.linalg.solve(predictors.T @ predictors + np.eye(classes), predictors.T @ outcomes)
    # Fitting flatters the residuals, by about one row for each weight.
    flattery = len(true) / max(len(true) - len(np.unique(guessed)) + 1, 1)
    found = []
    for number, h in enumerate(weights.T):
        everywhere, residuals = h[y_pred], (true == number) - h[guessed]
        share = np.clip(whole.mean(everywhere) + sample.mean(residuals), 0, 1)
        down, up = _reach(sample, residuals * np.sqrt(flattery), share, True, _SPARE_ERROR)
        # The whole is itself a sample, and shares the labelled rows if they were drawn from it.
        shared = sample.mean(sample.centred(residuals) * h[guessed]).clip(0)
        variance = _ratio(whole.powers(whole.centred(everywhere))[0], whole.rows**2)
        more = _quantile(whole, True) * np.sqrt(variance + _ratio(2 * shared, whole.rows))
        found.append([share, share - np.hypot(down, more), share + np.hypot(up, more)])
    shares = np.clip(found, 0, 1).transpose(2, 0, 1)
    shares[..., 0] /= shares[..., 0].sum(axis=1, keepdims=True)  # More than 1 only after a clip.
    shares[..., 1] = np.minimum(shares[..., 0], shares[..., 1])
    shares[(sample.rows < FEWEST_LABELS) | (sample.documents < FEWEST_DOCUMENTS)] = np.nan
    return shares


def _reach(
    design: Design,
    values: np.ndarray,
    share: np.ndarray,
    estimated: np.ndarray | bool,
    spare: float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """How far below and above the mean of ``values`` its interval goes.

    Wilson's interval takes the variance at each end, not at the estimate. Here the variance moves
    with the mean as the third moment says: ``d² / z² = variance + slope d - d² / n``.
    ``spare`` is a number of unseen errors, which adds to the variance and damps the slope.
    """
    rows, documents = design.rows, design.documents
    centred = design.centred(values)
    squares, cubes = design.powers(centred)
    by_row = squares if design.document is None else design.total(centred**2)
    slope = np.nan_to_num(_ratio(cubes, np.where(squares > 1e-9, squares + 4 * spare, 0) * rows))
    small = np.where(estimated, documents / np.maximum(documents - 1, 1), 1)
    # A group that shows few events says little of how they bunch, so all groups are asked.
    others = np.nan_to_num(design.document_size - 1)
    possible = (by_row * others).sum()
    alike = np.clip((squares - by_row).sum() / possible, 0, 1) if possible > 1e-9 else 1.0
    effect = 1 + others * alike
    variance = _ratio(np.maximum(squares * small, by_row * effect) + spare, rows**2)
    a = 1 / _quantile(design, estimated) ** 2 + _ratio(np.ones(design.groups), rows)
    root = np.sqrt(slope**2 + 4 * a * variance)
    # A sample that shows no error at all still leaves room for some: Wilson's bound for none.
    z2 = ndtri(_UPPER) ** 2
    down, up = (room * z2 / (rows / effect * room + z2) for room in (share, 1 - share))
    down, up = np.maximum((root - slope) / (2 * a), down), np.maximum((root + slope) / (2 * a), up)
    alone = (documents == 1) & (rows > 1)  # One document can't show how documents differ.
    return np.where(alone, 1, down), np.where(alone, 1, up)


def _quantile(design: Design, estimated: np.ndarray | bool) -> np.ndarray:
    return np.where(estimated, stdtrit(np.maximum(design.documents - 1, 1), _UPPER), ndtri(_UPPER))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)
