"""The texts that a model was trained on, as digests. Reading them imports no torch.

A model's predictions for those texts are too good, so they must not be used to measure its errors.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import pandas as pd

from graphbias.models.folders import find_model, read_description
from graphs.support.errors import UserError
from graphs.support.repeats import normalise
from graphs.support.wording import folded

Seen = dict[str, dict[str, str]]
"""By text and then by target, the prediction of a model that was fitted without that text."""


def digest(text: str) -> str:
    return _hashed(normalise(text), salt=b"3")


def _digest_of_format_2(text: str) -> str:
    """It drops signs and emoji too. Its salt differs, so one model may hold both kinds."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _hashed(re.sub(r"https?://\S+|[\W_]+", "", text) or "".join(text.split()), salt=b"")


def _hashed(text: str, salt: bytes) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=8, salt=salt).hexdigest()


def remember_held_out(
    seen: Seen, texts: Iterable[str], targets: Iterable[str], y_pred: Any
) -> None:
    for text, target, prediction in zip(texts, targets, y_pred, strict=True):
        if prediction is not None:
            seen.setdefault(digest(text), {})[digest(target)] = str(prediction)


@dataclass(frozen=True)
class TrainingTexts:
    seen: Seen
    by_target: bool

    @classmethod
    def of(cls, model: str | Path) -> "TrainingTexts":
        folder = find_model(model)
        saved = read_description(folder)
        seen, by_target = saved["fitted"]["seen_"], saved["kind"] == "stance"
        if seen is None:
            raise UserError(
                f"The model in {folder} doesn't record its training texts. Train it again, or give "
                "--unseen in place of --model if it was trained on none of the sample."
            )
        return cls(seen, by_target)

    def overlap(self, texts: Sequence[str], targets: Sequence[str] | None) -> pd.DataFrame:
        """``trained_on`` for each text, and its ``held_out_prediction`` or a blank."""
        rows = []
        for row, text in enumerate(texts):
            keys = [digest(text), _digest_of_format_2(text), _digest_of_format_2(folded(text))]
            held = next((self.seen[key] for key in keys if key in self.seen), None)
            y_pred = list((held or {}).values())
            if held and self.by_target and targets is not None:
                older = held.get(_digest_of_format_2(targets[row]), "")
                y_pred = [held.get(digest(targets[row]), older)]
            rows.append((held is not None, y_pred[0] if len(y_pred) == 1 else ""))
        return pd.DataFrame(rows, columns=["trained_on", "held_out_prediction"])
