"""A table of predictions, boiled down to how often each label, prediction and group occur."""

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from graphbias.data.columns import find_columns, refuse_ambiguous, role_of
from graphbias.data.messages import first_few
from graphbias.data.roles import choices
from graphbias.data.values import as_text, spell
from graphs.support import progress
from graphs.support.errors import UserError
from graphs.support.labels import WHOLE_NUMBER, label_key

MOST_CLASSES, MOST_GROUPS, MOST_COMBINATIONS = 100, 1000, 500_000
# Names that only a file of predictions has, beside the usual ones of each role.
_NAMES = {
    "label": r"y_?true|gold|truth|ground_?truth|true_?label|actual|label_?gold",
    "prediction": r"predictions?|y_?pred|preds?|predicted|(pred|predicted)_?(label|class)",
    "group": r"groups|subgroup|identity|identity_?group|target_?(ident|group)|demographic",
}
# How other tools write a missing prediction. Where a label is spelt so, it is a class.
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none"}


@dataclass(frozen=True)
class Tally:
    """``all`` has ``label``, ``prediction`` and ``rows``. ``by`` adds ``group``, for each column.

    A blank is ``""``. A row of several groups counts in each.
    """

    columns: dict[str, str]
    all: pd.DataFrame
    by: dict[str, pd.DataFrame]


def tally(
    chunks: Iterable[pd.DataFrame],
    source: str,
    chosen: Mapping[str, str | None],
    group_columns: Sequence[str],
    separator: str,
) -> Tally:
    columns: dict[str, str] = {}
    found: dict[str, Counter[tuple[str, str, str]]] = {}
    for chunk in chunks:
        if not columns:
            names = list(chunk.columns)
            for group in group_columns or [""]:
                columns = _columns(names, {**chosen, "group": group}, source)
                found[columns.pop("group")] = Counter()
            groups = ", ".join(map(repr, found))
            progress.note(f"{source}: {choices(columns)}, group from {groups}.")
        gold, y_pred = (as_text(chunk[name]) for name in columns.values())
        for name, counter in found.items():
            counter.update(zip(gold, y_pred, as_text(chunk[name]), strict=True))
            if len(counter) > MOST_COMBINATIONS:
                raise UserError(
                    f"{source} has more than {MOST_COMBINATIONS:,} combinations of "
                    f"{', '.join(columns.values())} and {name}, the limit. Name columns of classes "
                    "and groups, not of scores or ids."
                )
    roles = ["label", "prediction", "group", "rows"]
    tables = {
        name: pd.DataFrame([(*cells, rows) for cells, rows in counter.items()], columns=roles)
        for name, counter in found.items()
    }
    first = next(iter(tables.values()))
    if first.empty:
        raise UserError(f"{source} has no rows to score.")
    classes = _spellings((c for role in columns for c in _commonest_first(first, role)), "label")
    labels = {classes[cell] for cell in first["label"].unique()}
    for cell, name in classes.items():
        if name not in labels and label_key(name) in _MISSING:
            classes[cell] = ""
    for table in tables.values():
        for role in columns:
            table[role] = table[role].map(classes)
    by = {name: _by_group(table, name, separator) for name, table in tables.items()}
    return Tally(columns, first.drop(columns="group"), by)


def _columns(names: list[str], chosen: dict[str, str | None], source: str) -> dict[str, str]:
    for role, pattern in _NAMES.items():
        fitting = [
            name
            for name in names
            if re.fullmatch(rf"({pattern})_?\d*", re.sub(r"\W+", "_", str(name).strip().lower()))
        ]
        # Where a column has one of the role's usual names, that is the one.
        if chosen.get(role) or (role != "prediction" and role in map(role_of, names)):
            continue
        refuse_ambiguous(fitting, role, source, example=-1)
        chosen[role] = fitting[0] if fitting else None
    columns = find_columns(names, required=list(_NAMES), chosen=chosen, source=source)
    if columns["label"] == columns["prediction"]:
        raise UserError(f"The label and the prediction are both {columns['label']}. Name two.")
    return columns


def _spellings(cells: Iterable[str], noun: str) -> dict[str, str]:
    """Cells that differ by case or spaces, or as 1 and 1.0 do, each as the first of them."""
    first: dict[str, str] = {}
    spelling, merged = {}, []
    for cell in cells:
        tidy = whole[1] if (whole := WHOLE_NUMBER.fullmatch(cell.strip())) else cell.strip()
        spelling[cell] = first.setdefault(label_key(tidy), tidy)
        merged += [f"{tidy!r} as {spelling[cell]!r}"] * (spelling[cell] != tidy)
    if merged:
        progress.note(f"Reading the {noun} {first_few(list(dict.fromkeys(merged)), 20)}.")
    return spelling


def _commonest_first(table: pd.DataFrame, role: str) -> list[str]:
    sizes = table.groupby(role)["rows"].sum()
    return sizes.sort_values(ascending=False, kind="stable").index.tolist()


def _by_group(table: pd.DataFrame, column: str, separator: str) -> pd.DataFrame:
    parts = {cell: _parts(cell, separator) for cell in _commonest_first(table, "group")}
    spelling = _spellings(dict.fromkeys(part for some in parts.values() for part in some), "group")
    if (count := len(set(spelling.values()))) > MOST_GROUPS:
        raise UserError(
            f"The column {column} has {count:,} groups, and the most is {MOST_GROUPS:,}. "
            "Name a column with fewer, with --group-column."
        )
    groups = {
        cell: sorted({spelling[part] for part in some} - {""}) or [""]
        for cell, some in parts.items()
    }
    return table.assign(group=[groups[cell] for cell in table["group"]]).explode("group")


def _parts(cell: str, separator: str) -> list[str]:
    """A list as JSON or Python writes it, or else names between separators."""
    cell = cell.strip()
    if cell.startswith("[") and cell.endswith("]"):
        for read in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return [spell(item) for item in read(cell)]
    return cell.split(separator) if separator else [cell]
