"""SemEval-2016 Task 6: the stance of tweets on seven targets."""

import csv
from typing import Any

import pandas as pd

from graphbias.data.benchmarks.published import read_strings
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "SemEval-2016 Task 6 (Mohammad et al.), with Trade Policy from the TPDG repository (Liang et "
    "al.), in a third party's copy. Terms: research use; Twitter's terms."
)
PHRASES = {
    "FM": "the feminist movement",
    "LA": "the legalization of abortion",
    "HC": "Hillary Clinton",
    "DT": "Donald Trump",
    "A": "atheism",
    "CC": "action on climate change",
    # The tweets are about the tariffs of 2019, and "favor" means support for them.
    "TP": "the trade war",
}
_CODES = {
    "Feminist Movement": "FM",
    "Legalization of Abortion": "LA",
    "Hillary Clinton": "HC",
    "Donald Trump": "DT",
    "Atheism": "A",
    "Climate Change is a Real Concern": "CC",
    "Trade Policy": "TP",
}
_FILES = [
    ("trainingdata", "train", "cp1252"),
    ("trialdata", "dev", "utf-8"),
    ("testdata-taskA", "test", "utf-8"),
    ("testdata-taskB", "test", "utf-8"),
]


def load(sources: Sources) -> pd.DataFrame:
    tabs: dict[str, Any] = {"sep": "\t", "quoting": csv.QUOTE_NONE}
    parts = []
    for stem, split, encoding in _FILES:
        path = sources.file(f"semeval2016/{stem}-all-annotations.txt")
        parts.append(read_strings(path, encoding=encoding, **tabs).assign(split=split))
    names = ["ID", "Target", "Tweet", "Stance"]
    trade = read_strings(sources.file("semeval2016/TPdata.txt"), names=names, **tabs)
    table = pd.concat([*parts, trade.assign(split="")], ignore_index=True)
    target = table["Target"].map(_CODES)
    return pd.DataFrame(
        {
            "id": target + "-" + table["ID"],
            # The organisers put this tag in place of the hashtag by which a tweet was found.
            "text": table["Tweet"].str.replace(r"(?i)\s*#semst\b", "", regex=True).str.strip(),
            "target": target,
            "label": table["Stance"].str.lower(),
            "split": table["split"],
        }
    )
