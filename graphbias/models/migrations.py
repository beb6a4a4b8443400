"""Bringing a stored model of an earlier format to the current one, in memory."""

import re
from typing import Any

from graphbias.models.languages import ENGLISH


def upgrade_description(saved: dict[str, Any]) -> None:
    """Change what ``model.json`` held into what the current format would."""
    settings, fitted = saved["settings"], saved["fitted"]
    if saved["format"] == 1:  # It names no language, which then follows from its parser.
        settings["probe_share"] = 1.0
        settings["min_texts"] = 1
        fitted |= {"seen_": None, "alone_": False}
        if saved["kind"] == "stance" and not settings["anchors"]:
            settings["anchors"] = list(ENGLISH.anchors)
    if saved["format"] <= 2:
        settings |= {"gnn": "interactive", "transforms": None}
        fitted |= {"spellings_": {}, "sources_": len(fitted.get("targets_", ()))}
        saved |= {"schema": {}, "encoder_format": 2}


def upgrade_weights(weights: dict[str, Any], saved: dict[str, Any]) -> dict[str, Any]:
    """The same tensors under today's names."""
    if saved["format"] > 2:
        return weights
    moves = {r"graph_path\.(?=head|project)": "branch.", r"graph_path\.": "branch.gnn."}
    if saved["settings"]["graph"] == "paper":
        moves = {r"graph_path\.(head\.)?": "branch."}
    for old, new in moves.items():
        weights = {re.sub(f"^{old}", new, name): value for name, value in weights.items()}
    return weights
