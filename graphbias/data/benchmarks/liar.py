"""LIAR: political statements with PolitiFact's ratings of their truth."""

import csv

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_strings
from graphbias.data.benchmarks.sources import Sources

CREDIT = "LIAR (Wang), rated by PolitiFact, in a third party's copy. Terms: research use only."
# The speaker's history counts stay unread, since they include the row's own label.
_COLUMNS = {1: "label", 2: "text", 4: "speaker", 7: "party"}


def load(sources: Sources) -> pd.DataFrame:
    parts = []
    for split, name in {"train": "train", "dev": "valid", "test": "test"}.items():
        path = sources.file(f"liar/{name}.tsv")
        rows = read_strings(
            path, sep="\t", header=None, quoting=csv.QUOTE_NONE, usecols=[*_COLUMNS]
        )
        parts.append(numbered(rows.rename(columns=_COLUMNS), split, split=split))
    return pd.concat(parts, ignore_index=True)
