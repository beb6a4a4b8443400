"""The rows that a recipe names, from benchmarks or from the user's files."""

import re
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from graphbias.data.benchmarks import load_benchmark
from graphbias.data.labelled import Coding, read_rows
from graphbias.data.layout import Layout
from graphbias.data.published_splits import NO_SPLIT, SIDES, with_sides
from graphbias.data.targets import Targets
from graphbias.experiments.recipe import Data, Recipe, Rows
from graphbias.inference.files import roles_for
from graphs.support.downloads import file_sha256
from graphs.support.errors import UserError, suggest
from graphs.support.repeats import linked_groups, split_groups

ROLES = {
    "stance": (("text", "target", "label"), ("doc_id",)),
    "text": (("text", "label"), ("doc_id",)),
    "bias": (("text", "label"), ("doc_id", "target", "type", "cues")),
}
"""The required and the optional columns of each task's training files."""

_OPTION = re.compile("--([a-z][a-z-]+)( ?)")
NOT_STRINGS = {"cues", "spans", "weight", "repeat", "unit"}


@dataclass(frozen=True)
class Dataset:
    """All rows, with ``corpus``, ``weight``, ``phrase`` and two kinds of group numbers.

    Rows with the same ``repeat`` are copies or near copies. Those with the same ``unit`` are
    resampled and split together: the group that folds go by, else a story, an article or a text.
    """

    rows: pd.DataFrame
    hashes: dict[str, str]
    credit: list[str]


def load_dataset(recipe: Recipe) -> Dataset:
    data, parts, credit = recipe.data, [], []
    required, _ = ROLES[recipe.task]
    hashes: dict[str, str] = {}
    if paths := data.files:
        rows = _own_rows(paths, recipe)
        parts.append(rows.assign(id=(rows.index + 1).astype(str), corpus="data", weight=1.0))
        hashes |= {str(path): file_sha256(path) for path in paths}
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
        rows = rows[rows["target"].isin(data.targets)].reset_index(drop=True)
    if rows.empty:
        raise UserError(f"{', '.join(map(str, paths))} has no rows.")
    protocol, by = recipe.protocol, "story"
    if protocol.name == "folds" and protocol.by in {*rows} - NOT_STRINGS:
        by = str(protocol.by)
    elif "group" in data.columns and "group" not in (protocol.by, *data.test_where):
        by = "group"
    return Dataset(with_groups(rows, by), hashes, credit)


def _own_rows(paths: list[Path], recipe: Recipe) -> pd.DataFrame:
    """A target or a group that the task doesn't need is read only where the recipe uses it."""
    data, protocol = recipe.data, recipe.protocol
    required, optional = ROLES[recipe.task]
    used = {*data.columns, *data.test_where, protocol.by}
    if data.targets or protocol.name not in ("folds", "holdout"):
        used.add("target")
    more = [role for role in ("target", "group") if role in used - {*required, *optional}]
    chosen: dict[str, str | None] = {str(role): name for role, name in data.columns.items()}
    try:
        coding, layout = _coding(data), _layout(data)
        wanted = [*optional, *more, "split", "file"]
        needed, others = roles_for(required, wanted, chosen, coding.targets)
        rows = read_rows(
            paths, required=needed, optional=others, chosen=chosen, layout=layout, coding=coding
        )
        sides = {str(Path(f).expanduser()): side for side in SIDES for f in getattr(data, side)}
        return with_sides(rows, sides, by_name=chosen.get("split") != NO_SPLIT)
    except UserError as error:  # A recipe has keys where the commands have options.
        raise UserError(_OPTION.sub(_as_key, str(error))) from None


def _coding(data: Data) -> Coding:
    columns = [f"{name}={target}" for name, target in data.label_columns.items()]
    targets = Targets([] if data.target is None else [data.target], data.target_separator, columns)
    return Coding({old: str(new) for old, new in data.labels.items()}, data.blank_labels, targets)


def _layout(data: Data) -> Layout:
    given = {field.name: getattr(data, field.name) for field in fields(Layout)}
    given["sheet"] = None if data.sheet is None else str(data.sheet)
    return Layout(**given)


def _as_key(option: re.Match[str]) -> str:
    name = option[1].replace("-", "_")
    if name.endswith("_column"):
        return f"data.columns.{name.removesuffix('_column')}{'=' * bool(option[2])}"
    return f"data.{name}{option[2]}" if name in Data.model_fields else option[0]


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
