"""P-Stance: the stance of tweets on Trump, Biden and Sanders."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_renamed
from graphbias.data.benchmarks.sources import Sources

CREDIT = "P-Stance (Li et al.), in a third party's copy. Terms: none stated; Twitter's terms."


def load(sources: Sources) -> pd.DataFrame:
    names = {"Tweet": "text", "Target": "target", "Stance": "label"}
    parts = []
    for stem, split in (("train", "train"), ("val", "dev"), ("test", "test")):
        for person in ("trump", "biden", "bernie"):
            rows = read_renamed(sources.file(f"pstance/raw_{stem}_{person}.csv"), names)
            parts.append(numbered(rows, f"{split}-{person}", split=split))
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(label=rows["label"].str.lower())
