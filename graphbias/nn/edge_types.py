"""A typed graph as one set of nodes and numbered edge types, as R-GCN and GAT read it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from graphs import DEPENDENCY, RELATIONS, Direction
from graphs.schema import EdgeType

Metadata = tuple[list[str], list[EdgeType]]
"""PyG's node types and edge types."""

DEPENDENCY_TYPES = 2 * RELATIONS


def dependency_types(edges: Any) -> Tensor:
    """A number below `DEPENDENCY_TYPES` for each edge's relation and direction."""
    return 2 * edges.relation + (edges.direction == Direction.TO_HEAD)


def numbered_edges(
    x_dict: dict[str, Tensor], graph: Any, edge_types: Sequence[EdgeType]
) -> tuple[Tensor, Tensor]:
    """``edge_index`` into the concatenated ``x_dict``, and ``edge_type``.

    Dependency edges have their `dependency_types`, and each other type has one number above those.
    """
    starts = dict(zip(x_dict, accumulate(map(len, x_dict.values()), initial=0), strict=False))
    edges, numbers = [], []
    for number, kind in enumerate(edge_types, DEPENDENCY_TYPES):
        index = graph[kind].edge_index
        edges.append(index + index.new_tensor([[starts[kind[0]]], [starts[kind[2]]]]))
        same = torch.full_like(index[0], number)
        numbers.append(dependency_types(graph[kind]) if kind == DEPENDENCY else same)
    return torch.cat(edges, dim=1), torch.cat(numbers)
