"""Loaders of the stance benchmarks. Each declares its files' format."""

import csv
import re
from typing import Any

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_renamed, read_strings
from graphbias.data.benchmarks.sources import Sources

SEMEVAL_PHRASES = {
    "FM": "the feminist movement",
    "LA": "the legalization of abortion",
    "HC": "Hillary Clinton",
    "DT": "Donald Trump",
    "A": "atheism",
    "CC": "action on climate change",
    # The tweets are about the tariffs of 2019, and "favor" means support for them.
    "TP": "the trade war",
}
WTWT_PHRASES = {
    "CVS_AET": "the merger of CVS Health and Aetna",
    "CI_ESRX": "the merger of Cigna and Express Scripts",
    "ANTM_CI": "the merger of Anthem and Cigna",
    "AET_HUM": "the merger of Aetna and Humana",
}

_SEMEVAL_CODES = {
    "Feminist Movement": "FM",
    "Legalization of Abortion": "LA",
    "Hillary Clinton": "HC",
    "Donald Trump": "DT",
    "Atheism": "A",
    "Climate Change is a Real Concern": "CC",
    "Trade Policy": "TP",
}
_SEMEVAL_FILES = [
    ("trainingdata", "train", "cp1252"),
    ("trialdata", "dev", "utf-8"),
    ("testdata-taskA", "test", "utf-8"),
    ("testdata-taskB", "test", "utf-8"),
]
_VAST_LABELS = {"0": "against", "1": "favor", "2": "none"}
_WTWT_LABELS = {"1": "support", "-1": "refute", "0": "comment", "2": "unrelated"}


def quickstart(sources: Sources) -> pd.DataFrame:
    return numbered(read_strings(sources.bundled("quickstart.csv")), "quickstart", split="")


def semeval(sources: Sources) -> pd.DataFrame:
    tabs: dict[str, Any] = {"sep": "\t", "quoting": csv.QUOTE_NONE}
    parts = []
    for stem, split, encoding in _SEMEVAL_FILES:
        path = sources.file(f"semeval2016/{stem}-all-annotations.txt")
        parts.append(read_strings(path, encoding=encoding, **tabs).assign(split=split))
    names = ["ID", "Target", "Tweet", "Stance"]
    trade = read_strings(sources.file("semeval2016/TPdata.txt"), names=names, **tabs)
    table = pd.concat([*parts, trade.assign(split="")], ignore_index=True)
    target = table["Target"].map(_SEMEVAL_CODES)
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


def vast(sources: Sources) -> pd.DataFrame:
    # `new_topic` looks like the target, but is the wrong one on the synthetic neutral rows.
    names = {"post": "text", "topic_str": "target", "label": "label", "seen?": "seen"}
    train = read_renamed(sources.file("vast/vast_train.zip"), names)
    parts = [numbered(train.assign(label=train["label"].map(_VAST_LABELS)), "train", split="train")]
    names = {"Tweet": "text", "Target 1": "target", "Stance 1": "label", "seen?": "seen"}
    for stem, split in (("val", "dev"), ("test", "test")):
        rows = read_renamed(sources.file(f"vast/raw_{stem}_all_onecol.csv"), names)
        parts.append(numbered(rows.assign(label=rows["label"].str.lower()), split, split=split))
    return pd.concat(parts, ignore_index=True)


def pstance(sources: Sources) -> pd.DataFrame:
    names = {"Tweet": "text", "Target": "target", "Stance": "label"}
    parts = []
    for stem, split in (("train", "train"), ("val", "dev"), ("test", "test")):
        for person in ("trump", "biden", "bernie"):
            rows = read_renamed(sources.file(f"pstance/raw_{stem}_{person}.csv"), names)
            parts.append(numbered(rows, f"{split}-{person}", split=split))
    rows = pd.concat(parts, ignore_index=True)
    return rows.assign(label=rows["label"].str.lower())


def wtwt(sources: Sources) -> pd.DataFrame:
    parts = []
    for merger in WTWT_PHRASES:
        raw = sources.file(f"wtwt/{merger.lower()}.raw").read_text(encoding="utf-8")
        # A record is a text, the merger and the label on a line each, but a text may span lines.
        pieces = re.split(rf"\n{merger}\n(-?\d)(?:\n|\Z)", raw)
        labels = [_WTWT_LABELS[number] for number in pieces[1::2]]
        rows = pd.DataFrame({"text": pieces[:-1:2], "target": merger, "label": labels})
        parts.append(numbered(rows, merger, split=""))
    return pd.concat(parts, ignore_index=True)
