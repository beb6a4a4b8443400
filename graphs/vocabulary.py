"""Which words and targets may be kept in something that is saved and shared."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from graphs.support.errors import UserError
from graphs.support.privacy import private_spans
from graphs.support.repeats import split_groups

_HANDLE = re.compile(r"@ ?(\w+)")
# A handle also gets typed without its @. Only a word that is this much commoner bare is kept.
_BARE_FOR_A_WORD = 10


class TextCounts:
    """Counts in how many different texts something stands. Copies and retweets count as one."""

    def __init__(self, texts: Sequence[str], min_texts: int) -> None:
        self._texts, self._min_texts = texts, min_texts

    @cached_property
    def copies(self) -> list[int]:
        """For each text, a number that it shares with its copies."""
        return split_groups(self._texts).tolist()

    def common_words(self, words: Sequence[Sequence[str]]) -> list[str]:
        """The lower-case words in ``min_texts`` texts or more, sorted. ``words`` has each text's.

        No part of an address, link, handle or phone number counts. Where ``min_texts`` is above
        1, numbers and punctuation are left out too.
        """
        counts = self._count(map(_public_words, self._texts, words))
        handles = self._count(_HANDLE.findall(text.lower()) for text in self._texts)
        return sorted(
            word
            for word, count in counts.items()
            if count >= max(self._min_texts, _BARE_FOR_A_WORD * handles[word])
            and (self._min_texts == 1 or _is_word(word))
            and not private_spans(word)
        )

    def common_targets(self, targets: Sequence[str]) -> list[str]:
        """The targets, sorted, with ``""`` in place of those that are rare or private."""
        counts = self._count([target] for target in targets)
        return sorted(
            {
                target if count >= self._min_texts and not private_spans(target) else ""
                for target, count in counts.items()
            }
        )

    def _count(self, rows: Iterable[Iterable[str]]) -> Counter[str]:
        held: defaultdict[int, set[str]] = defaultdict(set)
        groups = self.copies if self._min_texts > 1 else range(len(self._texts))
        for group, row in zip(groups, rows, strict=True):
            held[group].update(row)
        return Counter(item for items in held.values() for item in items)


def _public_words(text: str, words: Sequence[str]) -> Iterator[str]:
    spans = private_spans(text)
    return map(str.lower, _outside(spans, text, words) if spans else words)


def _outside(spans: list[tuple[int, int]], text: str, words: Sequence[str]) -> Iterator[str]:
    """The words that share no character with a span. A tokenizer may cut one span into many."""
    place = end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0:
            raise UserError(
                f"The word {word!r} is not in its text, or is out of order. "
                "Give each text's words as they are written."
            )
        end = start + len(word)
        while place < len(spans) and spans[place][1] <= start:
            place += 1
        if place == len(spans) or end <= spans[place][0]:
            yield word


def _is_word(token: str) -> bool:
    """Whether it has a letter or an emoji, and no digit."""
    kinds = {unicodedata.category(character) for character in token}
    return "Nd" not in kinds and any(kind[0] == "L" or kind == "So" for kind in kinds)
