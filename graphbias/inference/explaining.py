"""A model's view of each document, for the explanation page."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from torch_geometric.data import HeteroData

from graphbias.data.values import as_text
from graphbias.inference.files import Portion, parser_of
from graphbias.inference.occlusion import Effects, occlude
from graphbias.models.documents import Document
from graphbias.nn.heads import Output
from graphbias.reports.explain_page import Explanation, SentenceView
from graphs import CONTEXT, PART_OF, DocumentGraphBuilder
from graphs.support import progress

_ATTENDED = 3
# A word is marked if deleting it moves the probability by this much, which is more than rounding
# in the encoder does, and by this share of the most that any of the text's words does.
_LEAST_EFFECT, _SHARE_OF_GREATEST = 0.01, 0.25


class NamedDocument(NamedTuple):
    """``target`` is as the user gave it, while the document has the model's phrase for it."""

    name: str
    document: Document
    target: str | None


def named_documents(model: Any, portion: Portion) -> Iterator[NamedDocument]:
    # A stance or text model reads no doc_id, but its pages are still clearer with one.
    names = portion.rows.get(portion.doc_id_column or "doc_id")
    names = [""] * len(portion.rows) if names is None else as_text(names)
    table = model._table(portion.inputs)
    targets = list(table.get("target", [None] * len(table)))
    for document in model._documents(table):
        row = document.rows[0]
        name = names[row].strip() or f"Row {portion.rows.index[row] + 1}"
        yield NamedDocument(name, document, targets[row])


def explanations(model: Any, shown: Sequence[NamedDocument]) -> Iterator[Explanation]:
    explain = _tagged if model.by_sentence else _occluded
    outputs = model._outputs([named.document for named in shown], singly=True)
    # A model without a graph gets an unweighted one, which gives the page its words and sentences.
    plain = DocumentGraphBuilder(parser_of(model), context="none", vectors=False)
    with progress.track("Explaining", len(shown)) as advance:
        for named, (_, (graph,), output) in zip(shown, progress.quietly(outputs), strict=True):
            if model.featurizer_.builder is None:
                with progress.listening(progress.Listener()):
                    (graph,) = plain.transform([named.document.content])
            yield explain(model, named, graph, output)
            advance(1)


def _tagged(model: Any, named: NamedDocument, graph: HeteroData, output: Output) -> Explanation:
    """A bias model's own outputs. Its cue words come from a tagger, and attribute nothing."""
    name, document, _ = named
    probabilities = model._probabilities(output.logits)
    chosen = model._choose(probabilities)
    labels, biased = map(str, model.classes_[chosen]), chosen == model.biased_
    types = [kind or None for kind in np.where(biased, model.sentence_types(output), "").tolist()]
    columns = probabilities[:, model.biased_].tolist(), labels, types, _attended(graph, output)
    scores = cues = np.zeros(graph["word"].num_nodes, dtype=bool)
    if output.words is not None:
        scores, cues = model.cue_scores(output)
    return Explanation(
        name=name,
        text=" ".join(document.units),
        graph=graph,
        target=document.target,
        prediction=None,
        probabilities={},
        score_name="probability of bias",
        sentences=[SentenceView(*view) for view in zip(*columns, strict=True)],
        word_scores=scores.astype(float).tolist(),
        cues=(cues & biased[graph[PART_OF].edge_index[1].numpy()]).tolist(),
    )


def _occluded(model: Any, named: NamedDocument, graph: HeteroData, output: Output) -> Explanation:
    name, document, target = named
    (text,) = document.units
    found = occlude(model, text, target)
    words, sentences = found.words, found.sentences
    views = zip(sentences.falls.tolist(), _attended(graph, output), sentences.alone, strict=True)
    # The graph's word nodes include punctuation, which has no effect of its own.
    nodes = np.searchsorted(graph["word"].span[:, 1].numpy(), words.spans[:, 1])
    scores, cues = np.zeros(graph["word"].num_nodes), np.zeros(graph["word"].num_nodes, dtype=bool)
    scores[nodes], cues[nodes] = words.falls, _stand_out(words)
    return Explanation(
        name=name,
        text=text,
        graph=graph,
        target=document.target,
        prediction=str(found.prediction),
        probabilities=found.probabilities,
        score_name="effect on the prediction",
        sentences=[SentenceView(fall, None, None, heard, not own) for fall, heard, own in views],
        word_scores=scores.tolist(),
        cues=cues.tolist(),
        occluded=True,
        approximate=not words.alone.all(),
    )


def _stand_out(words: Effects) -> np.ndarray:
    sizes = np.abs(words.falls) * words.alone
    return sizes >= max(_LEAST_EFFECT, _SHARE_OF_GREATEST * sizes.max(initial=0))


def _attended(graph: HeteroData, output: Output) -> list[list[tuple[int, float]]]:
    """The other sentences that each one attended to most, in the aggregator's last layer."""
    heard: list[list[tuple[int, float]]] = [[] for _ in range(graph["sentence"].num_nodes)]
    if output.attention is not None:
        order = output.attention.argsort(descending=True).cpu()
        edges = graph[CONTEXT].edge_index[:, order].T.tolist()
        for (source, reader), weight in zip(edges, output.attention[order].tolist(), strict=True):
            if source != reader and len(heard[reader]) < _ATTENDED:
                heard[reader].append((source, weight))
    return heard
