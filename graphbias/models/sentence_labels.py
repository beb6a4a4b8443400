"""What users say about sentences: which label means biased, the types, and the cue words."""

import inspect
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor
from torch_geometric.data import HeteroData

from graphbias.data.messages import first_few
from graphbias.models.inputs import find_label
from graphbias.nn.heads import TYPES
from graphs import align_pieces
from graphs.inputs import is_list, is_missing
from graphs.support import progress
from graphs.support.errors import UserError

_BIASED = {"biased", "bias", "1", "1.0", "true", "yes"}
_TYPE_NAMES = {
    **{code.casefold(): code for code in TYPES},
    "loaded language": "LL",
    "framing": "FR",
    "informational": "IN",
    "source restriction": "SR",
}
_NO_TYPE = {"", "none", "-", "n/a", "na"}


def biased_class(classes: np.ndarray, named: Any) -> int:
    """The position of the label that means biased."""
    labels = classes.tolist()
    if len(labels) != 2:
        raise UserError(
            f"Bias needs two labels, biased and not, but there are {len(labels)}: "
            f"{first_few(labels, 10)}. Merge or remove the others, or train a text classifier."
        )
    if labels == [0, 1] and named not in (0, 1, "0", "1") and (caller := _renumbering_caller()):
        raise UserError(
            f"scikit-learn's {caller} numbers the labels in sorted order, which hides the one that "
            'means biased. Give its number: biased=0 for "biased" and "neutral", or biased=1 for 0 '
            "and 1."
        )
    if named is not None:
        return labels.index(find_label(named, classes, "biased"))
    found = [place for place, label in enumerate(labels) if str(label).casefold() in _BIASED]
    if len(found) != 1:
        raise UserError(
            f"Which of the labels {labels[0]!r} and {labels[1]!r} means biased? "
            "Name it with the setting biased=LABEL."
        )
    return found[0]


def _renumbering_caller() -> str | None:
    """The scikit-learn routine that is fitting us, if it replaces the labels by 0 and 1.

    Those can't be told from a user's own 0 and 1 by their values, and "biased" sorts first.
    """
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module.startswith(("sklearn.ensemble", "sklearn.multiclass")):
            return "ensemble"
        is_fold = module.startswith("sklearn.") and frame.f_code.co_name == "_fit_and_predict"
        if is_fold and frame.f_locals.get("method") != "predict":
            return "cross_val_predict"
    return None


def allowed_types(values: Sequence[Any]) -> np.ndarray:
    """``[rows, 4]``: the types that each row may have, such as ``LL`` or ``LL+IN``, or none.

    A column that holds other values is something else, as BABE's outlet leanings are.
    """
    parts = [_parts(value) for value in values]
    names = {name for row in parts for name in row}
    foreign = sorted(names - _TYPE_NAMES.keys())
    if foreign:
        progress.note(
            f"The type column holds {first_few(foreign, 5)}, so it isn't taken for bias types, "
            f"which are {', '.join(TYPES)}."
        )
        parts = [[] for _ in parts]
    rows = [[code in map(_TYPE_NAMES.get, row) for code in TYPES] for row in parts]
    return np.array(rows, dtype=bool).reshape(-1, len(TYPES))


def _parts(value: Any) -> list[str]:
    if not is_list(value):
        value = [] if is_missing(value) else re.split(r"[+,;|]", str(value))
    names = (" ".join(str(part).casefold().replace("_", " ").split()) for part in value)
    return [name for name in names if name not in _NO_TYPE]


def cue_spans(text: str, cues: Any) -> list[tuple[int, int]] | None:
    """Where a sentence's cues stand, or None when they are unknown.

    ``cues`` is a list of words, phrases or ``(start, end)`` spans, or such a list as a file holds
    it: ``['radical', 'so-called']`` or ``radical; so-called``. Only whole words match.
    """
    if not is_list(cues):
        if is_missing(cues) or not str(cues).strip():
            return None
        try:
            cues = list(json.loads(cues))
        except (ValueError, TypeError):
            listed = str(cues).strip().removeprefix("[").removesuffix("]")
            cues = [cue.strip().strip("'\"") for cue in re.split("[,;|]", listed)]
    spans = []
    for cue in cues:
        if is_list(cue):
            spans.append((int(cue[0]), int(cue[1])))
        elif str(cue).strip():
            pattern = rf"(?<!\w){re.escape(str(cue).strip())}(?!\w)"
            spans += [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)]
    return spans


def mark_cues(graph: HeteroData, spans: Sequence[list[tuple[int, int]] | None]) -> Tensor:
    """For each word: 1 in a cue, 0 outside one, and -1 in a sentence whose cues are unknown."""
    words = graph["word"].span
    marks = words.new_zeros(len(words)).float()
    placed = []
    for (start, end), known in zip(graph["sentence"].span.tolist(), spans, strict=True):
        if known is None:
            marks[slice(*np.searchsorted(words[:, 0].numpy(), [start, end]))] = -1
        else:
            placed += [(start + max(a, 0), min(start + b, end)) for a, b in known]
    marks[align_pieces(words, placed)[1]] = 1
    return marks
