"""The rows that a recipe names, from benchmarks or from the user's files."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.benchmarks import load_benchmark
from graphbias.experiments.own_data import ROLES, read_own_data
from graphbias.experiments.recipe import Recipe, Rows
from graphs.support.errors import UserError, suggest
from graphs.support.repeats import linked_groups, split_groups

NOT_STRINGS = {"cues", "spans", "weight", "repeat", "unit"}


@dataclass(frozen=True)
class Dataset:
    """All rows, with ``corpus``, ``weight``, ``phrase`` and two kinds of group numbers.

    Rows with the same ``repeat`` are copies or near copies. Those with the same ``unit`` are
    resampled and split together: the group that folds go by, else a story, an article or a text.
    ``features`` has, row for row, the extra columns that a user's own estimator gets.
    """

    rows: pd.DataFrame
    hashes: dict[str, str]
    credit: list[str]
    features: pd.DataFrame


def load_dataset(recipe: Recipe, frame: Any = None, with_features: bool = False) -> Dataset:
    data, parts, credit = recipe.data, [], []
    required, _ = ROLES[recipe.task]
    hashes: dict[str, str] = {}
    features = pd.DataFrame()
    if paths := data.files:
        own = read_own_data(recipe, frame, with_features)
        rows, features, hashes = own.rows, own.features, own.hashes
        parts.append(rows.assign(id=(rows.index + 1).astype(str), corpus="data", weight=1.0))
    for name, weight in (dict.fromkeys(data.benchmark, 1.0) | data.added).items():
        benchmark = load_benchmark(name)
        rows = benchmark.rows.assign(corpus=name, weight=weight)
        if missing := [role for role in required if role not in rows]:
            raise UserError(f"{name} has no {missing[0]}, which the task {recipe.task} needs.")
        if "target" in rows:
            rows["phrase"] = rows["target"].map(benchmark.phrases)
        if name in data.added:
            rows = rows[rows["split"] != "test"]
            rows = rows[sample(np.arange(len(rows)), np.full(len(rows), True), data.added_rows)]
        parts.append(rows)
        hashes |= benchmark.hashes
        credit.append(benchmark.credit)
    rows = pd.concat(parts, ignore_index=True)
    # In a fixed order, since a row's digest depends on the order of its columns.
    for name in sorted({"split", "target", "phrase", "doc_id", "story", *rows} - NOT_STRINGS):
        rows[name] = rows[name].fillna("") if name in rows else ""
    rows["phrase"] = rows["phrase"].where(rows["phrase"] != "", rows["target"])
    if data.targets:
        check_targets(data.targets, rows)
        rows = rows[rows["target"].isin(data.targets)]
    features = features.reindex(rows.index).reset_index(drop=True)  # Added data has none.
    rows = rows.reset_index(drop=True)
    if rows.empty:
        raise UserError(f"{', '.join(map(str, paths))} has no rows.")
    protocol, by = recipe.protocol, "story"
    if protocol.name == "folds" and protocol.by in {*rows} - NOT_STRINGS:
        by = str(protocol.by)
    elif "group" in data.columns and "group" not in (protocol.by, *data.test_where):
        by = "group"
    return Dataset(with_groups(rows, by), hashes, credit, features)


def with_groups(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows with ``repeat`` and ``unit``. A unit is a value of ``column``, if it has one."""
    rows = rows.assign(**{name: "" for name in ("doc_id", column) if name not in rows})
    rows["repeat"] = split_groups(rows["text"])
    return rows.assign(unit=_group_numbers(rows, column))


def _group_numbers(rows: pd.DataFrame, column: str) -> np.ndarray:
    """Rows share a number by ``column``, or where that is blank by article, or else by text."""
    names = "text " + rows["repeat"].astype(str)
    for name in ("doc_id", column):
        names = names.where(rows[name] == "", f"{name} " + rows[name].astype(str))
    # An article stays whole even where its rows differ in the column.
    articles = [name or row for row, name in enumerate(rows["doc_id"])]
    return linked_groups(names, articles)


def sample(groups: np.ndarray, among: np.ndarray, most: Rows) -> np.ndarray:
    """A mask of about ``most`` of the rows ``among``, in whole groups.

    All samples take groups in one fixed order, so splits share their rows, and their encoding.
    """
    if most == "all":
        return among
    group = np.unique(groups, return_inverse=True)[1]
    order = np.random.default_rng(0).permutation(group.max() + 1)
    sizes = np.bincount(group[among], minlength=len(order))[order]
    return among & np.isin(group, order[sizes.cumsum() - sizes < most])


def check_targets(names: list[str], rows: pd.DataFrame) -> None:
    known = rows["target"].unique().tolist()
    for name in names:
        if name not in known:
            raise UserError(f"The data has no target {name!r}. {suggest(name, known[:50])}")
