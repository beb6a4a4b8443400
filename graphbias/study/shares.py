"""The share of each prediction by group, corrected by a labelled random sample if there is one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphbias.data.columns import free_name, role_of
from graphbias.data.messages import counted
from graphbias.study import groups as grouping
from graphbias.study import intervals
from graphbias.study.columns import Predictions
from graphbias.study.sample import (
    Classes,
    honest_predictions,
    true_classes,
    usable_rows,
)
from graphs.support.errors import UserError
from graphs.support.labels import label_key

_MOST_SHARES = 1_000_000


@dataclass(frozen=True)
class Estimates:
    """Shares and what they rest on.

    Attributes:
        groups: a row a group, and a column for each thing that is grouped by.
        periods: the period of each of those columns that holds dates.
        sizes: by group, ``rows`` with a prediction and ``no_prediction``, and where they apply
            ``documents`` and ``labelled``.
        counts: ``[groups, classes]``.
        predicted, corrected: ``[groups, classes, 3]``, a share and the ends of its 95% interval.
    """

    groups: pd.DataFrame
    periods: dict[str, str]
    classes: list[str]
    sizes: pd.DataFrame
    counts: np.ndarray
    predicted: np.ndarray
    corrected: np.ndarray | None
    notes: list[str]

    def long_table(self) -> pd.DataFrame:
        """A row for each group and class."""
        owner = np.arange(len(self.groups)).repeat(len(self.classes))
        columns = {"prediction": self.classes * len(self.groups), "count": self.counts.ravel()}
        columns |= {name: sizes.to_numpy()[owner] for name, sizes in self.sizes.items()}
        for kind, shares in (("predicted", self.predicted), ("corrected", self.corrected)):
            for place, part in enumerate(("share", "low", "high") if shares is not None else ()):
                columns[f"{kind}_{part}"] = np.asarray(shares)[..., place].ravel()
        table = self.groups.iloc[owner].reset_index(drop=True)
        for name, values in columns.items():
            table[free_name(name, table.columns)] = values
        return table


def estimate_shares(
    whole: Predictions,
    sample: Predictions | None,
    *,
    labels: Mapping[str, str | None],
    dates: grouping.DateRules,
    pool_targets: bool,
) -> Estimates:
    """``sample`` is ``whole`` itself where that holds the labels."""
    notes = whole.notes + (sample.notes if sample is not None and sample is not whole else [])
    classes = Classes()
    y_pred = classes.number(whole.roles["prediction"], whole.columns["prediction"])
    if not (kept := y_pred >= 0).any():
        raise UserError(f"{whole.source} has no predictions in {whole.columns['prediction']!r}.")
    if not kept.all():
        notes.append(f"The shares leave out {counted((~kept).sum(), 'row')} with no prediction.")
    apart = _targets_apart(whole, classes, pool_targets, notes)
    named, periods = grouping.name_groups(_by(whole, apart), dates, whole.source, notes)
    group, groups = grouping.number_groups(named)
    if len(groups) * len(classes.names) > _MOST_SHARES:
        raise grouping.too_many_groups(len(groups), list(groups))
    design = _design(whole, group, len(groups), kept)
    sizes = {"rows": design.rows, "no_prediction": np.bincount(group[~kept], None, len(groups))}
    if design.document is not None:
        sizes["documents"] = design.documents
    corrected = None
    if sample is not None:
        honest, flattered = honest_predictions(whole, classes)
        guessed = honest
        if sample is not whole:
            guessed, flattered = honest_predictions(sample, classes)
            group = _sample_groups(sample, _by(sample, apart), groups, dates, notes)
        if design.document is not None and "doc_id" not in sample.roles:
            raise UserError(
                f"{sample.source} has no column {whole.columns['doc_id']!r}. Add it: the "
                "intervals depend on which labelled rows share a document."
            )
        true = true_classes(sample, classes, labels)
        faults = {
            "with no prediction": guessed < 0,
            "that the model was trained on and never held out (train with --folds 5)": flattered,
            f"in no group of {whole.source}": (group < 0) | (design.rows[group] == 0),
        }
        used = usable_rows(sample, true, faults, notes)
        labelled = _design(sample, group, len(groups), used)
        if labelled.document is None and sample.copies is not None:
            # They may be one post's codings, which must not pass for independent labels.
            labelled = replace(labelled, document=sample.copies[used])
            notes.append("Labelled rows with the same text count as one in the intervals.")
        sizes["labelled"] = labelled.rows
        corrected = intervals.corrected_shares(
            design, honest[kept], labelled, guessed[used], true[used], len(classes.names)
        )
        notes += _on_the_correction(sample, used, corrected, bool(periods))
    elif label := next((n for n in whole.names if _holds_labels(n, whole)), None):
        notes.append(
            f"If the rows labelled in {label!r} were drawn at random, add --random-labels to "
            "correct the shares."
        )
    number = len(classes.names)
    counts = np.bincount(design.group * number + y_pred[kept], None, len(groups) * number)
    order = sorted(range(number), key=lambda place: classes.names[place].casefold())
    return Estimates(
        groups,
        periods,
        [classes.names[place] for place in order],
        pd.DataFrame(sizes),
        counts.reshape(-1, number)[:, order],
        intervals.plain_shares(design, y_pred[kept], number)[:, order],
        None if corrected is None else corrected[:, order],
        notes,
    )


def _holds_labels(name: str, whole: Predictions) -> bool:
    return role_of(name) == "label" and name != whole.columns["prediction"]


def _targets_apart(whole: Predictions, classes: Classes, pool: bool, notes: list[str]) -> bool:
    """Whether to group by the target too. A share in favour of a mix of targets means little."""
    name = whole.columns.get("target")
    if name is None or name in whole.groups:
        return False
    targets = {label_key(target): target for target in whole.roles["target"].unique()[::-1]}
    if (number := len(targets)) < 2:
        notes += [f"The target is {only!r}, from {name!r}." for only in targets.values() if only]
        return False
    # Wording is biased or not whatever it is about, but one post may still have several rows.
    pool = pool or (classes.find("biased") is not None and "target" not in name.casefold())
    notes.append(
        f"The {number:,} targets in {name!r} are pooled. To keep them apart, add --by {name}."
        if pool
        else f"The {number:,} targets in {name!r} are kept apart. To pool them, add --pool-targets."
    )
    return not pool


def _by(table: Predictions, with_target: bool) -> pd.DataFrame:
    if not with_target:
        return table.groups
    if "target" not in table.roles:
        raise UserError(f"{table.source} has no column for the target. Add it, or --pool-targets.")
    return pd.concat([table.roles["target"].rename(table.columns["target"]), table.groups], axis=1)


def _sample_groups(
    sample: Predictions,
    by: pd.DataFrame,
    groups: pd.DataFrame,
    dates: grouping.DateRules,
    notes: list[str],
) -> np.ndarray:
    if by.shape[1] != groups.shape[1]:
        raise UserError(f"{sample.source} must have the columns {', '.join(groups)}, once each.")
    return grouping.find_groups(grouping.name_groups(by, dates, sample.source, notes)[0], groups)


def _design(
    table: Predictions, group: np.ndarray, groups: int, rows: np.ndarray
) -> intervals.Design:
    """A row with a blank ``doc_id`` is a document of its own, and so is each row of a group that
    is one document by definition."""
    design = intervals.Design(group[rows], groups)
    if "doc_id" not in table.roles or table.columns["doc_id"] in table.groups:
        return design
    names = table.roles["doc_id"][rows]
    document, distinct = pd.factorize(names)
    if len(distinct) == len(names):
        return design
    own = len(distinct) + np.arange(len(names))
    return replace(design, document=np.where((names == "").to_numpy(bool), own, document))


def _on_the_correction(
    sample: Predictions, used: np.ndarray, corrected: np.ndarray, dated: bool
) -> list[str]:
    held = sample.roles.get("held_out_prediction")
    if held is not None and (number := int((held[used] != "").sum())):
        notes = [f"For {counted(number, 'training row')}, the held-out prediction is used."]
    else:
        notes = []
    if blank := int(np.isnan(corrected[:, 0, 0]).sum()):
        notes.append(
            f"No corrected share for {counted(blank, 'group')} of {len(corrected):,}: each needs "
            f"{intervals.FEWEST_LABELS} labelled rows, from {intervals.FEWEST_DOCUMENTS} documents."
            f" Label more, or use {'a longer --period' if dated else 'larger groups'}."
        )
    return notes
