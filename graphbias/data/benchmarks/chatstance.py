"""CHATStance: texts and claims that ChatGPT wrote and labelled."""

import pandas as pd

from graphbias.data.benchmarks.sources import Sources
from graphbias.data.benchmarks.stance_sets import read_zerostance, with_text_ids

CREDIT = (
    "CHATStance (Zhao et al., ZeroStance), written and labelled by ChatGPT. Terms: none stated."
)


def load(sources: Sources) -> pd.DataFrame:
    rows = read_zerostance(sources, "chatstance", {"train": "train", "val": "dev"})
    return with_text_ids(rows, "chatstance")
