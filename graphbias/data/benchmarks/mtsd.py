"""Multi-Target Stance: tweets on the US primaries of 2016, each labelled for two candidates."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_strings
from graphbias.data.benchmarks.sources import Sources
from graphbias.data.benchmarks.stance_sets import with_text_ids

CREDIT = (
    "Multi-Target Stance (Sobhani et al.), in a third party's copy. Terms: an Apache-2.0 "
    "repository; Twitter's terms."
)
PHRASES = {"Hilary Clinton": "Hillary Clinton"}
_LABELS = {"0": "against", "1": "none", "2": "favor"}


def load(sources: Sources) -> pd.DataFrame:
    table = read_strings(sources.file("mtsd/preprocessed.csv"))
    # This copy puts the target before the tweet, as in "Ted Cruz. What a ...".
    parts = table["text"].str.partition(". ")
    rows = pd.DataFrame(
        {"text": parts[2].str.strip(), "target": parts[0], "label": table["label"].map(_LABELS)}
    )
    return with_text_ids(numbered(rows, "mtsd", split=""), "mtsd")
