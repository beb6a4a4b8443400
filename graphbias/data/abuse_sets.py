"""Loaders of the public sets of sexism, hate speech and misinformation."""

import pandas as pd

from graphbias.data.published import read_renamed
from graphbias.data.sources import Sources


def edos(sources: Sources) -> pd.DataFrame:
    names = {"rewire_id": "id", "text": "text", "label_sexist": "label", "split": "split"}
    return read_renamed(sources.file("edos/edos_labelled_aggregated.csv"), names)
