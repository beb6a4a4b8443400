"""Nodes for the categories of a lexicon."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from graphs.support.errors import UserError
from graphs.transforms.stores import set_edges, token_column

IN_CATEGORY = ("word", "in_category", "lexicon")


def _default_lexicon() -> dict[str, list[str]]:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {category: words.split() for category, words in listed.items()}


@dataclass
class AddLexiconNodes(BaseTransform):
    """Adds a ``lexicon`` node for each category that the text uses, linked both ways to its words.

    A node has the category's name as ``text``, and as ``node_id`` its place among the sorted
    names. The store's ``num_ids`` is the number of categories, for an embedding's size.

    Args:
        lexicon: each category's words, in any case. An entry may be a phrase, or a stem that
            ends in ``*``. The default is a small, model-written English one.
        lemmas: whether a word also matches by its lemma.
    """

    lexicon: Mapping[str, Iterable[str]] = field(default_factory=_default_lexicon)
    lemmas: bool = True

    def __post_init__(self) -> None:
        self.lexicon = _checked(self.lexicon)
        self._ids = defaultdict(list)
        for node_id, entries in enumerate(self.lexicon.values()):
            for entry in entries:
                self._ids[entry].append(node_id)
        self._beginnings = {entry[:end] for entry in self._ids for end in range(len(entry))}

    @property
    def needs(self) -> tuple[str, ...]:
        return ("lemma",) if self.lemmas else ()

    def forward(self, data: HeteroData) -> HeteroData:
        pairs = {
            (word, node_id)
            for entry, words in self._candidates(data)
            for node_id in self._ids.get(entry, ())
            for word in words
        }
        used, names = sorted({node_id for _, node_id in pairs}), list(self.lexicon)
        nodes = data["lexicon"]
        nodes.num_nodes, nodes.num_ids = len(used), len(names)
        nodes.text = [names[node_id] for node_id in used]
        nodes.node_id = torch.tensor(used, dtype=torch.long)
        row = {node_id: place for place, node_id in enumerate(used)}
        set_edges(data, IN_CATEGORY, ((word, row[own]) for word, own in pairs), both_ways=True)
        return data

    def _candidates(self, graph: HeteroData) -> Iterator[tuple[str, range]]:
        """What might be an entry, with the words that it covers."""
        words, spans = [word.lower() for word in graph["word"].text], graph["word"].span.tolist()
        lemmas = token_column(graph, "lemma") if self.lemmas else words
        for first, (phrase, lemma) in enumerate(zip(words, lemmas, strict=True)):
            covered = range(first, first + 1)
            yield from ((phrase, covered), (lemma.lower(), covered))
            for end in range(1, len(phrase) + 1):
                if phrase[:end] not in self._beginnings:
                    break
                yield phrase[:end] + "*", covered
            for last in range(first + 1, len(words)):
                if phrase not in self._beginnings:
                    break
                phrase += " " * (spans[last - 1][1] < spans[last][0]) + words[last]
                yield phrase, range(first, last + 1)


def _checked(lexicon: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
    fix = 'Give each category a list of words, as in {"hedge": ["maybe", "perhaps"]}.'
    if not isinstance(lexicon, Mapping) or not lexicon:
        raise UserError(f"The lexicon is {lexicon!r:.60}. {fix}")
    checked = {}
    for category, given in lexicon.items():
        words = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [0]
        if not all(isinstance(word, str) for word in [category, *words]):
            raise UserError(f"The lexicon's category {category!r} is {given!r:.60}. {fix}")
        checked[category] = sorted({" ".join(str(word).lower().split()) for word in words})
    return dict(sorted(checked.items()))
