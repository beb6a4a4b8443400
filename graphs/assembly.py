"""From flat arrays to one PyG graph for each document."""

import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData
from torch_geometric.data.storage import BaseStorage, EdgeStorage

from graphs.corpus import Corpus, positions_in, starts_of
from graphs.document_graph import Dependencies, DocumentGraph, NodeList, Nodes
from graphs.parsing.parse import END, HEAD, RELATION, SENTENCE, START
from graphs.schema import CONTEXT, DEPENDENCY, PART_OF, REV_PART_OF, Direction, relation_id

Attributes = Iterator[dict[str, Any]]


def assemble(
    corpus: Corpus,
    targets: list[str],
    vocab_id: np.ndarray,
    weights: np.ndarray | None,
    vectors: np.ndarray | None,
    context: tuple[np.ndarray, np.ndarray],
) -> list[HeteroData]:
    """The graphs.

    Args:
        vocab_id: ``[words]``.
        weights: ``[2, words]``, in-target and cross-target. None makes every weight 1.
        vectors: ``[forms, width]``, by the corpus's spellings.
        context: what ``context_ranges`` gives.
    """
    counts = corpus.word_counts
    position = positions_in(counts)
    # An edge weighs the sum of its two ends.
    ends = np.full((2, len(position)), 0.5, np.float32) if weights is None else weights
    weights = 2 * ends if weights is None else weights
    words: dict[str, Any] = {
        "num_nodes": counts.tolist(),
        "text": map(NodeList, corpus.words),
        "vocab_id": _split(vocab_id, counts),
        "span": _split(corpus.table[:, START : END + 1], counts),
        "in_target": _split(weights[0], counts),
        "cross_target": _split(weights[1], counts),
    }
    words |= {name: map(NodeList, column) for name, column in corpus.columns.items()}
    if vectors is not None:
        table = torch.from_numpy(vectors)
        words["x"] = [table[forms] for forms in _split(corpus.form, counts)]
    sentences = {
        "num_nodes": corpus.sentence_counts.tolist(),
        "span": _split(corpus.sentence_spans, corpus.sentence_counts),
        "position": _split(positions_in(corpus.sentence_counts), corpus.sentence_counts),
    }
    part_of = (position, corpus.table[:, SENTENCE])
    stores = (
        {"target_text": targets},
        words,
        sentences,
        _dependencies(corpus, position, ends),
        {"edge_index": _split(np.stack(part_of), counts, 1)},
        {"edge_index": _split(np.stack(part_of[::-1]), counts, 1)},
        _context(corpus.sentence_counts, *context),
    )
    return list(map(_graph, *map(_by_document, stores)))


def context_ranges(
    sentence_counts: np.ndarray, context: str, window: int, max_context: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each sentence, the first that it attends to and how many in a row."""
    position = positions_in(sentence_counts)
    length = sentence_counts.repeat(sentence_counts)
    if context == "document":
        size = np.minimum(length, max_context)
        return (position - max_context // 2).clip(0, length - size), size
    reach = window if context == "window" else 0
    first = np.maximum(position - reach, 0)
    return first, np.minimum(position + reach + 1, length) - first


def _dependencies(corpus: Corpus, position: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    # Each word brings its self-loop and, unless it is a root, the two edges that join its head.
    head = corpus.table[:, HEAD]
    brought = np.where(head == position, 1, 3)
    word = np.arange(len(head)).repeat(brought)
    direction = positions_in(brought)
    own, head = position[word], head[word]
    loop = direction == Direction.LOOP
    source = np.where(direction == Direction.TO_DEPENDENT, head, own)
    target = np.where(direction == Direction.TO_HEAD, head, own)
    other = np.where(loop, word, word + head - own)
    counts = _sums(brought, corpus.word_counts)
    relation = np.where(loop, relation_id("self"), corpus.table[:, RELATION][word])
    return {
        "edge_index": _split(np.stack([source, target]), counts, 1),
        "relation": _split(relation, counts),
        "direction": _split(direction, counts),
        "in_target": _split(weights[0][word] + weights[0][other], counts),
        "cross_target": _split(weights[1][word] + weights[1][other], counts),
    }


def _context(sentence_counts: np.ndarray, first: np.ndarray, size: np.ndarray) -> dict[str, Any]:
    source = first.repeat(size) + positions_in(size)
    target = positions_in(sentence_counts).repeat(size)
    return {"edge_index": _split(np.stack([source, target]), _sums(size, sentence_counts), 1)}


def _sums(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The sum of each run, empty ones too."""
    running = np.append(0, values.cumsum())
    return running[counts.cumsum()] - running[starts_of(counts)]


def _split(array: np.ndarray, counts: np.ndarray, dim: int = 0) -> Any:
    """Copies, since a view would keep every document's storage alive and be saved with it."""
    return torch.split_with_sizes_copy(torch.from_numpy(array), counts.tolist(), dim)


def _by_document(columns: dict[str, Any]) -> Attributes:
    names = tuple(columns)
    return (dict(zip(names, row, strict=False)) for row in zip(*columns.values(), strict=True))


def _graph(
    whole: dict,
    word: dict,
    sentence: dict,
    dependency: dict,
    part_of: dict,
    rev_part_of: dict,
    context: dict,
) -> Any:
    """What ``DocumentGraph.from_dict`` makes, without its checks on every attribute.

    Those cost more than all the rest of a build from the cache. A test holds the two equal.
    """
    graph = DocumentGraph.__new__(DocumentGraph)
    parent = weakref.ref(graph)
    shared = BaseStorage.__new__(BaseStorage)
    shared.__dict__.update(_mapping=whole, _parent=parent)

    def store(kind: Any, key: Any, attributes: dict) -> Any:
        made = kind.__new__(kind)
        made.__dict__.update(_mapping=attributes, _parent=parent, _key=key)
        return made

    graph.__dict__.update(
        _tensor_attr_cls=_EMPTY["_tensor_attr_cls"],
        _edge_attr_cls=_EMPTY["_edge_attr_cls"],
        _global_store=shared,
        _node_store_dict={
            "word": store(Nodes, "word", word),
            "sentence": store(Nodes, "sentence", sentence),
        },
        _edge_store_dict={
            DEPENDENCY: store(Dependencies, DEPENDENCY, dependency),
            PART_OF: store(EdgeStorage, PART_OF, part_of),
            CONTEXT: store(EdgeStorage, CONTEXT, context),
            REV_PART_OF: store(EdgeStorage, REV_PART_OF, rev_part_of),
        },
    )
    return graph


_EMPTY = vars(HeteroData())
