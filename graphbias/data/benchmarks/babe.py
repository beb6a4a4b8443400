"""BABE: biased and neutral news sentences, with the words that make them biased."""

import ast

import pandas as pd

from graphbias.data.benchmarks.published import BIAS_LABELS, numbered, read_renamed
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "BABE (Spinde et al.), labelled by trained experts. Terms: AGPL-3.0 and MIT repositories; the "
    "news text is its publishers'."
)
_ORIGIN = {"news_link": "article", "outlet": "outlet", "topic": "target"}
# One outlet under two names would stand on both sides of a split by outlet.
_OUTLETS = {
    "The Federalist": "Federalist",
    "The Daily Beast": "Daily Beast",
    "Huffpost": "HuffPost",
}


def load(sources: Sources) -> pd.DataFrame:
    own = {"text": "text", "label": "label"}
    train = read_renamed(
        sources.file("babe/babe_train_dev_annomatic.csv"),
        own | _ORIGIN | {"biased_words": "cues"},
    )
    # The other two files don't say where a sentence is from, but the first release does for
    # most. Its labels were revised since, so nothing else is taken from it.
    origins = read_renamed(
        sources.file("babe/final_labels_SG2.csv"),
        {"text": "text"} | _ORIGIN,
        sep=";",
        encoding="utf-8-sig",
    ).drop_duplicates("text")
    pool, test = (
        read_renamed(sources.file(name), own).merge(origins, on="text", how="left")
        for name in ("babe/final_pool.csv", "babe/babe_test_annomatic.csv")
    )
    parts = [
        numbered(train, "train", split="train"),
        numbered(pool, "pool", split="train"),
        numbered(test, "test", split="test"),
    ]
    rows = pd.concat(parts, ignore_index=True).fillna("")
    # A blank is unknown on a neutral row too: one in twelve of those with a list has words in it.
    cues = [ast.literal_eval(words) if words else None for words in rows["cues"]]
    return rows.assign(
        label=rows["label"].map(BIAS_LABELS),
        outlet=rows["outlet"].replace(_OUTLETS),
        cues=pd.Series(cues, dtype=object),
    )
