"""A user's files or DataFrame as a recipe's rows, and the columns that are left over."""

import re
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from graphbias.data.columns import free_name
from graphbias.data.labelled import Coding, read_rows
from graphbias.data.labels import recoded
from graphbias.data.layout import Layout
from graphbias.data.published_splits import NO_SPLIT, SIDES, with_sides
from graphbias.data.roles import read_roles
from graphbias.data.targets import Targets
from graphbias.data.values import as_strings
from graphbias.experiments.features import listed, screened, with_numbers
from graphbias.experiments.recipe import FRAME, Data, Recipe
from graphbias.inference.files import roles_for
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.downloads import file_sha256
from graphs.support.errors import UserError

ROLES = {
    "stance": (("text", "target", "label"), ("doc_id",)),
    "text": (("text", "label"), ("doc_id",)),
    "bias": (("text", "label"), ("doc_id", "target", "type", "cues")),
}
"""The required and the optional columns of each task's training files."""

INPUTS = {"stance": ["text", "target"], "text": ["text"], "bias": ["text", "doc_id", "target"]}
"""The columns that every estimator's ``X`` starts with."""

_OPTION = re.compile("--([a-z][a-z-]+)( ?)")


@dataclass(frozen=True)
class OwnData:
    """``features`` has the extra columns for each of ``rows``."""

    rows: pd.DataFrame
    features: pd.DataFrame
    hashes: dict[str, str]


def read_own_data(recipe: Recipe, frame: Any, with_features: bool) -> OwnData:
    """``frame``, unless it is None, takes the place of the recipe's files."""
    try:
        return _read(recipe, None if frame is None else _checked(frame), with_features)
    except UserError as error:  # A recipe has keys where the commands have options.
        raise UserError(_OPTION.sub(_as_key, str(error))) from None


def _read(recipe: Recipe, frame: pd.DataFrame | None, with_features: bool) -> OwnData:
    """A target or a group that the task doesn't need is read only where the recipe uses it."""
    data, protocol, paths = recipe.data, recipe.protocol, recipe.data.files
    required, optional = ROLES[recipe.task]
    used = {*data.columns, *data.test_where, protocol.by}
    if data.targets or protocol.name not in ("folds", "holdout"):
        used.add("target")
    more = [role for role in ("target", "group") if role in used - {*required, *optional}]
    chosen: dict[str, str | None] = {str(role): name for role, name in data.columns.items()}
    coding, wanted = _coding(data), [*optional, *more, "split", "file"]
    needed, others = roles_for(required, wanted, chosen, coding.targets)
    how: dict[str, Any] = {"required": needed, "optional": others, "chosen": chosen}
    table = None if frame is None else frame.apply(as_strings)
    how |= {"layout": _layout(data), "table": table}
    rows = read_rows(paths, coding=coding, **how)
    sides = {str(Path(f).expanduser()): side for side in SIDES for f in getattr(data, side)}
    rows = with_sides(rows, sides, by_name=chosen.get("split") != NO_SPLIT)
    features = rows[[]]
    if with_features and data.features != [] and len(rows):
        columns, roles = _all_columns(paths, frame, coding, how)
        features = _features(recipe, rows, columns, roles)
    if table is not None:
        digest = fingerprint(list(table), pd.util.hash_pandas_object(table).tolist())
        return OwnData(rows, features, {FRAME: digest})
    return OwnData(rows, features, {str(path): file_sha256(path) for path in paths})


def _all_columns(
    paths: list[Path], frame: pd.DataFrame | None, coding: Coding, how: dict[str, Any]
) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """The source's own row for each that `read_rows` gave, and each role with its column."""
    parts, labels, roles = [], [], set[tuple[str, str]]()
    with progress.listening(progress.Listener()):  # The first reading has said it all.
        for path in paths:
            for chunk in read_roles(path, targets=coding.targets, **how):
                parts.append((chunk.cells if frame is None else frame).loc[chunk.roles.index])
                labels.append(chunk.roles["label"])
                roles.update(chunk.columns.items())
        labelled = recoded(pd.concat(labels, ignore_index=True), coding.labels).fillna("") != ""
    columns = pd.concat(parts, ignore_index=True)[labelled].reset_index(drop=True)
    return columns.apply(with_numbers) if frame is None else columns, roles


def _features(
    recipe: Recipe, rows: pd.DataFrame, columns: pd.DataFrame, roles: set[tuple[str, str]]
) -> pd.DataFrame:
    inputs, names = INPUTS[recipe.task], recipe.data.features
    harmless = {"group", "doc_id", "target"} - set(inputs)
    with_role = {name for role, name in roles if role not in harmless}
    free = columns.drop(columns=list(with_role))
    if names is None:
        free = screened(free, rows, {name for role, name in roles if role.startswith("label")})
    else:
        free = listed(free, names, with_role)
    return free.rename(columns={name: free_name(name, [*inputs, *free]) for name in inputs})


def _checked(frame: Any) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise UserError(
            f"data is a {type(frame).__name__}. Give a pandas DataFrame, or name a file with the "
            "change data.path=FILE."
        )
    names = pd.Index([str(name) for name in frame.columns])
    if names.has_duplicates:
        raise UserError(f"data has two columns named {names[names.duplicated()][0]}. Rename one.")
    if frame.empty:
        raise UserError("data is empty. Give a DataFrame with a text and a label in each row.")
    return frame.set_axis(names, axis=1).reset_index(drop=True)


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
