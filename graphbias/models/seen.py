"""The texts that a model was trained on, as digests. Reading them imports no torch.

A model's predictions for those texts are too good, so they must not be used to measure its errors.
"""

import json
from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

import pandas as pd

from graphbias.models.folders import DESCRIPTION, find_model
from graphs.support.errors import UserError
from graphs.support.repeats import normalise

Seen = dict[str, dict[str, str]]
"""By text and then by target, the prediction of a model that was fitted without that text."""


def digest(text: str) -> str:
    return blake2b(normalise(text).encode(errors="replace"), digest_size=8).hexdigest()


def remember_held_out(seen: Seen, texts: Iterable[str], targets: Iterable[str], said: Any) -> None:
    for text, target, prediction in zip(texts, targets, said, strict=True):
        if prediction is not None:
            seen.setdefault(digest(text), {})[digest(target)] = str(prediction)


def training_overlap(model: str, texts: Iterable[str], targets: Iterable[str]) -> pd.DataFrame:
    """``trained_on`` for each row, and its ``held_out_prediction`` or a blank."""
    folder = find_model(model)
    try:
        saved = json.loads((folder / DESCRIPTION).read_bytes())
        seen, by_target = saved["fitted"].get("seen_"), saved["kind"] == "stance"
    except (ValueError, KeyError) as error:
        raise UserError(f"The model in {folder} is damaged ({error}). Train it again.") from error
    if seen is None:
        raise UserError(
            f"The model in {folder} doesn't record which texts it was trained on. Train it again."
        )
    rows = []
    for text, target in zip(texts, targets, strict=True):
        held = seen.get(digest(text))
        rows.append((held is not None, (held or {}).get(digest(target * by_target), "")))
    return pd.DataFrame(rows, columns=["trained_on", "held_out_prediction"])
