"""The tables of one set of predictions: against the majority, by class and by target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from graphbias.data.messages import counted
from graphbias.data.values import as_text
from graphbias.evaluation.metrics import LabelSpace, class_scores, confusion, matrix_scores
from graphbias.reports.table import NOTHING, Entry, Row, Table, entries, points

_MOST_ROWS = 20
_MOST_CONFUSED = 10


def prediction_tables(
    gold: pd.Series,
    predicted: pd.Series,
    label_space: LabelSpace,
    majority: str,
    targets: pd.Series | None,
) -> Iterator[Table]:
    rows = pd.DataFrame({"gold": as_text(gold), "predicted": as_text(predicted)}, dtype=str)
    # A label that the model never saw is a class all the same, which it always misses.
    unseen = sorted(set(rows["gold"]) - set(label_space.classes))
    label_space = LabelSpace(
        (*label_space.classes, *unseen), label_space.poles, label_space.positive
    )
    matrix = confusion(rows["gold"], rows["predicted"], label_space)
    always = confusion(rows["gold"], pd.Series([majority] * len(rows), dtype=object), label_space)
    scores = [matrix_scores(one, label_space) for one in (matrix, always)]
    metrics = dict.fromkeys([label_space.headline, "macro_f1", "accuracy", "mcc"])
    yield Table(
        f"Scores × 100 on {counted(len(rows), 'row')}",
        ["metric", "model", f"always {majority}"],
        [Row(name, entries(points(float(one[name])) for one in scores)) for name in metrics],
    )
    yield class_table(matrix, label_space)
    yield confusion_table(matrix, label_space)
    if targets is not None and len(set(names := as_text(targets))) > 1:
        yield _target_table(rows.assign(target=names), label_space)


def class_table(matrix: np.ndarray, label_space: LabelSpace) -> Table:
    scores = class_scores(matrix)
    shown, notes = _largest(scores["rows"], _MOST_ROWS, "classes")
    predicted, labelled = matrix[:, :-1].sum(axis=0) > 0, scores["rows"] > 0
    defined = {"precision": predicted, "recall": labelled, "f1": predicted | labelled}
    rows = [
        Row(
            label_space.classes[place],
            [Entry(points(scores[n][place])) if defined[n][place] else NOTHING for n in defined]
            + entries([f"{scores['rows'][place]:,.0f}"]),
        )
        for place in shown
    ]
    if any(NOTHING in row.entries for row in rows):
        notes.append(f"{NOTHING}: no row has this prediction, or this label, so there is no score.")
    return Table("By class", ["class", "precision", "recall", "F1", "rows"], rows, notes)


def confusion_table(matrix: np.ndarray, label_space: LabelSpace) -> Table:
    """Shaded by the share of each gold label's rows."""
    totals = matrix.sum(axis=1)
    shown, notes = _largest(totals, _MOST_CONFUSED, "classes")
    columns = [(label_space.classes[place], matrix[:, place]) for place in shown]
    rest = np.delete(matrix[:, :-1], shown, axis=1).sum(axis=1)
    extra = (("(other)", rest), ("(no label)", matrix[:, -1]))
    columns += [(name, counts) for name, counts in extra if counts[shown].any()]
    rows = [
        Row(
            label_space.classes[place],
            [
                Entry(f"{counts[place]:,.0f}", shade=counts[place] / (totals[place] or 1))
                for _, counts in columns
            ],
        )
        for place in shown
    ]
    title = "Labels down, predictions across"
    return Table(title, ["label", *(name for name, _ in columns)], rows, notes)


def _target_table(rows: pd.DataFrame, label_space: LabelSpace) -> Table:
    sizes = rows.groupby("target").size()
    shown, notes = _largest(sizes.to_numpy(), _MOST_ROWS, "targets")
    metrics = list(dict.fromkeys([label_space.headline, "macro_f1", "accuracy"]))
    lines = []
    for target in sizes.index[shown]:
        own = rows[rows["target"] == target]
        scores = matrix_scores(confusion(own["gold"], own["predicted"], label_space), label_space)
        texts = [*(points(float(scores[name])) for name in metrics), f"{len(own):,}"]
        lines.append(Row(target or "(no target)", entries(texts)))
    return Table("By target", ["target", *metrics, "rows"], lines, notes)


def _largest(sizes: np.ndarray, most: int, what: str) -> tuple[list[int], list[str]]:
    """The places of the largest, in their own order, and a note if any are left out."""
    shown = sorted(np.argsort(-sizes, kind="stable")[:most].tolist())
    return shown, [f"The {most} largest of {len(sizes):,} {what}."] if len(sizes) > most else []
