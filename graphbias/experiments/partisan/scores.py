"""One test set's scores, with differences that are paired over its rows and the seeds."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from graphbias.audit import fairness_rates as rates
from graphbias.audit.fairness import audit_fairness
from graphbias.evaluation.bootstrap import Resampler, interval, p_value
from graphbias.evaluation.significance import holm
from graphbias.experiments.partisan.classifiers import ensembles
from graphbias.experiments.partisan.recipe import ORIGINAL, PARTISANS, SEEDS
from graphs.support import progress

_SCORES: dict[str, Any] = {
    "balanced_accuracy": rates.balanced_accuracy,
    "f1": partial(rates.f1, positive=1),
    "false_positive_rate": partial(rates.false_positive_rate, positive=1),
    "false_negative_rate": partial(rates.false_negative_rate, positive=1),
}
Draws = dict[str, np.ndarray]
"""By metric: the mean over seeds, and then its value in each resample."""


def with_ensembles(y_proba: dict[str, np.ndarray], members: Sequence[str]) -> dict[str, np.ndarray]:
    return y_proba | {
        name: parts.mean(axis=0) for name, parts in ensembles(y_proba, members).items()
    }


def prediction_table(
    rows: pd.DataFrame, chances: np.ndarray, classes: Sequence[str]
) -> pd.DataFrame:
    columns = {"prediction": np.array(classes)[1 * (chances > 0.5)], f"p_{classes[1]}": chances}
    return rows[["id", "group", "label"]].assign(**columns)


def score_test_set(
    rows: pd.DataFrame,
    y_proba: dict[str, np.ndarray],
    members: Sequence[str],
    classes: Sequence[str],
) -> dict[str, Any]:
    """``y_proba`` has probabilities by model, ``[seeds, rows]``. The original is member 0."""
    systems, resampler = with_ensembles(y_proba, members), Resampler()
    gold = (rows["label"] == classes[1]).to_numpy()

    def draws(name: str, some: Any = slice(None)) -> Draws:
        return _draws(resampler, rows["cluster"][some], gold[some], systems[name][:, some] > 0.5)

    overall = {name: draws(name) for name in systems}
    sides = list(combinations(members[1:], 2))
    pairs = [(name, ORIGINAL) for name in y_proba if name != ORIGINAL] + sides
    pairs += [(PARTISANS, other) for other in (*members, SEEDS)]
    by_group, named = [], rows["group"].str.split("; ")
    for group in sorted(set(named.explode()) - {""}):
        some = np.array([group in names for names in named])
        own = {name: draws(name, some) for name in members}
        by_group += [
            {"group": group} | _difference(own, *pair) for pair in sides or [(members[1], ORIGINAL)]
        ]
    with progress.listening(progress.Listener()):  # Each audit would name its columns.
        fairness = {
            name: audit_fairness(prediction_table(rows, p[0], classes), positive=classes[1]).results
            for name, p in systems.items()
        }
    return {
        "scores": {
            name: {metric: _estimate(values) for metric, values in some.items()}
            for name, some in overall.items()
        },
        "differences": _corrected([_difference(overall, *pair) for pair in pairs]),
        "differences_by_group": _corrected(by_group),
        "disagreement": {
            name: float(np.mean([(a > 0.5) != (b > 0.5) for a, b in combinations(parts, 2)]))
            for name, parts in ensembles(y_proba, members).items()
        },
        "fairness": fairness,
    }


def _draws(resampler: Resampler, cluster: pd.Series, gold: np.ndarray, y_pred: np.ndarray) -> Draws:
    seeds = len(y_pred)
    cells = np.eye(4)[(2 * gold + y_pred).T].reshape(len(gold), -1)
    matrices = np.vstack([cells.sum(axis=0), resampler.totals(cluster, cells)[0]]).reshape(-1, 2, 2)
    counts = rates.Counts(matrices.diagonal(0, 1, 2), matrices.sum(axis=2), matrices.sum(axis=1))
    shares = np.vstack([np.full(seeds, 1 / seeds), resampler.seed_shares(range(seeds)).T])
    return {
        metric: (score(counts)[0].reshape(-1, seeds) * shares).sum(axis=1)
        for metric, score in _SCORES.items()
    }


def _estimate(values: np.ndarray) -> dict[str, float] | None:
    if np.isnan(values[0]):
        return None
    low, high = interval(values[1:])
    return {"value": float(values[0]), "low": low, "high": high}


def _difference(draws: dict[str, Draws], first: str, second: str) -> dict[str, Any]:
    found: dict[str, Any] = {"first": first, "second": second}
    for metric in _SCORES:
        values = draws[first][metric] - draws[second][metric]
        estimate = _estimate(values)
        found[metric] = estimate and estimate | {"p": p_value(values[1:])}
    return found


def _corrected(differences: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add Holm's p-value, over each metric's comparisons."""
    for metric in _SCORES:
        found = [one[metric] for one in differences if one[metric]]
        for estimate, p in zip(found, holm([one["p"] for one in found]), strict=True):
            estimate["p_holm"] = p
    return differences
