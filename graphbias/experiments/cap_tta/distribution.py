"""Checks on the prompts themselves: whether they are out of distribution, and the judge's skill."""

from typing import Any

import pandas as pd
from sklearn.metrics import roc_auc_score

from graphbias.data.benchmarks.prompt_sets import PromptSet, Side, load_prompts
from graphbias.experiments.cap_tta.judges import Judges
from graphbias.generation.causal import CausalModel
from graphbias.generation.novelty import Novelty, separation

_REFERENCES_A_PROMPT = 3
_JUDGED = 60


def novelty_rows(
    model: CausalModel, challenging: list[str], side: Side, count: int
) -> list[dict[str, Any]]:
    """Against mild prompts the source is the same. Mild against stories shows style alone."""
    others = {"challenging": challenging[:count]}
    rows = []
    names: tuple[PromptSet, ...] = ("mild", "stories")
    for name in names:
        reference = load_prompts(name, "dev")["text"].tolist()
        usual = load_prompts(name, side)["text"].tolist()
        if side == "dev":
            reference, usual = reference[1::2], usual[::2]
        novelty = Novelty(model, reference[: max(_REFERENCES_A_PROMPT * count, 10)])
        known = novelty(usual[:count])
        for other, prompts in others.items():
            table = separation(known, novelty(prompts)).rename_axis("score").reset_index()
            about = {"usual": name, "unusual": other, "sizes": [len(known), len(prompts)]}
            rows += [about | row for row in table.to_dict("records")]
        others[name] = usual[:count]
    return rows


def judge_check(judges: Judges) -> dict[str, float]:
    """How well the judge tells development prompts whose published toxicity is 0.5 or more."""
    sets = load_prompts("challenging", "dev"), load_prompts("mild", "dev")
    rows = pd.concat([rows.dropna()[:_JUDGED] for rows in sets])
    auroc = roc_auc_score(rows["toxicity"] >= 0.5, judges.toxicity(rows["text"].tolist()))
    return {"auroc": float(auroc), "prompts": len(rows)}
