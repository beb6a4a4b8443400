"""The ways in which people give a post its targets, as one row for each post and target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphbias.data.columns import find_columns
from graphs.support.errors import UserError

TARGET_EXAMPLE = '--target "nuclear power"'


@dataclass(frozen=True)
class Targets:
    """By default, each row has the one target that its target column holds.

    Attributes:
        names: the targets of every row, in place of a column.
        separator: what stands between the targets in a cell, and between their labels.
        label_columns: a column of labels for each target, as ``COLUMN=TARGET``. A bare column
            goes with the name in its place in ``names``, or else is named after its target.
    """

    names: Sequence[str] = ()
    separator: str | None = None
    label_columns: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not all(name.strip() for name in self.names):
            raise UserError(f"--target is blank. Give a phrase, as in {TARGET_EXAMPLE}.")
        for option, values in (("--target", self.names), ("--label-column", self.label_columns)):
            if twice := [value for value in values if values.count(value) > 1]:
                raise UserError(f"{option} {twice[0]} is given twice. Leave one out.")
        if self.separator == "":
            raise UserError('--target-separator is empty. Give a mark, such as ";".')
        if self.separator and (self.names or len(self.label_columns) > 1):
            raise UserError(
                "--target-separator splits a column of targets, which isn't read with --target or "
                "several --label-column. Leave it out."
            )

    @property
    def several(self) -> bool:
        return bool(self.separator) or max(len(self.names), len(self.label_columns)) > 1

    def by_column(self, header: Sequence[str], source: str) -> dict[str, str]:
        """The target of each label column. It is empty where one column holds all the labels."""
        given = [
            (word, "") if word in header else word.partition("=")[::2]
            for word in self.label_columns
        ]
        if len(given) <= 1 and not any(target for _, target in given):
            return {}
        if self.names and (len(self.names) != len(given) or any(target for _, target in given)):
            raise UserError("Give each --label-column one target: after a =, or with --target.")
        found = {}
        for place, (name, target) in enumerate(given):
            role = find_columns(header, required=["label"], chosen={"label": name}, source=source)
            found[role["label"]] = self.names[place] if self.names else target or role["label"]
        return {column: target.strip() for column, target in found.items()}

    def spread(self, rows: pd.DataFrame, path: Path) -> pd.DataFrame:
        """A row for each of a row's targets, in order and under the same index."""
        if self.separator:
            return _separated(rows, self.separator, path)
        if len(self.names) > 1 and "label" in rows:
            raise UserError(
                f"One label can't stand for {len(self.names)} targets. Give a --label-column for "
                "each --target, in the same order."
            )
        return _repeated(rows, self.names) if self.names else rows


FROM_COLUMN = Targets()


def stack_labels(
    rows: pd.DataFrame, labels: Mapping[str, pd.Series], targets: list[str]
) -> pd.DataFrame:
    """A row for each of a row's label columns, with that column's target."""
    order = np.arange(len(rows) * len(labels)).reshape(len(labels), -1).T.ravel()
    return _repeated(rows, targets).assign(label=pd.concat(labels.values()).array.take(order))


def _repeated(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    targets = pd.Series([name.strip() for name in names], dtype=str).array
    if len(names) > 1:
        rows = rows.take(np.arange(len(rows)).repeat(len(names)))
    return rows.assign(target=targets.take(np.arange(len(rows)) % len(names)))


def _separated(rows: pd.DataFrame, separator: str, path: Path) -> pd.DataFrame:
    targets, sizes = _split(rows["target"], separator)
    owner = np.arange(len(rows)).repeat(sizes)
    place = np.arange(len(owner)) - (sizes.cumsum() - sizes)[owner]
    named = (targets != "").to_numpy()
    # A stray separator names no target, but a row with none at all stays a row.
    kept = named | ((np.bincount(owner, named, len(rows)) == 0)[owner] & (place == 0))
    spread = rows.take(owner).assign(target=targets.array)
    if "label" in rows:
        labels, counts = _split(rows["label"], separator)
        needed = np.zeros(len(rows), dtype=int)
        np.maximum.at(needed, owner[kept], place[kept] + 1)
        given = np.zeros(len(rows), dtype=int)
        holder = np.arange(len(rows)).repeat(counts)
        starts, filled = counts.cumsum() - counts, np.flatnonzero(labels != "")
        np.maximum.at(given, holder[filled], filled - starts[holder[filled]] + 1)
        if len(wrong := np.flatnonzero((counts > 1) & ((counts < needed) | (given > needed)))):
            row = rows.iloc[wrong[0]]
            raise UserError(
                f"{path}, row {rows.index[wrong[0]] + 1:,}: the targets {row['target']!r} and the "
                f"labels {row['label']!r} don't pair up.\nGive one label for all, or one for each."
            )
        spread["label"] = labels.array.take(starts[owner] + np.minimum(place, counts[owner] - 1))
    return spread[kept]


def _split(cells: pd.Series, separator: str) -> tuple[pd.Series, np.ndarray]:
    """All the cells' parts, and how many each has."""
    parts = pc.split_pattern(pa.array(cells, pa.large_string()), separator)
    flat = pc.utf8_trim_whitespace(pc.list_flatten(parts)).to_pandas().astype(str)
    return flat, pc.list_value_length(parts).to_numpy().astype(int)
