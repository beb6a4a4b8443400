"""What ``graphbias check`` found, as tables."""

from collections.abc import Iterator

import numpy as np

from graphbias.data.checking import Check, FileCheck
from graphbias.data.messages import counted, first_few
from graphbias.reports.table import NOTHING, Entry, Row, Table, entries

_MOST_NAMES, _MOST_COLUMNS, _ROWS_NAMED, _EXAMPLE_CHARACTERS = 20, 60, 3, 32
_BLANK = "(blank)"


def check_tables(check: Check) -> Iterator[Table]:
    for file in check.files:
        yield _columns(file)
        if len(file.counts):
            yield _counts(file)
        if file.lengths:
            sizes = Row("characters", entries(f"{size:,}" for size in file.lengths))
            yield Table("Lengths of texts", ["", "shortest", "median", "95%", "longest"], [sizes])
        yield _problems(file, check.normalised)
    if check.overlap:
        yield _overlap(check)


def _columns(file: FileCheck) -> Table:
    roles = {name: role for role, name in file.columns.items()}
    rows = [
        Row(name, [Entry(roles[name]) if name in roles else NOTHING, Entry(_short(example))])
        for place, (name, example) in enumerate(file.examples.items())
        if place < _MOST_COLUMNS or name in roles
    ]
    notes = _more(len(file.examples) - len(rows), "column")
    title = f"{file.path}: {counted(file.rows, 'row')}"
    return Table(title, ["column", "read as", "first value"], rows, notes)


def _counts(file: FileCheck) -> Table:
    roles = [role for role in ("target", "label") if role in file.counts]
    counts = file.counts.assign(**{role: "rows" for role in ("label",) if role not in roles})
    order = {
        role: counts.groupby(role)["rows"].sum().sort_values(ascending=False, kind="stable")
        for role in {*roles, "label"}
    }
    labels = order["label"].index[:_MOST_NAMES].tolist()
    rows = []
    for target in order["target"].index[:_MOST_NAMES] if "target" in roles else ():
        own = counts[counts["target"] == target].set_index("label")["rows"]
        rows.append(Row(_short(target) or _BLANK, entries(f"{own.get(x, 0):,}" for x in labels)))
    if len(rows) != 1:
        rows.append(Row("all", entries(f"{order['label'][label]:,}" for label in labels)))
    notes = [note for role in roles for note in _more(len(order[role]) - _MOST_NAMES, role)]
    headings = ["target" * ("target" in roles), *(_short(label) or _BLANK for label in labels)]
    return Table(f"Rows by {' and '.join(roles)}", headings, rows, notes)


def _problems(file: FileCheck, normalised: bool) -> Table:
    rows, notes = [_found("empty text", file.empty_texts)], []
    if "target" in file.counts:
        rows.append(_found("empty target", file.empty_targets))
    if "label" in file.counts:
        rows.append(_found("empty label", file.empty_labels))
    rows.append(_found("repeats an earlier text", file.repeats))
    if normalised:
        rows.append(_found("near copy of an earlier text", file.near_copies))
    if "label" in file.counts:
        first = ["=".join(map(str, some[:_ROWS_NAMED])) for some in file.conflicts[:2]]
        number = sum(map(len, file.conflicts))
        rows.append(
            Row("duplicates with conflicting labels", entries([f"{number:,}", ", ".join(first)]))
        )
    language = file.language
    if language.expected != "any":
        about = "about " * (language.looked_at < language.total and bool(language.found))
        codes = first_few([code for code, _ in language.found], _ROWS_NAMED)
        said = entries([f"{about}{language.others:,}", codes])
        rows.append(Row(f"in another language than {language.expected}", said))
        if 0 < language.looked_at < language.total:
            notes.append(f"Languages are counted on a sample of {language.looked_at:,} texts.")
    if len(file.empty_labels):
        notes.append("To train on it, add --blank-labels skip or --blank-labels unlabeled.")
    if not normalised:
        notes.append("With this much text, repeats match letter for letter, but for RT @name.")
    return Table("To look at", ["", "rows", "such as"], rows, notes)


def _overlap(check: Check) -> Table:
    rows = [
        _found(f"{check.files[a].path} in {check.files[b].path}", found)
        for (a, b), found in check.overlap.items()
        if len(found) or len(check.files) == 2
    ]
    rows = rows or [_found("any file in another", np.zeros(0))]
    return Table("Overlap between files", ["texts of", "rows", "such as"], rows)


def _found(name: str, rows: np.ndarray) -> Row:
    first = dict.fromkeys(rows[:_ROWS_NAMED].tolist())
    return Row(name, entries([f"{len(rows):,}", ", ".join(map(str, first))]))


def _more(number: int, noun: str) -> list[str]:
    return [f"Not shown: {counted(number, f'more {noun}')}."] * (number > 0)


def _short(text: str) -> str:
    return text if len(text) <= _EXAMPLE_CHARACTERS else f"{text[: _EXAMPLE_CHARACTERS - 1]}…"
