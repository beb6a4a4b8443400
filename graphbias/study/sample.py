"""The classes of the predictions, and the labelled rows that can measure their errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graphbias.data.messages import counted, first_few
from graphbias.study.columns import Predictions
from graphs.support.errors import UserError
from graphs.support.labels import label_key

MOST_CLASSES = 100


@dataclass
class Classes:
    """Numbers classes as they are met, whatever their letter case, under one name each."""

    names: list[str] = field(default_factory=list)

    def find(self, name: str) -> int | None:
        keys = list(map(label_key, self.names))
        return keys.index(label_key(name)) if label_key(name) in keys else None

    def number(self, values: pd.Series, column: str) -> np.ndarray:
        """-1 for a blank. Of several spellings, the most common is kept."""
        codes, distinct = pd.factorize(values)
        numbers = np.full(len(distinct), -1)
        for place in np.argsort(-np.bincount(codes), kind="stable"):
            if (name := distinct[place]) and self.find(name) is None:
                self.names.append(name)
            if len(self.names) > MOST_CLASSES:
                raise UserError(
                    f"The column {column!r} has {len(distinct):,} different values, and there can "
                    f"be at most {MOST_CLASSES} classes. Check --prediction-column."
                )
            numbers[place] = self.find(name) if name else -1
        return numbers[codes]


def honest_predictions(table: Predictions, classes: Classes) -> tuple[np.ndarray, np.ndarray]:
    """Each row's prediction, held out where there is one, and whether it is still too good.

    A model gets its own training rows right, which would hide the errors to be corrected.
    """
    y_pred = classes.number(table.roles["prediction"], table.columns["prediction"])
    if "trained_on" not in table.roles:
        return y_pred, np.zeros(len(y_pred), dtype=bool)
    held = classes.number(table.roles["held_out_prediction"], "held_out_prediction")
    trained = table.roles["trained_on"].to_numpy(bool)
    return np.where((held >= 0) & (y_pred >= 0), held, y_pred), trained & (held < 0)


def true_classes(
    sample: Predictions, classes: Classes, mapping: Mapping[str, str | None]
) -> np.ndarray:
    """Each row's label as a class, or -1. One that no row is predicted as must be vouched for."""
    renamed = {label_key(str(old)): new for old, new in mapping.items()}
    # A class of the model may be too rare to be predicted.
    known = {label_key(name) for name in classes.names}
    known |= {label_key(name[2:]) for name in sample.names if name.startswith("p_")}
    codes, distinct = pd.factorize(sample.roles["label"])
    new = {old: renamed.get(label_key(old), old) for old in distinct if old}
    if not new:
        raise UserError(
            f"{sample.source} has no labels in {sample.columns['label']!r}. Label a random sample "
            "of its rows, or name another column with --label-column."
        )
    if dropped := [old for old, name in new.items() if name in (None, "", "drop")]:
        raise UserError(
            f"--labels drops {dropped[0]!r}, but the sample would no longer be a random one "
            f"without those rows.\nKeep them as a class, as in --labels {dropped[0]}=other."
        )
    strange = [old for old, name in new.items() if label_key(str(name)) not in known]
    if len(strange) < len(new):
        strange = [old for old in strange if label_key(old) not in renamed]
    if strange:
        raise UserError(
            f"{sample.source} has labels that are none of the predictions: "
            f"{first_few(sorted(strange), 8)}. The predictions are: "
            f"{first_few(sorted(classes.names), 8)}.\nMap each, as in --labels {strange[0]}=NAME. "
            f"For a class that is never predicted, give {strange[0]}={strange[0]}."
        )
    spelt = pd.Series([str(new.get(old, "")) for old in distinct])
    return classes.number(spelt, sample.columns["label"])[codes]


def usable_rows(
    sample: Predictions, true: np.ndarray, faults: dict[str, np.ndarray], notes: list[str]
) -> np.ndarray:
    """The labelled rows that have none of the ``faults``. The others are counted in ``notes``."""
    usable, left_out = true >= 0, []
    for cause, faulty in faults.items():
        if lost := int((usable & faulty).sum()):
            left_out.append(f"The sample leaves out {counted(lost, 'labelled row')} {cause}.")
        usable &= ~faulty
    if not usable.any():
        raise UserError(
            f"No labelled row of {sample.source} can correct the shares. {' '.join(left_out)}\n"
            "Label a random sample of rows that the model wasn't trained on."
        )
    notes += left_out
    return usable
