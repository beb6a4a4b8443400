"""A run folder's report.html."""

from collections import Counter
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from graphbias.data.run_folder import REPORT
from graphbias.data.runs import Run
from graphbias.evaluation.results import Result, Summary, label_space_of, summarise
from graphbias.reports.class_tables import class_table, confusion_table
from graphbias.reports.curves import charts
from graphbias.reports.pages import render
from graphbias.reports.result_tables import marked, run_tables, shows_splits, splits_table
from graphbias.reports.table import NOTHING, Entry, Row, Table, entries, points
from graphs.support.atomic import atomic_path
from graphs.support.privacy import redact

_MOST_CURVES, _MOST_ERRORS, _MOST_TARGETS, _MOST_WORDS = 30, 10, 24, 15


@dataclass
class _Details:
    """As much of a variant's cell.json files as the page shows."""

    histories: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    errors: list[dict[str, Any]] = field(default_factory=list)
    words: dict[str, list] = field(default_factory=dict)
    chosen: Counter[str] = field(default_factory=Counter)
    seconds: float = 0.0


def write_report(run: Run) -> None:
    """Write the folder's self-contained page, from whichever trials are finished."""
    summary = summarise([run])
    variants = [_variant(result) for result in summary.results if result.finished]
    words: dict[str, list] = {}
    for variant in variants:
        _add_words(words, variant["details"].words)
    many = len(summary.splits) > 1 and not shows_splits(summary)
    with atomic_path(run.folder / REPORT) as draft:
        render(
            "run.html",
            draft,
            title=run.manifest["name"],
            manifest=run.manifest,
            finished=sum(len(result.finished) for result in summary.results),
            tables=run_tables(summary),
            by_split=splits_table(summary) if many and variants else None,
            heat_maps=_heat_maps(summary),
            variants=variants,
            words=words,
            most_targets=_MOST_TARGETS,
            provenance=_provenance(summary),
        )


def _variant(result: Result) -> dict[str, Any]:
    details, label_space = _details(result), label_space_of(result.run)
    return {
        "name": marked(result),
        "cells": len(result.finished),
        "tables": [
            confusion_table(result.matrix, label_space),
            class_table(result.matrix, label_space),
        ],
        "charts": charts(details.histories),
        "details": details,
    }


def _details(result: Result) -> _Details:
    kept = _Details()
    for trial in result.finished:
        details = trial.details()
        kept.seconds += details.get("seconds", 0)
        kept.chosen.update(
            f"{name}={value}" for name, value in (details.get("chose") or {}).items()
        )
        if details.get("history") and len(kept.histories) < _MOST_CURVES:
            kept.histories[f"{trial.split}, seed {trial.seed}"] = details["history"]
        _add_words(kept.words, details.get("heaviest_words") or {})
        # Seeds tend to make the same mistakes: each row is shown once, at its most confident.
        errors = kept.errors + [
            error | {"split": trial.split} for error in details.get("errors", [])
        ]
        distinct: dict[str, dict[str, Any]] = {}
        for error in sorted(errors, key=lambda error: -(error.get("confidence") or 0)):
            distinct.setdefault(error["id"], error)
        kept.errors = list(distinct.values())[:_MOST_ERRORS]
    # The page is for sharing, and older trials hold their texts as they were.
    kept.errors = [
        error | {"text": redact(error.get("text") or ""), "id": _public_id(str(error["id"]))}
        for error in kept.errors
    ]
    return kept


def _public_id(row_id: str) -> str:
    """A row's id may be a link or an address. A plain number is not taken for a phone's."""
    return row_id if row_id.isdecimal() else redact(row_id)


def _add_words(kept: dict[str, list], more: dict[str, list]) -> None:
    for target, weights in more.items():
        words = [(word, weight) for word, weight in weights if redact(word) == word]
        if words and len(kept) < _MOST_TARGETS:
            kept.setdefault(target, words[:_MOST_WORDS])


def _heat_maps(summary: Summary) -> list[Table]:
    """Sources down and destinations across, for each variant, on one scale of colour."""
    routes: dict[tuple[str, str], list[str]] = {}
    for name, split in summary.runs[0].manifest["splits"].items():
        if split.get("source") and split.get("destination"):
            routes.setdefault((split["source"], split["destination"]), []).append(name)
    scores = {
        (result.name, *route): fmean(found)
        for result in summary.results
        for route, splits in routes.items()
        if (found := [on.mean for split in splits if (on := result.on(split, summary.metric))])
    }
    if len(routes) < 2 or not scores:
        return []
    low, high = min(scores.values()), max(scores.values())
    sources, destinations = (sorted(set(ends)) for ends in zip(*routes, strict=True))

    def entry(*place: str) -> Entry:
        if place not in scores:
            return NOTHING
        return Entry(points(scores[place]), shade=(scores[place] - low) / (high - low or 1))

    return [
        Table(
            marked(result),
            ["from \\ to", *destinations],
            [Row(s, [entry(result.name, s, to) for to in destinations]) for s in sources],
        )
        for result in summary.results
        if result.finished
    ]


def _provenance(summary: Summary) -> list[Table]:
    manifest = summary.runs[0].manifest
    splits = _listing(
        "Splits", manifest["splits"], ["train_rows", "dev_rows", "test_rows", "removed", "overlap"]
    )
    note = (
        "Removed: training rows that were dropped because they repeat a test row. "
        "Overlap: such rows that were left in, because the split is a published one."
    )
    columns = ["encoder", "revision", "parser", "device", "precision", "transductive", "control_of"]
    variants = {one.variant: one.about | {"encoder": one.encoder} for one in summary.results}
    return [replace(splits, notes=[note]), _listing("Variants", variants, columns)]


def _listing(title: str, items: dict[str, dict[str, Any]], columns: list[str]) -> Table:
    def text(value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:,}" if isinstance(value, int) else str(value or NOTHING)

    rows = [
        Row(name, entries(text(item.get(key)) for key in columns)) for name, item in items.items()
    ]
    return Table(title, ["name", *(key.replace("_", " ") for key in columns)], rows)
