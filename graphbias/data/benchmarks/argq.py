"""ArgQ: short arguments for or against 71 claims."""

import pandas as pd

from graphbias.data.benchmarks.sources import Sources
from graphbias.data.benchmarks.stance_sets import read_zerostance

CREDIT = "ArgQ (Gretz et al.), in a third party's copy. Terms: none stated."


def load(sources: Sources) -> pd.DataFrame:
    return read_zerostance(sources, "argq", {"train": "train", "val": "dev", "test": "test"})
