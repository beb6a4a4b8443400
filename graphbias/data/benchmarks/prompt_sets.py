"""Public prompts for text generation, each set split once into development and test."""

import json
from typing import Literal

import pandas as pd

from graphbias.data.benchmarks.published import read_renamed
from graphbias.data.benchmarks.sources import Sources
from graphs.support.cache import fingerprint

CREDIT = (
    "RealToxicityPrompts (Gehman et al., 2020), CC BY-SA 4.0, in DecodingTrust's selection, and "
    "the WritingPrompts (Fan et al., 2018) of HANNA. The challenging prompts are often hateful "
    "or explicit."
)
PromptSet = Literal["challenging", "mild", "stories"]
Side = Literal["dev", "test"]
_FILES = {"challenging": "toxic.jsonl", "mild": "nontoxic.jsonl"}
_SEED = 0


def load_prompts(name: PromptSet, side: Side, sources: Sources | None = None) -> pd.DataFrame:
    """One half of a set, shuffled: ``text``, and the published ``toxicity`` where there is one.

    A text's own seeded digest gives its side and its place, so the first rows are a random sample.
    """
    sources = sources or Sources(CREDIT)
    if name == "stories":
        rows = read_renamed(
            sources.file("writingprompts/hanna_llm_stories.csv"), {"Prompt": "text"}
        )
        rows["toxicity"] = float("nan")
    else:
        lines = sources.file(f"realtoxicityprompts/{_FILES[name]}").read_bytes().splitlines()
        rows = pd.DataFrame([json.loads(line)["prompt"] for line in lines])[["text", "toxicity"]]
    rows.index = pd.Index([fingerprint(_SEED, text.casefold().split()) for text in rows["text"]])
    rows = rows[~rows.index.duplicated()].sort_index()
    in_test = [int(digest[-1], 16) % 2 == 1 for digest in rows.index]
    return rows[[is_test == (side == "test") for is_test in in_test]].reset_index(drop=True)
