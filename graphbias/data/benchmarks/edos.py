"""EDOS: sexism in posts from Gab and Reddit."""

import pandas as pd

from graphbias.data.benchmarks.published import read_renamed
from graphbias.data.benchmarks.sources import Sources

CREDIT = "EDOS (Kirk et al.), labelled by trained annotators. It holds hateful text. Terms: CC0."


def load(sources: Sources) -> pd.DataFrame:
    names = {"rewire_id": "id", "text": "text", "label_sexist": "label", "split": "split"}
    return read_renamed(sources.file("edos/edos_labelled_aggregated.csv"), names)
