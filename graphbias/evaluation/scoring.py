"""Every score of a table of predictions, from counts that add up over rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from graphbias.data.values import as_text
from graphbias.evaluation.metrics import LabelSpace, cells, f1_score, margin_scores

_CUES = ["cues_hit", "cues_gold", "cues_marked"]


@dataclass(frozen=True)
class Tally:
    """``counts`` is ``[rows, k]``. ``score`` turns any sums of them, ``[..., k]``, into metrics."""

    counts: np.ndarray
    score: Callable[[np.ndarray], dict[str, np.ndarray]]

    def scores(self) -> dict[str, float]:
        totals = self.counts.sum(axis=0, dtype=float)
        return {name: float(value) for name, value in self.score(totals).items()}


def score_predictions(predictions: pd.DataFrame, label_space: LabelSpace) -> dict[str, float]:
    """The scores of ``prediction`` against ``label``, from 0 to 1 (MCC from -1).

    Where the columns are there, also ``type_f1_<code>`` for each gold type and ``cue_f1``, over
    the rows whose type or cues are known.
    """
    found = tallies(predictions, label_space)
    return {name: value for tally in found for name, value in tally.scores().items()}


def tallies(predictions: pd.DataFrame, label_space: LabelSpace) -> list[Tally]:
    """One for the labels, then one for each bias type and one for the cue words."""
    found = [_labels(predictions, label_space)]
    if {"type", "predicted_type"} <= set(predictions):
        found += _types(predictions, label_space)
    if set(_CUES) <= set(predictions):
        counts = predictions[_CUES].apply(pd.to_numeric).to_numpy(float, na_value=np.nan)
        known = ~np.isnan(counts).any(axis=1, keepdims=True)
        if known.any():
            found.append(Tally(np.where(known, counts, 0), partial(_f1, "cue_f1")))
    return found


def _labels(predictions: pd.DataFrame, label_space: LabelSpace) -> Tally:
    size = len(label_space.classes)
    gold, y_pred = np.divmod(
        cells(predictions["label"], predictions["prediction"], label_space), size + 1
    )
    is_gold, is_predicted = gold[:, None] == np.arange(size), y_pred[:, None] == np.arange(size + 1)

    def score(totals: np.ndarray) -> dict[str, np.ndarray]:
        hits, labelled, across = np.split(totals, [size, 2 * size], axis=-1)
        return margin_scores(hits, labelled, across, label_space)

    return Tally(np.hstack([is_gold & is_predicted[:, :-1], is_gold, is_predicted]), score)


def _types(predictions: pd.DataFrame, label_space: LabelSpace) -> list[Tally]:
    labels, types, predicted = (
        np.array(as_text(predictions[name]), dtype=object)
        for name in ("label", "type", "predicted_type")
    )
    known = (types != "") | (labels != label_space.positive)
    codes = {spelled: set(spelled.split("+")) - {""} for spelled in set(types)}
    found = []
    for code in sorted(set().union(*codes.values())):
        gold = np.isin(types, [spelled for spelled, held in codes.items() if code in held])
        y_pred = (predicted == code) & known
        counts = np.column_stack([gold & y_pred, gold, y_pred])
        found.append(Tally(counts, partial(_f1, f"type_f1_{code}")))
    return found


def _f1(name: str, totals: np.ndarray) -> dict[str, np.ndarray]:
    return {name: f1_score(*np.moveaxis(totals, -1, 0))}
