"""A small stance sample that is installed with the package."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_strings
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "A sample that was model-written and model-labelled for this package. It shows how the tools "
    "work, and its scores say little about real posts. Terms: MIT."
)


def load(sources: Sources) -> pd.DataFrame:
    return numbered(read_strings(sources.bundled("quickstart.csv")), "quickstart", split="")
