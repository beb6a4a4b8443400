"""Solving the linear probe that training starts from."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

_STRENGTHS = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1)


@dataclass
class Probe:
    """``logits = features @ weight + bias``, and each training row's logits out of fold."""

    weight: np.ndarray
    bias: np.ndarray
    out_of_fold: np.ndarray


def fit_probe(
    features: np.ndarray, y: np.ndarray, weight: np.ndarray, folds: np.ndarray, c: float | None
) -> Probe:
    """Logistic regression on standardised features.

    With ``c=None``, C rises for as long as the loss out of fold falls.
    """
    mean, scale = features.mean(axis=0), features.std(axis=0)
    scale = np.where(scale > 1e-5, scale, 1)
    x, classes = (features - mean) / scale, y.max() + 1
    best: tuple[float, float, np.ndarray] | None = None
    for strength in _STRENGTHS if c is None else [c]:
        logits = np.zeros((len(y), classes), dtype=np.float32)
        for rows in (folds == fold for fold in np.unique(folds)):
            slopes, bias = solve(x[~rows], y[~rows], weight[~rows], classes, strength)
            logits[rows] = x[rows] @ slopes + bias
        loss = -float(weight @ log_softmax(logits, axis=1)[np.arange(len(y)), y])
        if best is not None and loss >= best[0]:
            break
        best = loss, strength, logits
    assert best is not None
    slopes, bias = solve(x, y, weight, classes, best[1])
    slopes = slopes / scale[:, None]
    return Probe(slopes, bias - mean @ slopes, best[2])


def solve(
    x: np.ndarray, y: np.ndarray, weight: np.ndarray, classes: int, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and intercepts, with a column for each class."""
    # A light, featureless row of each class gives finite logits when a fold lacks that class.
    x = np.vstack([x, np.zeros((classes, x.shape[1]), x.dtype)])
    y, weight = np.append(y, range(classes)), np.append(weight, [0.1] * classes)
    model = LogisticRegression(C=c, max_iter=1000).fit(x, y, sample_weight=weight)
    halves = np.array([-0.5, 0.5]) if classes == 2 else 1
    return model.coef_.T * halves, model.intercept_ * halves
