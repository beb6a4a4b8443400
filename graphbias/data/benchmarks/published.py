"""Reading a published file, whose format is known and needs no guessing."""

from pathlib import Path
from typing import Any

import pandas as pd

BIAS_LABELS = {"0": "neutral", "1": "biased", "NOT BIASED": "neutral", "BIASED": "biased"}


def read_strings(path: Path, **layout: Any) -> pd.DataFrame:
    """Every cell as the string that the file holds. ``layout`` goes to `pandas.read_csv`."""
    return pd.read_csv(path, dtype=str, na_filter=False, **layout)


def read_renamed(path: Path, names: dict[str, str], **layout: Any) -> pd.DataFrame:
    """Only the columns in ``names``, under our names for them."""
    return read_strings(path, usecols=[*names], **layout)[[*names]].rename(columns=names)


def numbered(rows: pd.DataFrame, prefix: str, *, split: str) -> pd.DataFrame:
    """The rows of one file with a split and ids. A pinned file keeps its order, so ids last."""
    return rows.assign(id=[f"{prefix}-{number}" for number in range(len(rows))], split=split)
