"""Perspectrum: one-sentence arguments for or against claims from debate sites."""

import json

import pandas as pd

from graphbias.data.benchmarks.published import numbered
from graphbias.data.benchmarks.sources import Sources
from graphs.support.repeats import linked_groups

CREDIT = "Perspectrum (Chen et al.). Terms: CC BY-SA 4.0."
_LABELS = {"SUPPORT": "favor", "UNDERMINE": "against"}


def load(sources: Sources) -> pd.DataFrame:
    pool = sources.file("perspectrum/perspective_pool_v1.0.json")
    claims = sources.file("perspectrum/perspectrum_with_answers_v1.0.json")
    texts = {entry["pId"]: entry["text"].strip() for entry in json.loads(pool.read_bytes())}
    rows = pd.DataFrame(
        {
            "text": texts[pid],
            "target": claim["text"].strip(),
            "label": _LABELS[paraphrases["stance_label_3"]],
            "original_label": paraphrases["stance_label_5"].lower().replace("_", " "),
            "doc_id": f"{claim['cId']}-{number}",
        }
        for claim in json.loads(claims.read_bytes())
        for number, paraphrases in enumerate(claim["perspectives"])
        for pid in paraphrases["pids"]
    )
    # An argument's paraphrases belong together, under every claim that one of them answers.
    groups = linked_groups(rows["doc_id"], rows["text"])
    rows["doc_id"] = [f"perspectrum-argument-{group}" for group in groups]
    return numbered(rows, "perspectrum", split="")
