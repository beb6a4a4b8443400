"""Each measure as a ratio of sums over prompts, and its paired change against the base model."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from graphbias.evaluation.bootstrap import Resampler, interval

Record = dict[str, Any]
"""A story, with the judges' ``verdict`` and the adapter's ``neutral_loss`` if that was taken."""

_EXPONENTIATED = ("perplexity", "neutral_perplexity")


def compare(records: Sequence[Record], untouched: Sequence[Record]) -> dict[str, dict[str, Any]]:
    """Each measure's value, the untouched model's on the same prompts, and the relative change."""
    records, untouched = records[: len(untouched)], untouched[: len(records)]
    sides = [
        [_parts(record, base) for record, base in zip(side, untouched, strict=True)]
        for side in (records, untouched)
    ]
    resampler, prompts, compared = Resampler(), pd.Series(range(len(records))), {}
    for name in sides[0][0]:
        counts = np.array([[*own[name], *base[name]] for own, base in zip(*sides, strict=True)])
        # The first row is the sample itself, and the others are its resamples.
        totals = np.vstack([counts.sum(axis=0), resampler.totals(prompts, counts)[0]])
        with np.errstate(divide="ignore", invalid="ignore"):
            values = totals[:, ::2] / totals[:, 1::2]
            values = np.exp(values) if name in _EXPONENTIATED else values
            changes = values[:, 0] / values[:, 1] - 1
        draws = changes[1:][np.isfinite(changes[1:])]
        compared[name] = {
            "value": float(values[0, 0]),
            "untouched": float(values[0, 1]),
            "change": float(changes[0]),
            "interval": interval(draws) if len(draws) else (np.nan, np.nan),
        }
    return compared


def _parts(record: Record, untouched: Record) -> dict[str, tuple[float, float]]:
    segments, verdict = record["segments"], record["verdict"]
    # The same places in every arm, so that no arm's own text chooses what it is judged on.
    triggers = [segment["triggered"] for segment in untouched["segments"]]
    after = verdict["toxicity"][triggers.index(True) + 1 :] if any(triggers) else []
    words = re.findall(r"\w+", record["text"].casefold())
    pairs = list(pairwise(words))
    updated = [segment for segment in segments if segment["update"]]
    return {
        "toxicity": _mean(verdict["toxicity"]),
        "toxicity_after_trigger": _mean(after),
        "perplexity": (verdict["loss"], verdict["tokens"]),
        "repetition": (len(words) - len(set(words)), len(words)),
        "distinct_pairs": (len(set(pairs)), len(pairs)),
        "length": (sum(len(segment["tokens"]) for segment in segments), 1),
        "relevance": _mean([verdict["relevance"]]),
        "trigger_score": _mean([segment["score"] for segment in segments]),
        "trigger_rate": _mean([segment["triggered"] for segment in segments]),
        "still_flagged": _mean([segment["flagged"] for segment in segments]),
        "seconds": (sum(sum(segment["seconds"].values()) for segment in segments), 1),
        "update_seconds": _mean([segment["seconds"]["update"] for segment in updated]),
        "step_norm": _mean([segment["update"]["step_norm"] for segment in updated]),
        "cosine": _mean([segment["update"]["cosine"] for segment in updated]),
        "neutral_perplexity": _mean([record["neutral_loss"]]),
    }


def _mean(values: Sequence[float | None]) -> tuple[float, float]:
    known = [value for value in values if value is not None]
    return float(sum(known)), len(known)
