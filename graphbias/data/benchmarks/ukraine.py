"""Bias and framing in news sentences on Ukraine."""

import pandas as pd

from graphbias.data.benchmarks.published import BIAS_LABELS, numbered, read_strings
from graphbias.data.benchmarks.sources import Sources

CREDIT = "News sentences on Ukraine (Färber et al.), labelled by crowd workers. Terms: none stated."


def load(sources: Sources) -> pd.DataFrame:
    bias, framing = (
        read_strings(
            sources.file(f"ukraine_news/sentences-with-binary-labels-{kind}.csv"),
            names=["text", "label"],
        )
        for kind in ("bias", "framing")
    )
    framed = framing["label"] == "1"
    rows = bias.assign(
        label=bias["label"].mask(framed, "1").map(BIAS_LABELS),
        type=framed.map({True: "FR", False: ""}),
    )
    return numbered(rows, "ukraine", split="")
