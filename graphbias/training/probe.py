"""Solving the linear probe that training starts from."""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import sklearn
from safetensors import numpy as safetensors
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from graphs.support.cache import Cache
from graphs.support.source import package_digest

_STRENGTHS = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 1e-1)
_INTERCEPT = 20.0


@dataclass
class Probe:
    """``logits = features @ weight + bias``, and each training row's logits out of fold."""

    weight: np.ndarray
    bias: np.ndarray
    out_of_fold: np.ndarray


def fit_probe(
    features: np.ndarray,
    y: np.ndarray,
    weight: np.ndarray,
    folds: np.ndarray,
    c: float | None,
    base: np.ndarray | None = None,
) -> Probe:
    """Logistic regression on standardised features.

    With ``c=None``, C rises for as long as the loss out of fold falls. With ``base``, the
    logits of an earlier model, it fits a correction to add to those, and leaves the scale alone.
    """
    mean, scale = features.mean(axis=0), features.std(axis=0)
    scale = np.where((scale > 1e-5) & (base is None), scale, 1)
    x = (features - mean) / scale
    start = np.zeros((len(y), y.max() + 1)) if base is None else base

    def fit(rows: np.ndarray, c: float) -> tuple[np.ndarray, np.ndarray]:
        if base is None:
            return solve(x[rows], y[rows], weight[rows], start.shape[1], c)
        return solve_correction(x[rows], y[rows], weight[rows], base[rows], c)

    best: tuple[float, float, np.ndarray] | None = None
    for strength in _STRENGTHS if c is None else [c]:
        logits = np.zeros(start.shape, dtype=np.float32)
        for rows in (folds == fold for fold in np.unique(folds)):
            slopes, bias = fit(~rows, strength)
            logits[rows] = x[rows] @ slopes + bias
        loss = -float(weight @ log_softmax(start + logits, axis=1)[np.arange(len(y)), y])
        if best is not None and loss >= best[0]:
            break
        best = loss, strength, logits
    assert best is not None
    slopes, bias = fit(np.full(len(y), True), best[1])
    slopes = slopes / scale[:, None]
    return Probe(slopes, bias - mean @ slopes, best[2])


def solve(
    x: np.ndarray, y: np.ndarray, weight: np.ndarray, classes: int, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and intercepts, with a column for each class.

    A run's variants share their probes, which take about as long as the rest, so they are cached.
    """
    cache = Cache("probe", package_digest(__package__), sklearn.__version__, classes, c, x.shape)
    key = sha256(b"".join(np.ascontiguousarray(part).data for part in (x, y, weight))).hexdigest()
    if stored := cache.get_many([key]).get(key):
        arrays = safetensors.load(stored)
        return arrays["slopes"], arrays["bias"]
    # A light, featureless row of each class gives finite logits when a fold lacks that class.
    x = np.vstack([x, np.zeros((classes, x.shape[1]), x.dtype)])
    y, weight = np.append(y, range(classes)), np.append(weight, [0.1] * classes)
    model = LogisticRegression(C=c, max_iter=1000).fit(x, y, sample_weight=weight)
    halves = np.array([-0.5, 0.5]) if classes == 2 else 1
    slopes, bias = np.ascontiguousarray(model.coef_.T * halves), model.intercept_ * halves
    cache.put_many({key: safetensors.save({"slopes": slopes, "bias": bias})})
    return slopes, bias


def solve_correction(
    x: np.ndarray, y: np.ndarray, weight: np.ndarray, base: np.ndarray, c: float
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and intercepts to add to the logits ``base``. scikit-learn has no such offset.

    The intercepts are penalised too, like a few hundred features, so a few labels move them little.
    """
    x = np.column_stack([x, np.full(len(x), _INTERCEPT)]) * c**0.5
    gold = np.eye(base.shape[1])[y]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(base + x @ flat.reshape(x.shape[1], -1), axis=1)
        gradient = x.T @ (weight[:, None] * (np.exp(log_p) - gold))
        return flat @ flat / 2 - weight @ (gold * log_p).sum(axis=1), flat + gradient.ravel()

    zero = np.zeros(x.shape[1] * base.shape[1])
    found = minimize(loss, zero, jac=True, method="L-BFGS-B").x.reshape(x.shape[1], -1)
    return found[:-1] * c**0.5, found[-1] * c**0.5 * _INTERCEPT
