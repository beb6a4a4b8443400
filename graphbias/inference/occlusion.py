"""Attribution by occlusion: delete a part of a text, and see how far the prediction moves.

The model is a black box here, so the result covers all of it, whatever its network is.
"""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphbias.inference.files import parser_of
from graphs.parsing.parse import Parse
from graphs.support import progress
from graphs.support.cache import read_only
from graphs.support.errors import UserError

Span = tuple[int, int]

# Each deletion costs a prediction of the whole text. These limit them for one text, though
# even the longest is split once.
MOST_DELETIONS, MOST_WORDS_READ = 40, 100_000
_PARTS_A_SPLIT = 4
# A model has no answer for a blank text, so this stands for one.
_NOTHING = "."


@dataclass(frozen=True)
class Effects:
    """How far the predicted class's probability falls when each word, or sentence, is deleted.

    Attributes:
        spans: ``[items, 2]``, the characters of each.
        falls: positive for one that supports the prediction, negative for one that opposes it.
        alone: whether it was deleted alone. If not, it has an even share of the fall that came
            from deleting it together with its neighbours.
    """

    spans: np.ndarray
    falls: np.ndarray
    alone: np.ndarray

    @classmethod
    def unmeasured(cls, spans: np.ndarray) -> "Effects":
        return cls(spans, np.zeros(len(spans)), np.zeros(len(spans), dtype=bool))

    def within(self, span: Span) -> slice:
        """The items that lie wholly inside these characters."""
        first = int(np.searchsorted(self.spans[:, 0], span[0]))
        return slice(first, max(first, int(np.searchsorted(self.spans[:, 1], span[1], "right"))))

    def record(self, span: Span, fall: float) -> None:
        items = self.within(span)
        if count := items.stop - items.start:
            self.falls[items], self.alone[items] = fall / count, count == 1


@dataclass(frozen=True)
class Attribution:
    """A prediction, and the effects on it. Punctuation is not among the ``words``."""

    prediction: Any
    probabilities: dict[str, float]
    words: Effects
    sentences: Effects


def occlude(model: Any, text: str, target: str | None = None) -> Attribution:
    """What a fitted stance or text model's prediction for one text rests on.

    In a short text, each sentence and each word is deleted in turn. A longer one is split into
    a few parts, and the part of greatest effect a word is split again, until the budget is spent.

    Example:
        >>> words = occlude(model, text, "nuclear power").words
        >>> start, end = words.spans[words.falls.argmax()]
    """
    if model.by_sentence:
        raise UserError("A bias model labels each sentence. Give a stance or text model.")
    parse = parser_of(model).parse([text])[0]
    whole = predict_texts(model, [text], target).iloc[0]
    if pd.isna(whole["prediction"]):
        raise UserError(f"The text {text!r:.60} or its target {target!r} is blank. Fill it in.")
    column = f"p_{whole['prediction']}"

    def falls(spans: list[Span]) -> np.ndarray:
        without = predict_texts(model, [delete(text, [span]) for span in spans], target)
        return whole[column] - without[column].to_numpy(dtype=float)

    words, sentences = map(Effects.unmeasured, (_word_spans(parse), parse.sentence_spans))
    _search(falls, words, sentences)
    probabilities = {str(label): float(whole[f"p_{label}"]) for label in model.classes_}
    return Attribution(whole["prediction"], probabilities, words, sentences)


def delete(text: str, spans: Iterable[Sequence[int]]) -> str:
    """The text without these characters, and without the spaces that they leave over."""
    for start, end in sorted(map(tuple, spans), reverse=True):
        before, after = text[:start], text[end:]
        text = (before if after[:1].isalnum() else before.rstrip(" ")) + after
    return text.strip() or _NOTHING


def predict_texts(model: Any, texts: Sequence[str], target: str | None) -> pd.DataFrame:
    """``predict_table`` for texts made by deletion: no language check, progress bar or caching."""
    rows = pd.DataFrame({"text": texts, "target": target}, dtype=object)
    with progress.listening(progress.Listener()), read_only():
        return model.predict_table(rows, any_language=True)


def _search(falls: Callable[[list[Span]], np.ndarray], words: Effects, sentences: Effects) -> None:
    """Fill in the effects, from whole runs of sentences down to words, within the budget."""
    affordable = MOST_WORDS_READ // max(len(words.spans), 1)
    left = min(MOST_DELETIONS, max(affordable, _PARTS_A_SPLIT))
    # The deleted spans that can still be split, with the size of their effect a word.
    pending: dict[Span, float] = {}
    if len(sentences.spans) + len(words.spans) <= left:
        spans = [(start, end) for start, end in np.vstack([sentences.spans, words.spans]).tolist()]
    else:
        spans = _split((0, int(sentences.spans[-1, 1])), words, sentences, left)
    while spans:
        for span, fall in zip(spans, falls(spans), strict=True):
            words.record(span, fall)
            sentences.record(span, fall)
            inside = words.within(span)
            pending[span] = abs(fall) / max(inside.stop - inside.start, 1)
        left -= len(spans)
        spans = []
        while pending and not spans:
            weightiest = max(pending, key=pending.__getitem__)
            del pending[weightiest]
            spans = _split(weightiest, words, sentences, left)


def _split(span: Span, words: Effects, sentences: Effects, left: int) -> list[Span]:
    """A span's sentences, or else its words: singly if there is budget to spare, else in runs."""
    for effects in (sentences, words):
        inside = effects.within(span)
        if not effects.alone[inside].all():
            items = effects.spans[inside]
            count = len(items) if len(items) <= left // 2 else min(_PARTS_A_SPLIT, len(items))
            if count > left:
                return []
            return [(int(run[0, 0]), int(run[-1, 1])) for run in np.array_split(items, count)]
    return []


def _word_spans(parse: Parse) -> np.ndarray:
    """The parser's tokens, less punctuation. A hashtag keeps the sign that the parser cuts off."""
    spans, sign = [], (-1, -1)
    for (start, end), word in zip(parse.word_spans.tolist(), parse.words, strict=True):
        if word == "#":
            sign = start, end
        elif not all(unicodedata.category(letter).startswith("P") for letter in word):
            spans.append((sign[0] if sign[1] == start else start, end))
    return np.array(spans, dtype=int).reshape(-1, 2)
