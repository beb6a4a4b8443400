"""Scores from confusion matrices, so that a thousand resamples cost one array operation."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphbias.data.values import as_text
from graphs.support.labels import find_poles, matching_labels

NO_LABEL = ""
"""What a row with no text is predicted as. It counts as a miss."""


@dataclass(frozen=True)
class LabelSpace:
    """The classes, and what is known of their meaning.

    Attributes:
        poles: the favor and against labels, if there are such.
        positive: the label that means biased, in a bias task.
    """

    classes: tuple[str, ...]
    poles: tuple[str, str] | None = None
    positive: str | None = None

    @classmethod
    def of(
        cls,
        labels: Sequence[object],
        favor: Hashable | None = None,
        against: Hashable | None = None,
        positive: Hashable | None = None,
    ) -> "LabelSpace":
        """Unless they are named, the poles are the labels spelled favor (or favour) and against."""
        classes = tuple(sorted(set(as_text(pd.Series(list(labels), dtype=object))) - {NO_LABEL}))
        pro, con = find_poles(classes, favor, against)
        poles = (str(pro[0]), str(con[0])) if pro and con else None
        found = [] if positive is None else matching_labels(positive, classes)
        return cls(classes, poles, str(found[0]) if found else None)

    @property
    def headline(self) -> str:
        return "biased_f1" if self.positive else "f_avg" if self.poles else "macro_f1"


def cells(gold: pd.Series, predicted: pd.Series, label_space: LabelSpace) -> np.ndarray:
    """Each row's place in a flattened confusion matrix, whose last column is for no label."""
    names = pd.Index(label_space.classes)
    columns = names.get_indexer(as_text(predicted)) % (len(names) + 1)
    return names.get_indexer(as_text(gold)) * (len(names) + 1) + columns


def confusion(gold: pd.Series, predicted: pd.Series, label_space: LabelSpace) -> np.ndarray:
    """``[classes, classes + 1]``: gold labels down, predictions across."""
    size = len(label_space.classes)
    return np.bincount(cells(gold, predicted, label_space), minlength=size * (size + 1)).reshape(
        size, -1
    )


def class_scores(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Precision, recall, F1 and support by class, over any leading dimensions."""
    hits, gold, predicted = _counts(matrix)
    return {
        "precision": _ratio(hits, predicted),
        "recall": _ratio(hits, gold),
        "f1": f1_score(hits, gold, predicted),
        "rows": gold,
    }


def matrix_scores(matrix: np.ndarray, label_space: LabelSpace) -> dict[str, np.ndarray]:
    """The ``margin_scores`` of confusion matrices."""
    hits, gold, _ = _counts(matrix)
    return margin_scores(hits, gold, matrix.sum(axis=-2, dtype=float), label_space)


def margin_scores(
    hits: np.ndarray, gold: np.ndarray, across: np.ndarray, label_space: LabelSpace
) -> dict[str, np.ndarray]:
    """Every metric, from 0 to 1 (MCC from -1), over any leading dimensions.

    It takes a confusion matrix's diagonal, row sums and column sums, which stay small with
    hundreds of classes.

    ``macro_f1`` averages over the classes that occur as a label or a prediction. ``f_avg`` is
    SemEval's official score: the mean F1 of favor and against, with all rows kept. ``f_m``
    averages that with the micro F1 of the same two classes.
    """
    predicted = across[..., :-1]
    f1, rows = f1_score(hits, gold, predicted), gold.sum(axis=-1)
    scores = {}
    if label_space.poles:
        poles = [label_space.classes.index(name) for name in label_space.poles]
        micro = f1_score(*(count[..., poles].sum(axis=-1) for count in (hits, gold, predicted)))
        scores["f_avg"] = f1[..., poles].mean(axis=-1)
        scores["f_m"] = (scores["f_avg"] + micro) / 2
    if label_space.positive:
        scores["biased_f1"] = f1[..., label_space.classes.index(label_space.positive)]
    scores["macro_f1"] = _ratio(f1.sum(axis=-1), (gold + predicted > 0).sum(axis=-1))
    scores["accuracy"] = _ratio(hits.sum(axis=-1), rows)
    spread = (rows**2 - (across**2).sum(axis=-1)) * (rows**2 - (gold**2).sum(axis=-1))
    scores["mcc"] = _ratio(
        hits.sum(axis=-1) * rows - (gold * predicted).sum(axis=-1), np.sqrt(spread)
    )
    return scores | {f"f1_{name}": f1[..., place] for place, name in enumerate(label_space.classes)}


def f1_score(hits: np.ndarray, gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """From how often a class was rightly predicted, was the label, and was predicted."""
    return _ratio(2 * hits, gold + predicted)


def _counts(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    matrix = matrix.astype(float)
    return matrix.diagonal(axis1=-2, axis2=-1), matrix.sum(axis=-1), matrix.sum(axis=-2)[..., :-1]


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.where(below > 0, above / np.maximum(below, 1e-12), 0.0)
