"""The three corrections of a stance model, for targets that it has no labels on."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch_geometric.data import HeteroData

from graphbias.encoders.encoder import Pair, Tokens
from graphbias.models.documents import Document
from graphbias.nn.batches import add_tokens, summarise
from graphs.text_word import TextWordGraph, WordVotes
from graphs.vocabulary import TextCounts

# On development data, propagation hurt where a target had labels of its own, and at full strength
# where it had few texts.
_MOST_LABELLED, _TEXTS_FOR_FULL_STRENGTH = 50, 500
# A GNN that has seen one target can't tell its words from stance. On development data it cost up
# to 15 points on a new target, and gained on average once it had seen two.
_WEIGHT_AFTER_ONE_TARGET = 0.1


@dataclass(frozen=True)
class ContentFreeCalibration:
    """Before the network: subtract ``share`` of the states that a target gives to any text.

    Each target shifts the encoder's states in its own way, which a probe mistakes for stance.
    Reading its hypothesis beside ``texts`` about nothing measures that shift.
    """

    texts: Sequence[str]
    share: float
    with_first: bool

    def pairs(self, documents: Iterable[Document]) -> list[Pair]:
        hypotheses = dict.fromkeys(document.hypothesis for document in documents)
        return [
            (text, hypothesis) for hypothesis in hypotheses for text in self.texts if self.share
        ]

    def shifts(self, pairs: Sequence[Pair], tokens: Sequence[Tokens]) -> dict[str | None, Tensor]:
        """By hypothesis, what to subtract from the probe's features: ``[1, features]``."""
        together = add_tokens(HeteroData(), tokens)
        features = summarise(together["token"].x.float(), together, self.with_first)
        hypotheses = dict.fromkeys(hypothesis for _, hypothesis in pairs)
        means = features.view(len(hypotheses), 1, -1, features.size(1)).mean(dim=2)
        return dict(zip(hypotheses, means * self.share, strict=True))


@dataclass(frozen=True)
class UnseenTargetWeight:
    """After the network: the GNN's logits count in full on ``seen`` targets, else by ``weight``."""

    seen: frozenset[str]
    weight: float

    @classmethod
    def of(
        cls, seen: Iterable[str], transfer: float | str, sources: int, has_probe: bool
    ) -> "UnseenTargetWeight":
        automatic = _WEIGHT_AFTER_ONE_TARGET if sources == 1 and has_probe else 1.0
        return cls(frozenset(seen), automatic if transfer == "auto" else float(transfer))

    def __call__(self, documents: Iterable[Document]) -> list[float]:
        return [1.0 if document.target in self.seen else self.weight for document in documents]


@dataclass(frozen=True)
class LabelPropagation:
    """Last: add the votes that a target's unlabelled texts gave to the words of a text."""

    votes: dict[str, dict[str, list[float]]]
    classes: int

    @classmethod
    def fit(
        cls,
        unlabeled: Sequence[Document],
        labelled: Sequence[Document],
        predict: Callable[[list[Document]], tuple[list[list[str]], np.ndarray]],
        *,
        classes: int,
        strength: float,
        min_texts: int,
    ) -> "LabelPropagation":
        """``predict`` gives each document's words, and the logits to propagate."""
        labels, votes = Counter(document.target for document in labelled), {}
        by_target: dict[str | None, list[Document]] = {}
        for document in unlabeled:
            by_target.setdefault(document.target, []).append(document)
        for target in common_targets(unlabeled, min_texts) if strength else ():
            if labels[target] <= _MOST_LABELLED:
                documents = by_target[target]
                words, logits = predict(documents)
                graph = TextWordGraph.of(words, originals=_texts(documents), min_texts=min_texts)
                scale = min(1, len(documents) / _TEXTS_FOR_FULL_STRENGTH)
                votes[target] = graph.spread(logits, strength * scale).table
        return cls(votes, classes)

    def __call__(self, documents: Sequence[Document], graphs: Sequence[HeteroData]) -> np.ndarray:
        """What to add to each document's logits."""
        added = np.zeros((len(documents), self.classes), dtype=np.float32)
        for row, (document, graph) in enumerate(zip(documents, graphs, strict=True)):
            if table := self.votes.get(str(document.target)):
                added[row] = WordVotes(table, self.classes)(graph["word"].text)
        return added


def common_targets(documents: Sequence[Document], min_texts: int) -> list[str]:
    """The targets that a saved model may name: none that is rare or private."""
    names = [str(document.target) for document in documents]
    return sorted(set(TextCounts(_texts(documents), min_texts).common_targets(names)) - {""})


def _texts(documents: Iterable[Document]) -> list[str]:
    return [" ".join(document.units) for document in documents]
