"""The network's input: a document graph with its tokens and its units.

A unit is an instance: the whole document, or each sentence. Beside the nodes and edges of
``graphs``, an example holds:

- ``token.x``: what the encoder gave, passage after passage, and ``passage.length``
- ``(token, within, word)`` edges
- ``unit.passages``: the number of passages in each unit
- for stance, ``unit.anchor``: the part of the probe's features that the target alone explains
- in training, ``unit.y``, ``unit.weight``, ``unit.offset`` and, where known, ``unit.types`` and
  ``word.cue``
"""

from collections.abc import Sequence
from copy import copy

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, HeteroData
from torch_geometric.utils import scatter

from graphbias.encoders.encoder import Tokens
from graphs import PART_OF, align_pieces, pool_pieces

WITHIN = ("token", "within", "word")
NOT_GRAPH = ("token", "passage", "unit", WITHIN)


def add_tokens(graph: HeteroData, units: Sequence[Tokens]) -> HeteroData:
    """Add the tokens of the whole document, or of each of its sentences, to its graph."""
    lengths = [length for unit in units for length in unit.lengths]
    graph["token"].x = units[0].x if len(units) == 1 else torch.cat([unit.x for unit in units])
    graph["passage"].update({"length": torch.tensor(lengths), "num_nodes": len(lengths)})
    passages = torch.tensor([len(unit.lengths) for unit in units])
    graph["unit"].update({"passages": passages, "num_nodes": len(units)})
    if "word" in graph.node_types:
        starts = graph["sentence"].span[:, 0].tolist() if len(units) > 1 else [0]
        spans = [unit.spans + start for unit, start in zip(units, starts, strict=True)]
        graph[WITHIN].edge_index = align_pieces(graph["word"].span, np.concatenate(spans))
    return graph


def document_graph(batch: HeteroData) -> HeteroData:
    """A shallow copy with only what the builder and the transforms made: no token, and no label."""
    graph = copy(batch)
    for name in NOT_GRAPH:
        del graph[name]
    graph["word"].pop("cue", None)
    return graph


def sentence_means(words: Tensor, graph: HeteroData) -> Tensor:
    return scatter(words, graph[PART_OF].edge_index[1], 0, graph["sentence"].num_nodes, "mean")


def word_states(states: Tensor, batch: Batch) -> Tensor:
    """Each word's mean token state."""
    return pool_pieces(states, batch[WITHIN].edge_index, batch["word"].num_nodes)


def token_units(batch: Batch) -> Tensor:
    """The unit that each token belongs to."""
    unit = torch.repeat_interleave(batch["unit"].passages)
    return unit.repeat_interleave(batch["passage"].length)


def summarise(states: Tensor, batch: Batch, with_first: bool) -> Tensor:
    """Each unit's mean state, after the state of its first token if ``with_first``."""
    lengths, passages = batch["passage"].length, batch["unit"].passages
    unit = torch.repeat_interleave(passages)
    count = lengths.new_zeros(len(passages)).index_add_(0, unit, lengths)
    zeros = states.new_zeros(len(passages), states.size(1))
    mean = zeros.index_add(0, token_units(batch), states) / count[:, None]
    if not with_first:
        return mean
    first = zeros.index_add(0, unit, states[lengths.cumsum(0) - lengths]) / passages[:, None]
    return torch.cat([first, mean], dim=1)
