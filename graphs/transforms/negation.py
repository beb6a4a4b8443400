"""Edges from a negator to the words in its scope."""

from dataclasses import dataclass
from unicodedata import category

from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from graphs.schema import DEPENDENCY, Direction, relation_id
from graphs.transforms.stores import set_edges, word_sentences

NEGATES = ("word", "negates", "word")

_WORDS = """
    not n't n’t nt never no nor neither none nobody nothing nowhere without cannot hardly
    nicht nichts nie niemals niemand weder ohne kein keine keinem keinen keiner keines
"""
_NEGATORS = set(_WORDS.split())
_NEW_CLAUSE = {"but", "because", "although", "though", "however", "aber", "sondern", "weil"}
_NOT_NEGATED = {("not", "only"), ("n't", "only"), ("nicht", "nur")}
_MODIFIERS = {relation_id(label) for label in ("neg", "ng", "det", "advmod")}


@dataclass
class AddNegationEdges(BaseTransform):
    """Adds ``(word, negates, word)`` edges, from an English or German negator to its scope.

    The scope is the word that it modifies, and the words after it up to the end of the clause: a
    punctuation mark, a word such as "but", or the next negator. "Not only" negates nothing.
    """

    def forward(self, data: HeteroData) -> HeteroData:
        words = [word.lower() for word in data["word"].text]
        sentence = word_sentences(data).tolist()
        negators, pairs, negator = set(), set(), None
        for place, word in enumerate(words):
            if word in _NEGATORS:
                negator = None if tuple(words[place : place + 2]) in _NOT_NEGATED else place
                negators.add(negator)
            elif negator is None or sentence[negator] != sentence[place] or _ends_clause(word):
                negator = None
            else:
                pairs.add((negator, place))
        edges = data[DEPENDENCY]
        up = edges.direction == Direction.TO_HEAD
        arcs = zip(*edges.edge_index[:, up].tolist(), edges.relation[up].tolist(), strict=True)
        pairs.update(
            (own, head) for own, head, kind in arcs if own in negators and kind in _MODIFIERS
        )
        set_edges(data, NEGATES, pairs, both_ways=False)
        return data


def _ends_clause(word: str) -> bool:
    inside = word in ("-", "#", "/", "&", "%", '"', "'", "“", "”", "‘", "’")
    return word in _NEW_CLAUSE or (not inside and all(category(c)[0] == "P" for c in word))
