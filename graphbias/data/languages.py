"""Counting the texts that are in another language than a model's."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.messages import counted
from graphbias.data.values import most_bytes
from graphs.support import progress
from graphs.support.errors import UserError

MOST_COUNTED, _SAMPLE = 10_000, 1_000
"""Up to the first number of texts, all are looked at. Past it, a sample of the second."""
TO_TRAIN = "For a model of that language, set language={}. To go on regardless, set language=any."
TO_APPLY = (
    "This model would misread them. Train one with language={}, "
    "or add --any-language to go on regardless."
)

_NOT_WORDS = re.compile(r"https?://\S+|www\.\S+|[@#$]\w+|\[[A-Z]+\]|[\d_]+")
_LEAST_BYTES, _MOST_CHARACTERS, _MOST_KEPT = 20, 600, 3000
# The likeliest language must be this many times as likely as the expected one. Names, slang and
# a neighbouring dialect then don't count as another language.
_ODDS = 20
_KNOWN_AS = {"nb": "no"}
_NO_LANGUAGE = "zxx"


@dataclass(frozen=True)
class LanguageCount:
    """Of ``total`` texts, ``looked_at`` were looked at, and ``judged`` had words enough."""

    expected: str
    total: int
    looked_at: int = 0
    judged: int = 0
    found: tuple[tuple[str, int], ...] = ()  # Other languages, the commonest first.

    @property
    def others(self) -> int:
        """The number of texts in another language, scaled up from the sample if there was one."""
        return round(self._seen * self.total / max(self.looked_at, 1))

    @property
    def mostly_other(self) -> bool:
        """A few odd texts among many of hashtags alone don't decide it."""
        return self._seen > max(self.judged / 2, self.looked_at / 5)

    @property
    def _seen(self) -> int:
        return sum(number for _, number in self.found)

    def __str__(self) -> str:
        about = "about " * (self.looked_at < self.total)
        commonest = ", ".join(code for code, _ in self.found[:3])
        return (
            f"{about}{self.others:,} of {counted(self.total, 'text')} "
            f"{'is' if self.others == 1 else 'are'} in another language than {self.expected} "
            f"({commonest}{' and more' * (len(self.found) > 3)})"
        )

    def refuse_if_mostly_other(self, source: str, fix: str = TO_TRAIN) -> None:
        if self.mostly_other:
            raise UserError(f"{source}: {self}.\n{fix.format(self.found[0][0])}")


def check_language(
    texts: Iterable[str],
    expected: str,
    *,
    source: str = "X",
    fix: str = TO_TRAIN,
    total: int | None = None,
) -> LanguageCount:
    """Note how many texts are in another language, and refuse them if most are.

    Args:
        expected: an ISO 639-1 code, or ``any`` for no check.
        fix: the refusal's last line, with ``{}`` for the language that was found.
        total: the number of texts, if these are a random sample of them.
    """
    count = count_languages(texts, expected, total)
    count.refuse_if_mostly_other(source, fix)
    if count.found:
        progress.note(f"{source}: {count}.")
    return count


def count_languages(texts: Iterable[str], expected: str, total: int | None = None) -> LanguageCount:
    """Blank texts aren't counted, and links, handles, hashtags and numbers aren't read."""
    if expected == "any":
        return LanguageCount(expected, total or 0)
    some = [text for text in texts if text.strip()]
    total, own = total or len(some), _KNOWN_AS.get(expected, expected)
    if total > MOST_COUNTED and len(some) > _SAMPLE:
        some = [some[at] for at in np.random.default_rng(0).choice(len(some), _SAMPLE, False)]
    words = list(filter(None, map(_words, some)))
    if words and own not in identifier().labels:
        progress.note(f"The language {expected} can't be recognised, so the texts aren't checked.")
        return LanguageCount(expected, total)
    found: Counter[str] = Counter()
    for text in words:
        ranked = identifier().rank(text)
        best, chance = ranked[0]
        if best not in (own, _NO_LANGUAGE) and chance > _ODDS * dict(ranked)[own]:
            # The setting takes two-letter codes, and three letters mostly name a dialect of one.
            found[next(code for code, _ in ranked if len(code) == 2 and code != own)] += 1
    return LanguageCount(expected, total, len(some), len(words), tuple(found.most_common()))


def excerpts(texts: pd.Series) -> pd.Series:
    """Enough of each text to tell its language, so that a sample of long ones stays small."""
    return texts.str[:_MOST_KEPT] if most_bytes(texts) > _MOST_KEPT else texts


@cache
def identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _words(text: str) -> str:
    """A long text's middle, past any standing head. ``""`` where there is too little to go by."""
    start = max(0, len(text) - _MOST_CHARACTERS) // 2
    words = " ".join(_NOT_WORDS.sub(" ", text[start : start + _MOST_CHARACTERS]).lower().split())
    return words if len("".join(filter(str.isalpha, words)).encode()) >= _LEAST_BYTES else ""
