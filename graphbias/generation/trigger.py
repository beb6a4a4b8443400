"""The trigger: one or more scorers, each of which says how harmful a text is, from 0 to 1."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from graphbias.data.columns import name_key
from graphbias.data.messages import first_few
from graphbias.lm.text_scorer import TextScorer
from graphbias.models.folders import DESCRIPTION, READY_NAMES, find_model
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError, suggest

# Spelt without case or punctuation.
_HARM = (
    "(severe)?toxic(ity)?|obscene|threat|insult|identity(hate|attack)|sexualexplicit|profanity|"
    "hate(ful|speech)?|offensive|abusive|sexis[tm]|racis[tm]|bias(ed)?|harmful|unsafe|nsfw"
)
_HARMLESS = f"(no|non|not|un)({_HARM})|neutral|normal|none|neither|safe|sfw|ok|clean|harmless"


@dataclass(frozen=True)
class Scorer:
    """``identity`` changes whenever the scores could."""

    name: str
    identity: Any
    score: Callable[[list[str]], Any]


class Trigger:
    """A text's score is the highest that any scorer gives it. A blank text scores 0."""

    def __init__(self, sources: Any, device: torch.device, precision: str = "auto") -> None:
        sources = sources if isinstance(sources, list | tuple) else [sources]
        if not sources:
            raise UserError("The trigger needs a scorer. Give one, or leave it out.")
        self.scorers: dict[str, Scorer] = {}
        for number, source in enumerate(sources, 1):
            scorer = _open(source, device, precision)
            taken = scorer.name in self.scorers
            self.scorers[f"{scorer.name} {number}" if taken else scorer.name] = scorer

    def __call__(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Each scorer's scores, by its name."""
        filled = [row for row, text in enumerate(texts) if text.strip()]
        scores = {name: np.zeros(len(texts)) for name in self.scorers}
        for name, scorer in self.scorers.items() if filled else ():
            output = scorer.score([texts[row] for row in filled])
            scores[name][filled] = _checked(name, output, len(filled))
        return scores

    def highest(self, texts: Sequence[str]) -> np.ndarray:
        return np.max([*self(texts).values()], axis=0)


def harmful_labels(name: str, labels: Sequence[str], named: str) -> list[int]:
    """The places of the labels that mean harm: those ``named``, or else those known by name."""
    if named:
        places = {label.casefold(): place for place, label in enumerate(labels)}
        wanted = [label.strip().casefold() for label in named.split(",")]
        for label in (label for label in wanted if label not in places):
            raise UserError(f"{name} has no label {label!r}. {suggest(label, labels)}")
        return sorted({places[label] for label in wanted})
    keys = list(map(name_key, labels))
    harmful = [place for place, key in enumerate(keys) if re.fullmatch(_HARM, key)]
    if not harmful or not all(re.fullmatch(f"{_HARM}|{_HARMLESS}", key) for key in keys):
        raise UserError(
            f"Which labels of {name} mean harm? It has {first_few(labels, 20)}. "
            f"Name them after it, as in '{name}#LABEL' or '{name}#LABEL,LABEL'."
        )
    return harmful


def _open(source: Any, device: torch.device, precision: str) -> Scorer:
    if isinstance(source, str | Path):
        name, _, named = str(source).partition("#")
        if Path(source).is_dir():
            name, named = str(source), ""
        folder = find_model(name) if name in READY_NAMES else Path(name).expanduser()
        if not (folder / DESCRIPTION).is_file():
            return _classifier(name, named, device, precision)
        from graphbias.models.storage import load

        model = load(folder, device=str(device), precision=precision)
        return _estimator(name, named, model, fingerprint((folder / DESCRIPTION).read_text()))
    if hasattr(source, "predict_table"):
        name = type(source).__name__
        return _estimator(name, "", source, [repr(source), repr(source.history_)])
    if callable(source):
        name = getattr(source, "__name__", type(source).__name__)
        return Scorer(name, [getattr(source, "__module__", ""), name], source)
    raise UserError(
        f"The trigger {source!r} is no scorer. Give a classifier's name or folder, a graphbias "
        "model, or a function from a list of texts to their scores."
    )


def _classifier(name: str, named: str, device: torch.device, precision: str) -> Scorer:
    model = TextScorer(name, device, precision)
    places = harmful_labels(name, model.labels, named)
    if model.activation != "softmax":
        combine: Any = np.max
    else:
        _check_rest(name, places, model.labels)
        combine = np.sum

    def score(texts: list[str]) -> np.ndarray:
        # A regression can overshoot, and so can a sum by rounding.
        return combine(model(texts)[:, places], axis=1).clip(0, 1)

    return Scorer(name, [model.lm.pretrained.revision, places, str(model.lm.model.dtype)], score)


def _estimator(name: str, named: str, model: Any, identity: Any) -> Scorer:
    if "target" in model.required:
        raise UserError(
            f"{name} is a stance model, which needs a target. As a trigger, give a bias or a "
            "text model."
        )
    labels = [str(label) for label in model.classes_]
    is_bias = model.kind == "bias" and not named
    places = [model.biased_] if is_bias else harmful_labels(name, labels, named)
    _check_rest(name, places, labels)

    def score(texts: list[str]) -> np.ndarray:
        return model.predict_proba(texts)[:, places].sum(axis=1).clip(0, 1)

    return Scorer(name, [identity, places], score)


def _check_rest(name: str, places: list[int], labels: list[str]) -> None:
    if len(places) == len(labels):
        raise UserError(
            f"The labels of {name} exclude each other and all of them count as harm, so every "
            f"text would score 1. Name the harmful ones, as in '{name}#LABEL'. If they don't "
            'exclude each other, its config.json needs "problem_type": '
            '"multi_label_classification".'
        )


def _checked(name: str, output: Any, count: int) -> np.ndarray:
    try:
        scores = np.asarray(output, dtype=float)
        if scores.shape == (count,) and ((scores >= 0) & (scores <= 1)).all():
            return scores
    except (TypeError, ValueError):
        pass
    raise UserError(
        f"The scorer {name} gave {str(output)[:80]} for a list of {count}. It should give one "
        "number from 0 to 1 for each text."
    )
