"""A classifier's scores by group, from any table of its predictions."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphbias.audit import fairness_rates as rates
from graphbias.audit.fairness_report import fairness_sections
from graphbias.audit.fairness_rows import MOST_CLASSES, Tally, tally
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.messages import counted, first_few
from graphbias.data.tables import ROWS_AT_ONCE, read_chunks
from graphbias.reports.findings import Findings, input_paths
from graphs.support.errors import UserError, suggest
from graphs.support.labels import label_key

_POSITIVE = {"1", "true", "yes", "positive", "hate", "hateful", "hatespeech", "toxic", "abusive",
             "offensive", "biased", "sexist", "spam", "fake", "misinformation"}  # fmt: skip
_NEGATIVE = {"0", "false", "no", "negative", "normal", "neutral", "none", "ok", "ham", "real",
             "unbiased", "clean", "benign"}  # fmt: skip
Scores = dict[str, Callable[..., np.ndarray]]


def audit_fairness(
    predictions: str | Path | pd.DataFrame,
    *,
    positive: object = None,
    label_column: str | None = None,
    prediction_column: str | None = None,
    group_column: str | Sequence[str] = (),
    group_separator: str = ";",
    layout: Layout = AS_FOUND,
) -> Findings:
    """Balanced accuracy, F1 and error rates by group, with 95% intervals, gaps and counts.

    Args:
        predictions: a file or a table, with a label, a prediction and a group in each row.
        positive: the class that counts as flagged, against all the rest. Where it is neither
            given nor plain from two classes' names, each class is positive in turn.
        group_column: one column, or several to audit one by one.
        group_separator: what stands between the groups of a row that has several.
    """
    if isinstance(predictions, pd.DataFrame):
        source, chunks = "The table", iter([predictions])
    else:
        source, chunks = str(predictions), read_chunks(predictions, ROWS_AT_ONCE, layout=layout)
    chosen = {"label": label_column, "prediction": prediction_column}
    groups = [group_column] if isinstance(group_column, str) else group_column
    found = tally(chunks, source, chosen, groups, group_separator)
    classes = _classes(found.all, source)
    flagged, notices = _positive(classes, positive)
    notices += _notices(found, classes)
    results = {
        "audit": "fairness",
        "columns": found.columns,
        "classes": classes,
        "positive": flagged,
        "overall": _audit(found.all.assign(group="all"), classes, flagged)["groups"]["all"],
        "by": {name: _audit(table, classes, flagged) for name, table in found.by.items()},
    }
    sections = fairness_sections(results)
    return Findings("Fairness by group", sections, results, notices, input_paths([predictions]))


def _classes(table: pd.DataFrame, source: str) -> list[str]:
    labels, y_pred = (sorted(set(table[role]) - {""}) for role in ("label", "prediction"))
    if not ((table["label"] != "") & (table["prediction"] != "")).any():
        raise UserError(f"No row of {source} has both a label and a prediction. Check the columns.")
    strays = sorted(set(y_pred) - set(labels))
    scores = any(re.fullmatch(r"-?\d*[.,]\d+(e-?\d+)?", value) for value in strays)
    if scores or (strays == y_pred and len(labels) + len(y_pred) > 2):
        raise UserError(
            f"{source} has the labels {first_few(labels, 5)}, but the predictions "
            f"{first_few(strays, 5)}.\nPredictions must be classes, spelt as the labels are. "
            "Change them, or name another column with --prediction-column."
        )
    classes = labels if len(labels) > 1 else sorted({*labels, *y_pred})
    if len(classes) > MOST_CLASSES:
        raise UserError(
            f"{source} has {len(classes):,} classes, and the most is {MOST_CLASSES}. "
            "Check the columns, or name them with --label-column and --prediction-column."
        )
    return classes


def _positive(classes: list[str], given: object) -> tuple[str | None, list[str]]:
    def key(name: object) -> str:
        return label_key(str(name))

    if given is not None:
        for name in classes:
            if key(name) == key(given):
                return name, []
        raise UserError(f"--positive is {given}, which is no label. {suggest(str(given), classes)}")
    for name, other in (classes, classes[::-1]) if len(classes) == 2 else ():
        denial = re.fullmatch(rf"(not?|non|un)[ _-]?{re.escape(key(name))}", key(other))
        if denial or (key(name) in _POSITIVE and key(other) in _NEGATIVE):
            return name, [f"Taking {name!r} as the positive class. --positive names another."]
    return None, ["Each class is taken as the positive one in turn. --positive names a single one."]


def _notices(found: Tally, classes: list[str]) -> list[str]:
    table, notices = found.all, []
    for role in ("label", "prediction"):
        if blank := int(table["rows"][table[role] == ""].sum()):
            notices.append(f"No {role} in {counted(blank, 'row')}: counted, but in no score.")
    strays = table[~table["prediction"].isin([*classes, ""])]
    if len(strays):
        notices.append(
            f"The prediction is no label in {counted(int(strays['rows'].sum()), 'row')}, and "
            f"names none of the classes: {first_few(sorted(set(strays['prediction'])), 5)}."
        )
    for column, by in found.by.items():
        if blank := int(by["rows"][by["group"] == ""].sum()):
            notices.append(f"No {column} in {counted(blank, 'row')}: scored apart, in no gap.")
        if by["rows"].sum() > table["rows"].sum():
            notices.append(f"Some rows have several values of {column}, and count in each.")
        names = set(by["group"])
        for mark in ",|":
            joined = (n for n in sorted(names) if names & {p.strip() for p in n.split(mark)} - {n})
            if name := next(joined, None):
                notices.append(
                    f"{name!r} is read as one group. To split it, add --group-separator '{mark}'."
                )
    return notices


def _audit(table: pd.DataFrame, classes: list[str], positive: str | None) -> dict[str, Any]:
    """``groups`` and ``gaps``. With no ``positive``, both have the rates under ``classes``."""
    names = sorted(set(table["group"]), key=lambda name: (not name, name.casefold()))
    group, rows = pd.Index(names).get_indexer(table["group"]), table["rows"].to_numpy(float)
    gold, y_pred = (pd.Index(classes).get_indexer(table[role]) for role in ("label", "prediction"))
    labelled, predicted = ((table[role] != "").to_numpy() for role in ("label", "prediction"))

    def count(codes: np.ndarray, wanted: Any = True) -> np.ndarray:
        sums = np.zeros((len(names), len(classes) + 1))
        np.add.at(sums, (group, codes), rows * (labelled & predicted & wanted))
        return sums

    labels = count(gold)[:, :-1].astype(int)
    scores: Scores = {"balanced_accuracy": rates.balanced_accuracy, "f1": rates.f1}
    by_class = {name: _class_scores(place) for place, name in enumerate(classes)}
    if positive is not None:
        gold, y_pred = (1 * (codes == classes.index(positive)) for codes in (gold, y_pred))
        scores, by_class = scores | _class_scores(1), {}
    counts = rates.Counts(count(gold, gold == y_pred), count(gold), count(y_pred))
    named = counts.of(np.flatnonzero([bool(name) for name in names]))
    totals = {"rows": 1, "no_label": ~labelled, "no_prediction": ~predicted}
    sizes = {key: np.bincount(group, rows * mask).astype(int) for key, mask in totals.items()}
    groups: dict[str, dict[str, Any]] = {
        name: {key: int(size[place]) for key, size in sizes.items()}
        | {"labels": dict(zip(classes, labels[place].tolist(), strict=True))}
        for place, name in enumerate(names)
    }
    gaps: dict[str, Any] = {}
    for label, some in [(None, scores), *by_class.items()]:
        for metric, score in some.items():
            for name, values in zip(names, score(counts).T.tolist(), strict=True):
                estimate = dict(zip(("value", "low", "high"), values, strict=True))
                _within(groups[name], label)[metric] = None if np.isnan(values[0]) else estimate
            gap = rates.largest_gap(score, named)
            _within(gaps, label)[metric] = gap and vars(gap) | {
                "highest": names[gap.highest],
                "lowest": names[gap.lowest],
            }
    return {"groups": groups, "gaps": gaps}


def _class_scores(positive: int) -> Scores:
    scores = (rates.f1, rates.false_positive_rate, rates.false_negative_rate)
    return {score.__name__: partial(score, positive=positive) for score in scores}


def _within(results: dict[str, Any], label: str | None) -> dict[str, Any]:
    return results if label is None else results.setdefault("classes", {}).setdefault(label, {})
