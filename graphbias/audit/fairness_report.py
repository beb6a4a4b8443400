"""The tables and plots of a fairness audit, from its results."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from graphbias.reports.findings import Section
from graphbias.reports.plots import Plot
from graphbias.reports.table import NOTHING, Entry, Row, Table, bounds, one_line, points

METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "false_positive_rate": "false positive rate",
    "false_negative_rate": "false negative rate",
}
NO_GROUP = "(no group)"
BLANK_NOTE = f"{NOTHING}: the group lacks a class that this score needs, so there is none."
_SMALL_GAP = 0.1
GAP_NOTE = (
    "Chance alone puts some groups apart, and a gap's interval allows for that. If it starts above "
    "0.0, the groups differ. If it starts at 0.0, the gap may still be as large as its upper end: "
    f"past {100 * _SMALL_GAP:.0f} points, the rows don't settle it either way."
)
_MOST_PLOTTED, _MOST_CLASSES_SHOWN = 40, 4


def score_entry(score: Mapping[str, float] | None, sign: str = "") -> Entry:
    """A score out of 100, with its interval."""
    if score is None:
        return NOTHING
    return Entry(points(score["value"], sign), bounds((score["low"], score["high"]), sign))


def fairness_sections(results: Mapping[str, Any]) -> list[Section]:
    sections, positive = [], results["positive"]
    for column, audit in results["by"].items():
        groups = [(name or NO_GROUP, scores) for name, scores in audit["groups"].items()]
        everyone = [*groups, ("all rows", results["overall"])]
        about = "F1 is the mean over classes" if positive is None else f"positive: {positive}"
        parts: list[Any] = _tables(f"by {column} ({about})", everyone, audit["gaps"])
        if len(groups) <= _MOST_PLOTTED:
            size = (9.0, 1.2 + 0.25 * len(everyone))
            parts.append(Plot("Scores with 95% intervals", partial(_draw, everyone), size))
        sections.append(Section(f"By {column}", parts))
        for label, gaps in audit["gaps"].get("classes", {}).items():
            own = [(name, scores["classes"][label]) for name, scores in everyone]
            tables: list[Any] = _tables(f"by {column} (positive: {label})", own, gaps)
            many = len(results["classes"]) > _MOST_CLASSES_SHOWN
            sections.append(Section(f"By {column}, for {label}", tables, detail=many))
        sections.append(Section(f"Counts by {column}", [_counts(column, everyone)]))
    return sections


def _tables(title: str, groups: list[tuple[str, Any]], gaps: Mapping[str, Any]) -> list[Table]:
    metrics = [metric for metric in METRICS if metric in gaps]
    rows = [
        Row(name, [score_entry(scores[metric]) for metric in metrics]) for name, scores in groups
    ]
    notes = ["Out of 100, with 95% intervals."]
    notes += [BLANK_NOTE] * any(NOTHING in row.entries for row in rows)
    sizes = [scores["labels"].values() for _, scores in groups if "labels" in scores]
    if "classes" in gaps and any(0 in some and sum(map(bool, some)) > 1 for some in sizes):
        notes.append("A group that lacks some classes is averaged over those that it has.")
    named = [scores for name, scores in groups[:-1] if name != NO_GROUP]
    apart = [
        Row(METRICS[metric], _gap_entries(gaps[metric], [one[metric] for one in named]))
        for metric in metrics
    ]
    columns = ["score", "gap", "highest", "lowest", "verdict"]
    unscored = [f"{NOTHING}: under two groups have this score."] * (None in gaps.values())
    return [
        Table(f"Scores {title}", ["group", *(METRICS[metric] for metric in metrics)], rows, notes),
        Table(f"Gaps {title}", columns, apart, [GAP_NOTE, *unscored]),
    ]


def _gap_entries(gap: Mapping[str, Any] | None, scores: list[Any]) -> list[Entry]:
    """``scores`` has each group's score, or None. A gap says nothing of a group without one."""
    if gap is None:
        return [NOTHING] * 4
    if gap["low"] > 0:
        verdict = "groups differ"
    elif gap["high"] > _SMALL_GAP or None in scores:
        verdict = "too few rows to tell"
    else:
        verdict = f"at most {points(gap['high'])} apart"
    return [score_entry(gap), Entry(gap["highest"]), Entry(gap["lowest"]), Entry(verdict)]


def _counts(column: str, groups: list[tuple[str, Any]]) -> Table:
    overall = groups[-1][1]
    blanks = [key for key in ("no_label", "no_prediction") if overall[key]]
    labels = list(overall["labels"]) if len(overall["labels"]) <= 2 * _MOST_CLASSES_SHOWN else []
    rows = []
    for name, scores in groups:
        numbers = [scores["rows"], *map(scores["labels"].get, labels), *map(scores.get, blanks)]
        rows.append(Row(name, [Entry(f"{number:,}") for number in numbers]))
    heads = [*(f"label {label}" for label in labels), *(key.replace("_", " ") for key in blanks)]
    return Table(f"Rows by {column}", ["group", "rows", *heads], rows)


def _draw(groups: list[tuple[str, Any]], figure: Any) -> None:
    metrics = [metric for metric in METRICS if metric in groups[0][1]]
    for axes, metric in zip(figure.subplots(1, len(metrics), sharey=True), metrics, strict=True):
        for place, (_, scores) in enumerate(groups):
            if score := scores[metric]:
                colour = "C1" if place == len(groups) - 1 else "C0"
                axes.plot([100 * score["low"], 100 * score["high"]], [place] * 2, color=colour)
                axes.plot(100 * score["value"], place, "o", color=colour, markersize=4)
        axes.set(title=METRICS[metric], xlim=(-2, 102), ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), [one_line(name)[:30] for name, _ in groups])
