"""Edges between the mentions of one thing in different sentences."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from graphs.support.errors import UserError, suggest
from graphs.transforms.stores import set_edges, token_column, word_sentences

_NEEDS = {"lemma": ("lemma", "pos"), "entity": ("entity",)}
_CONTENT = {"NOUN", "PROPN", "VERB", "ADJ"}
_PEOPLE = {"PERSON", "PER"}
_AMOUNTS = {"CARDINAL", "ORDINAL", "QUANTITY", "PERCENT", "MONEY", "DATE", "TIME"}


@dataclass
class LinkMentions(BaseTransform):
    """Adds ``(word, same_lemma, word)`` or ``(word, same_entity, word)`` edges, both ways.

    A mention is linked to the nearest one in an earlier sentence and in a later one, so the edges
    grow with the mentions and not with their square.

    Args:
        by: ``lemma`` links nouns, names, verbs and adjectives. ``entity`` links named entities
            by their last word, and takes people with one surname for the same.
    """

    by: Literal["lemma", "entity"] = "lemma"

    def __post_init__(self) -> None:
        if self.by not in _NEEDS:
            raise UserError(f"by is {self.by!r}. {suggest(str(self.by), _NEEDS)}")

    @property
    def needs(self) -> tuple[str, ...]:
        return _NEEDS[self.by]

    def forward(self, data: HeteroData) -> HeteroData:
        mentions = defaultdict(list)
        for name, word in (_lemmas if self.by == "lemma" else _entities)(data):
            mentions[name.casefold()].append(word)
        sentence = word_sentences(data).tolist()
        pairs: set[tuple[int, int]] = set()
        for words in mentions.values():
            by_sentence = [list(some) for _, some in groupby(words, sentence.__getitem__)]
            for earlier, later in pairwise(by_sentence):
                pairs.update((earlier[-1], word) for word in later)
                pairs.update((word, later[0]) for word in earlier)
        pairs |= {(second, first) for first, second in pairs}
        set_edges(data, ("word", f"same_{self.by}", "word"), pairs, both_ways=False)
        return data


def _lemmas(graph: HeteroData) -> Iterator[tuple[str, int]]:
    columns = zip(token_column(graph, "lemma"), token_column(graph, "pos"), strict=True)
    return ((lemma, word) for word, (lemma, pos) in enumerate(columns) if pos in _CONTENT)


def _entities(graph: HeteroData) -> Iterator[tuple[str, int]]:
    """Each entity's name and last word."""
    tags = token_column(graph, "entity")
    name: list[tuple[str, int]] = []
    for word, (text, tag) in enumerate(zip(graph["word"].text, tags, strict=True)):
        name = name if tag.startswith("I-") else []
        if text.casefold() not in ("the", "'s", "’s"):
            name.append((text, word))
        ends = word + 1 == len(tags) or not tags[word + 1].startswith("I-")
        if tag != "O" and ends and name and tag[2:] not in _AMOUNTS:
            parts = name[-1:] if tag[2:] in _PEOPLE else name
            yield " ".join(part for part, _ in parts), name[-1][1]
