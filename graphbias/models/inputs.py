"""What callers pass to an estimator, checked."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.columns import role_of
from graphbias.data.labels import respelled, spellings
from graphbias.data.limits import check_lengths
from graphbias.data.messages import counted, first_few
from graphbias.data.values import as_text
from graphs.inputs import as_rows, is_list, is_missing
from graphs.support.errors import UserError
from graphs.support.labels import matching_labels


def as_table(X: Any, required: Sequence[str], optional: Sequence[str] = ()) -> pd.DataFrame:
    """The columns that have a role, as strings, from a table, a list of rows or a list of texts.

    No other column is ever read, so a label that stands beside the text can't leak.
    """
    X = as_pandas(X)
    if not isinstance(X, pd.DataFrame):
        rows = as_rows(X, "X")
        if rows and all(isinstance(row, Mapping) for row in rows):
            return as_table(pd.DataFrame(rows), required, optional)
        rows = [row if isinstance(row, list | tuple) else [row] for row in rows]
        if any(len(row) != len(required) for row in rows):
            raise UserError(f"Each row of X must hold: {', '.join(required)}. Or give a DataFrame.")
        X = pd.DataFrame(rows, columns=list(required), dtype=object)
    table = {}
    for role in (*required, *optional):
        names = [name for name in X.columns if name == role]
        names = names or [name for name in X.columns if role_of(name) == role]
        if len(names) == 1:
            values = as_text(X[names[0]])
            table[role] = values if role == "text" else [value.strip() for value in values]
        elif names or role in required:
            raise UserError(
                f"X needs one column for the {role}, and has {len(names)}. Its columns are: "
                f"{', '.join(map(str, X.columns))}.\nName the right one {role!r}."
            )
    found = pd.DataFrame(table, dtype=object)
    check_lengths(found["text"], "X")
    return found


def as_pandas(values: Any) -> Any:
    """A dict of columns, or polars' or pyarrow's table or column, as pandas'. Else the same."""
    if isinstance(values, Mapping):
        try:
            return pd.DataFrame(dict(values))
        except ValueError as error:
            raise UserError(
                f"A dict must hold columns of one length ({error}). "
                'For one row, give a list: [{"text": ...}].'
            ) from None
    return values.to_pandas() if hasattr(values, "to_pandas") else values


def per_row(values: Any, name: str, rows: int, of: str = "X") -> list[Any]:
    values = as_pandas(values)
    if getattr(values, "shape", ())[1:] == (1,):
        values = np.asarray(values)[:, 0]
    values = as_rows(values, name)
    if len(values) != rows:
        raise UserError(f"{of} has {counted(rows, 'row')}, but {name} has {len(values)}.")
    return values


def as_labels(y: Any, rows: int) -> np.ndarray:
    """One label a row. Labels that differ only in how they were typed become one."""
    labels = [y[0] if is_list(y) and len(y) == 1 else y for y in per_row(y, "y", rows)]
    if any(map(is_list, labels)):
        raise UserError("y holds several values a row. Give one label for each row.")
    blank = [row + 1 for row, y in enumerate(labels) if is_missing(y) or not str(y).strip()]
    if blank:
        raise UserError(
            f"There is no label in {counted(len(blank), 'row')}: {first_few(blank, 5)}. "
            "Label such rows, remove them, or pass them as unlabeled."
        )
    if len({isinstance(label, str) for label in labels}) > 1:
        raise UserError("The labels mix text and numbers. Use one or the other.")
    if labels and isinstance(labels[0], str):
        return np.array(respelled(labels, spellings(labels)), dtype=object)
    return np.array(labels)


def classes_of(labels: np.ndarray) -> np.ndarray:
    classes = np.unique(labels)
    if len(classes) < 2:
        found = f"Every row has the label {classes.tolist()[0]!r}" if len(classes) else "No rows"
        raise UserError(f"{found}. Training needs rows with text from at least two classes.")
    if len(classes) > max(20, len(labels) // 2):
        raise UserError(
            f"{counted(len(labels), 'row')} have {len(classes)} different labels, such as "
            f"{classes.tolist()[0]!r}. Check that this is the column of class labels."
        )
    return classes


def find_label(wanted: Hashable, classes: np.ndarray, setting: str) -> Any:
    """The class that a setting names."""
    if found := matching_labels(wanted, classes.tolist()):
        return found[0]
    known = first_few(classes.tolist(), 20)
    raise UserError(f"{setting} is {wanted!r}, which is not among the labels: {known}.")
