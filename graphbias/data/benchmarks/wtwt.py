"""Will-They-Won't-They: whether tweets support or refute the rumour of a merger."""

import re

import pandas as pd

from graphbias.data.benchmarks.published import numbered
from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "Will-They-Won't-They (Conforti et al.), in a third party's copy. Terms: research use; "
    "Twitter's terms."
)
PHRASES = {
    "CVS_AET": "the merger of CVS Health and Aetna",
    "CI_ESRX": "the merger of Cigna and Express Scripts",
    "ANTM_CI": "the merger of Anthem and Cigna",
    "AET_HUM": "the merger of Aetna and Humana",
}
_LABELS = {"1": "support", "-1": "refute", "0": "comment", "2": "unrelated"}


def load(sources: Sources) -> pd.DataFrame:
    parts = []
    for merger in PHRASES:
        raw = sources.file(f"wtwt/{merger.lower()}.raw").read_text(encoding="utf-8")
        # A record is a text, the merger and the label on a line each, but a text may span lines.
        fields = re.split(rf"\n{merger}\n(-?\d)(?:\n|\Z)", raw)
        labels = [_LABELS[number] for number in fields[1::2]]
        rows = pd.DataFrame({"text": fields[:-1:2], "target": merger, "label": labels})
        parts.append(numbered(rows, merger, split=""))
    return pd.concat(parts, ignore_index=True)
