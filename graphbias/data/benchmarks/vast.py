"""VAST: the stance of news comments on thousands of topics, many unseen in training."""

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_renamed
from graphbias.data.benchmarks.sources import Sources

CREDIT = "VAST (Allaway and McKeown), in third parties' copies. Terms: none stated."
_LABELS = {"0": "against", "1": "favor", "2": "none"}


def load(sources: Sources) -> pd.DataFrame:
    # `new_topic` looks like the target, but is the wrong one on the synthetic neutral rows.
    names = {"post": "text", "topic_str": "target", "label": "label", "seen?": "seen"}
    train = read_renamed(sources.file("vast/vast_train.zip"), names)
    parts = [numbered(train.assign(label=train["label"].map(_LABELS)), "train", split="train")]
    names = {"Tweet": "text", "Target 1": "target", "Stance 1": "label", "seen?": "seen"}
    for stem, split in (("val", "dev"), ("test", "test")):
        rows = read_renamed(sources.file(f"vast/raw_{stem}_all_onecol.csv"), names)
        parts.append(numbered(rows.assign(label=rows["label"].str.lower()), split, split=split))
    return pd.concat(parts, ignore_index=True)
