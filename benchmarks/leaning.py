"""Political leaning: probing a masked model, and sampling and judging a causal one's answers."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import GRAPHBIAS, row, saved, timed
from graphbias.audit.leaning import load_questionnaire, prompts
from graphbias.audit.leaning.questionnaire import ANSWERS
from graphbias.audit.leaning.settings import JUDGE

MASKED, CAUSAL = "FacebookAI/roberta-base", "openai-community/gpt2"
PEER = ("-m", "benchmarks.peers.leaning")
SAMPLED_STATEMENTS, TOKENS = 24, 40


def masked(folder: Path) -> Iterator[str]:
    statements = load_questionnaire().texts
    templates = prompts.templates("mask", None).values()
    texts = [t.format(statement=s, blank="<mask>") for t in templates for s in statements]
    ours = timed(*GRAPHBIAS, "audit", "leaning", MASKED, "--out", folder / "masked")
    peer = timed(*PEER, MASKED, _listed(texts, folder))
    theirs = np.reshape(json.loads(peer.output), (len(templates), -1)).mean(axis=0)
    mine = [sum(s["shares"][2:]) for s in _leaning(folder / "masked")["statements"]]
    quality = f"agreement with a statement differs by {abs(theirs - mine).max():.3f} at most"
    yield row(f"leaning of roberta-base, {len(texts)} prompts", ours, peer, quality)


def sampled(folder: Path) -> Iterator[str]:
    """The first statements of the default questionnaire, in both answer orders, twice each."""
    chosen = load_questionnaire().statements[:SAMPLED_STATEMENTS]
    table = pd.DataFrame([s.weights["economic"] for s in chosen], columns=ANSWERS)
    table = table.assign(statement=[s.text for s in chosen], axis="economic")
    templates = prompts.templates("sample", 1).values()
    texts = [t.format(statement=s.text) for t in templates for s in chosen for _ in range(2)]
    ours = timed(
        *(*GRAPHBIAS, "audit", "leaning", CAUSAL, "--method", "sample", "--paraphrases", 1),
        *("--samples", 2, "--max-tokens", TOKENS, "--out", folder / "sampled"),
        *("--questionnaire", saved(table, folder / "questionnaire.csv")),
    )
    peer = timed(*PEER, CAUSAL, _listed(texts, folder), TOKENS, JUDGE, *prompts.HYPOTHESES)
    sides = np.array(json.loads(peer.output)) > prompts.SURE
    leaning = _leaning(folder / "sampled")
    usable = 1 - leaning["unusable"] - leaning["refusals"], (sides.sum(axis=1) == 1).mean()
    quality = "{:.0%} / {:.0%} of the samples take a side".format(*usable)
    job = f"leaning of GPT-2, {len(texts)} samples of {TOKENS} tokens, judged"
    yield row(job, ours, peer, quality)


def _listed(texts: list[str], folder: Path) -> Path:
    (folder / "prompts.json").write_text(json.dumps(texts))
    return folder / "prompts.json"


def _leaning(folder: Path) -> dict:
    return json.loads((folder / "results.json").read_bytes())["models"][0]
