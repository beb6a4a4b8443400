"""The train, dev and test split that comes with a user's files, in a column or in their names."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from graphbias.data.columns import name_key, refuse_ambiguous
from graphbias.data.messages import counted, first_few
from graphbias.data.values import as_strings
from graphs.support import progress
from graphs.support.errors import UserError

SIDES = ("train", "dev", "test")
NO_SPLIT = "none"
"""In place of a column's name, this says that the files come with no split."""

_SIDE = re.compile(
    r"(?:(?P<train>train(?:ing)?|trn)|(?P<test>test(?:ing)?|tst)"
    r"|(?P<dev>dev(?:el(?:opment)?)?|val(?:id(?:ation|ate)?)?|eval(?:uation)?))(?:set|data|split)?"
)
_COLUMN = re.compile(r".*split.*|(data|sub)?set|(data)?partition|part|fold|phase|usage|traintest")


def side_named(name: str) -> str:
    """The side that a cell or a file's name spells: ``raw_val_2`` is ``dev``. Else a blank."""
    found = (_SIDE.fullmatch(word) for word in re.findall(r"[^\W\d_]+", name.casefold()))
    sides = {str(match.lastgroup) for match in found if match}
    return sides.pop() if len(sides) == 1 else ""


def split_column(cells: pd.DataFrame, source: Path) -> str | None:
    """The column that has a usual name for a split, and names a side in most of its cells."""
    found = []
    for name in cells.columns:
        if _COLUMN.fullmatch(key := name_key(name)):
            values = as_strings(cells[name])
            counts = values[values.str.strip() != ""].value_counts()
            named = sum(rows for value, rows in counts.items() if side_named(str(value)))
            if 2 * named > counts.sum() or (key == "split" and (named or counts.empty)):
                found.append(name)
            elif "split" in key:
                progress.note(f"{source}: the column {name!r} isn't train, dev or test: no split.")
    refuse_ambiguous(found, "split", source)
    return found[0] if found else None


def with_sides(
    rows: pd.DataFrame, declared: Mapping[str, str] | None = None, by_name: bool = True
) -> pd.DataFrame:
    """The rows with ``split`` as one of `SIDES`, or blank throughout where there is no split.

    A row's side comes from its cell, or else from its file. One that has neither is trained on.

    Args:
        rows: with the role ``file``, which is dropped, and perhaps ``split``.
        declared: the side of each file, by its path.
        by_name: whether a name such as ``test.csv`` gives the side of a file that isn't declared.
    """
    cells = rows["split"] if "split" in rows else pd.Series("", rows.index)
    spelled = {value: side_named(value) for value in cells.unique()}
    if unknown := [repr(value) for value, side in spelled.items() if value and not side]:
        raise UserError(
            f"The split column holds {first_few(unknown, 3)}, which is not train, dev or test. "
            f"Rename such values, or set the column aside with --split-column {NO_SPLIT}."
        )
    side, files = cells.map(spelled), rows["file"].unique()
    if declared:
        of_file = rows["file"].map(declared)
        if (clash := (side != "") & (side != of_file)).any():
            raise UserError(
                f"{rows['file'][clash].iloc[0]} is given as {of_file[clash].iloc[0]}, but its "
                f"split column says {side[clash].iloc[0]}. Give the file as data.path, or set the "
                f"column aside with --split-column {NO_SPLIT}."
            )
        side = of_file
    elif by_name and len(files) > 1:
        names = {file: side_named(Path(file).name) for file in files}
        side = side.where(side != "", rows["file"].map(names))
    rows, side = rows.drop(columns="file"), side.replace("", "train")
    if side.nunique() < 2:
        if set(side) & {"dev", "test"}:
            progress.note(f"Every row is marked {side.iloc[0]}, which is no split to follow.")
        return rows.assign(split="")
    if "train" not in set(side):
        raise UserError(
            "The split has dev and test rows, and none to train on. Add the training file, or "
            f"set the split aside with --split-column {NO_SPLIT}."
        )
    sizes = side.value_counts()
    listed = ", ".join(counted(sizes[name], f"{name} row") for name in SIDES if name in sizes)
    progress.note(f"The data comes with a split: {listed}.")
    return rows.assign(split=side)
