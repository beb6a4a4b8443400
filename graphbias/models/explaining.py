"""A model's view of each document, for the explanation page."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from torch_geometric.data import HeteroData

from graphbias.data.values import as_text
from graphbias.models.files import Portion
from graphbias.models.inputs import Document
from graphbias.nn.heads import Output
from graphbias.reports.explain_page import Explanation, SentenceView
from graphs import CONTEXT, PART_OF

_ATTENDED = 3
# A stance model marks a word that gets this many times an even share of its attention.
_STANDS_OUT = 1.5


def explanations(model: Any, portion: Portion, most: int) -> Iterator[Explanation]:
    # A stance or text model reads no doc_id, but its pages are still clearer with one.
    names = portion.rows.get(portion.doc_id_column or "doc_id")
    names = [""] * len(portion.rows) if names is None else as_text(names)
    documents = model._documents(model._table(portion.inputs))[:most]
    for (document,), (graph,), output in model._outputs(documents, singly=True):
        row = document.rows[0]
        name = names[row].strip() or f"Row {portion.rows.index[row] + 1}"
        yield _explain(model, document, graph, output, name)


def _explain(
    model: Any, document: Document, graph: HeteroData, output: Output, name: str
) -> Explanation:
    probabilities = model._probabilities(output.logits)
    chosen = model._choose(probabilities)
    labels = [str(label) for label in model.classes_[chosen]]
    sentence, count = graph[PART_OF].edge_index[1].numpy(), graph["sentence"].num_nodes
    attended = _attended(graph, output)
    if model.by_sentence:
        biased = chosen == model.biased_
        scores, cues = model.cue_scores(output)
        types = np.where(biased, model.sentence_types(output), "").tolist()
        views = zip(probabilities[:, model.biased_].tolist(), labels, types, attended, strict=True)
        sentences = [SentenceView(p, label, kind or None, heard) for p, label, kind, heard in views]
        cues = cues & biased[sentence]
    else:
        assert output.words is not None
        shares = output.words.cpu().numpy()
        scores, cues = shares / shares.max(initial=1e-9), shares * len(shares) > _STANDS_OUT
        totals = np.bincount(sentence, shares, count).tolist()
        sentences = [SentenceView(s, None, None, a) for s, a in zip(totals, attended, strict=True)]
    by_class = dict(zip(map(str, model.classes_), probabilities[0].tolist(), strict=True))
    return Explanation(
        name=name,
        text=" ".join(document.units),
        graph=graph,
        target=document.target,
        prediction=None if model.by_sentence else labels[0],
        probabilities={} if model.by_sentence else by_class,
        score_name="probability of bias" if model.by_sentence else "share of the graph's attention",
        sentences=sentences,
        word_scores=scores.tolist(),
        cues=cues.tolist(),
    )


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
