"""Probabilities and a decision threshold, from the development split."""

import numpy as np
from scipy.special import expit

UNCALIBRATED = {"slope": 1.0, "shift": 0.0, "threshold": 0.5}
_FEWEST = 10


def calibrate(scores: np.ndarray, gold: np.ndarray) -> dict[str, float]:
    """Platt's ``slope`` and ``shift`` for these logits, and the ``threshold`` for the best F1.

    For calibrated probabilities that threshold is half of the best F1 (Lipton et al., 2014),
    which varies far less between splits than the place of the peak. With under ten examples of
    either class, the logits stay as they are.
    """
    from sklearn.linear_model import LogisticRegression

    if min(gold.sum(), len(gold) - gold.sum()) < _FEWEST:
        return dict(UNCALIBRATED)
    model = LogisticRegression().fit(scores[:, None], gold)
    if model.coef_.item() <= 0:
        return dict(UNCALIBRATED)
    hits = gold[np.argsort(-scores)].cumsum()
    best = (2 * hits / (np.arange(1, len(gold) + 1) + gold.sum())).max()
    return {"slope": model.coef_.item(), "shift": model.intercept_.item(), "threshold": best / 2}


def calibrated(scores: np.ndarray, calibration: dict[str, float]) -> np.ndarray:
    return expit(calibration["slope"] * scores.astype(np.float64) + calibration["shift"])
