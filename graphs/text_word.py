"""The graph that links documents through the words they share, and values spread over it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from graphs.inputs import as_rows
from graphs.vocabulary import TextCounts

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


@dataclass(frozen=True)
class TextWordGraph:
    """Text nodes and word nodes, with an edge wherever a text holds a word that another holds too.

    Attributes:
        words: in lower case, with no punctuation among them.
        weights: ``[texts, words]``. Inverse document frequencies, scaled to unit length by text.
    """

    words: list[str]
    idf: np.ndarray
    weights: csr_array

    @classmethod
    def of(
        cls,
        texts: Iterable[Sequence[str]],
        *,
        originals: Iterable[str] | None = None,
        min_texts: int = 2,
    ) -> TextWordGraph:
        """The graph of some texts. No address, link, handle or phone number becomes a node.

        Args:
            texts: a list of words for each, such as ``graph["word"].text``.
            originals: the texts as written, which show an address that a tokenizer cut up.
            min_texts: a word must stand in so many different texts, and in two at the least.
        """
        rows = list(texts)
        written = map(" ".join, rows) if originals is None else originals
        counted = TextCounts(as_rows(written, "originals", len(rows)), max(min_texts, 2))
        sets = [_distinct(words) for words in rows]
        counts = Counter(word for words in sets for word in words)
        words = [word for word in counted.common_words(rows) if word in counts]
        number = {word: place for place, word in enumerate(words)}
        idf = 1 + np.log((1 + len(sets)) / (1 + np.array([counts[word] for word in words])))
        pairs = [
            (row, number[word]) for row, own in enumerate(sets) for word in own if word in number
        ]
        text, word = np.array(pairs, dtype=int).reshape(-1, 2).T
        length = np.sqrt(np.bincount(text, idf[word] ** 2, len(sets)))
        weights = csr_array((idf[word] / length[text], (text, word)), shape=(len(sets), len(words)))
        return cls(words, idf, weights)

    def to_pyg(self) -> HeteroData:
        """``text`` and ``word`` nodes, and weighted ``(text, holds, word)`` edges."""
        import torch
        from torch_geometric.data import HeteroData

        graph, edges = HeteroData(), self.weights.tocoo()
        graph["text"].num_nodes = self.weights.shape[0]
        graph["word"].update({"num_nodes": len(self.words), "text": self.words})
        graph["text", "holds", "word"].edge_index = torch.from_numpy(np.stack(edges.coords)).long()
        graph["text", "holds", "word"].edge_weight = torch.from_numpy(edges.data).float()
        return graph

    def spread(self, values: np.ndarray, strength: float) -> WordVotes:
        """Pass the texts' values, ``[texts, columns]``, to their words, for any text to collect.

        A text collects the weighted mean of its neighbours' values, taken from the mean of all.
        Votes are scaled to ``strength`` times the values' standard deviation, so that a tight
        cluster of texts can't drown out what each text says itself.
        """
        own = values - values.mean(axis=0)
        mass, votes = self.weights.sum(axis=0), self.weights.T @ own
        heard = self.weights @ votes / np.maximum(self.weights @ mass, 1e-12)[:, None]
        scale = strength * own.std() / heard.std() if heard.std() > 1e-9 else 0.0
        table = np.column_stack([mass, scale * votes]) * self.idf[:, None]
        return WordVotes(dict(zip(self.words, table.tolist(), strict=True)), values.shape[1])


@dataclass(frozen=True)
class WordVotes:
    """For each word, its weight and then its weighted votes. Both fields are plain JSON."""

    table: dict[str, list[float]]
    columns: int

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """What the graph adds to the values of a text with these words."""
        rows = [self.table[word] for word in _distinct(words) if word in self.table]
        if not rows:
            return np.zeros(self.columns)
        total = np.sum(rows, axis=0)
        return total[1:] / total[0]


def _distinct(words: Sequence[str]) -> list[str]:
    return sorted({word.lower() for word in words if any(map(str.isalnum, word))})
