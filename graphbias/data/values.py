"""A table's cells as plain Python values or as text."""

import json
import math
from collections.abc import Collection
from datetime import date, time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_NUMPY = (np.generic, np.ndarray)
# How R, pandas, SQL, Stata and Excel write a missing value. "None" is a stance, so it isn't here.
_MARKS = ("NA", "N/A", "<NA>", "NaN", "NULL", "\\N", ".", "#N/A", "#NA", "#VALUE!", "#REF!",
          "#DIV/0!", "#NAME?", "#NUM!", "#NULL!")  # fmt: skip
MISSING = frozenset(spelt for mark in _MARKS for spelt in (mark, mark.lower(), mark.upper()))


def as_values(series: pd.Series) -> list[Any]:
    """Python's own values, with ``None`` for each kind of missing one."""
    return [
        None if missing else _plain(value)
        for value, missing in zip(series.tolist(), series.isna().tolist(), strict=True)
    ]


def as_text(series: pd.Series) -> list[str]:
    """A string for each cell: a missing value is ``""``, and both 1 and 1.0 are ``"1"``.

    Other tools turn a column of whole numbers into floats when it has a gap. Its labels and ids
    should still match those of a file without one.
    """
    if isinstance(series.dtype, pd.StringDtype):
        return series.fillna("").tolist()
    return [
        str(int(value)) if isinstance(value, float) and value.is_integer() else spell(value)
        for value in as_values(series)
    ]


def as_strings(series: pd.Series) -> pd.Series:
    """`as_text` as a column, which costs nothing where the cells are strings already."""
    if isinstance(series.dtype, pd.StringDtype) or str(series.dtype).endswith("string[pyarrow]"):
        return series.fillna("").astype(str)
    return pd.Series(as_text(series), index=series.index, dtype=str)


def is_blank(strings: pd.Series) -> np.ndarray:
    return ((strings == "") | strings.str.isspace()).to_numpy(dtype=bool)


def without_missing(strings: pd.Series, but: Collection[str] = ()) -> pd.Series:
    """A column of labels or ids, with a blank for ``NA`` and its like, except those in ``but``."""
    kept = {value.casefold() for value in but}
    missing = strings.isin([mark for mark in MISSING if mark.casefold() not in kept])
    return strings.mask(missing, "") if missing.any() else strings


def most_bytes(strings: pd.Series) -> int:
    """The longest string's size in UTF-8: a bound on its characters that takes no counting."""
    return pc.max(pc.binary_length(pa.array(strings, pa.large_string()))).as_py() or 0


def spell(value: object) -> str:
    """One value as a text format holds it. Dates are ISO 8601, and nested values are JSON."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, list | tuple | dict):
        return to_json(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def to_json(value: object) -> str:
    """JSON on one line, with text for the types that JSON lacks."""
    return json.dumps(value, ensure_ascii=False, default=_json_stand_in)


def _json_stand_in(value: object) -> object:
    return value.tolist() if isinstance(value, _NUMPY) else spell(value)


def _plain(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):  # which Arrow doesn't count as missing
        return None
    return value.tolist() if isinstance(value, _NUMPY) else value
