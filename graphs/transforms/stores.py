"""Reading and writing a graph's stores, as several transforms do."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from graphs.schema import CONTEXT, PART_OF, REV_PART_OF, EdgeType, reverse
from graphs.support.errors import UserError, suggest

EdgeTypes = Sequence[str | EdgeType] | None


def set_edges(
    graph: HeteroData, edge_type: EdgeType, pairs: Iterable[tuple[int, int]], both_ways: bool
) -> None:
    """Set a type's ``(source, target)`` edges and, if ``both_ways``, those of its reverse type."""
    edge_index = torch.tensor(sorted(pairs), dtype=torch.long).view(-1, 2).T.contiguous()
    graph[edge_type].edge_index = edge_index
    if both_ways:
        graph[reverse(edge_type)].edge_index = edge_index.flip(0)


def word_sentences(graph: HeteroData) -> Tensor:
    """``[words]``: each word's sentence, by their spans."""
    starts = (graph[kind].span[:, 0].contiguous() for kind in ("word", "sentence"))
    return torch.bucketize(*starts, right=True) - 1


def token_column(graph: HeteroData, name: str) -> list[str]:
    if name not in graph["word"]:
        raise UserError(
            f"The graph's words have no {name}. Give the transform to the builder, as "
            f"transforms=[...], or build the graph with token_columns=[{name!r}]."
        )
    return graph["word"][name]


def as_edge_types(edge_types: Any) -> EdgeTypes:
    """Names and triples as a list. One name, or one triple given as a tuple, may stand alone."""
    if edge_types is None:
        return None
    strings = isinstance(edge_types, tuple) and all(isinstance(part, str) for part in edge_types)
    if isinstance(edge_types, str) or (strings and len(edge_types) == 3):
        edge_types = [edge_types]
    if not edge_types:
        raise UserError("edge_types is empty, so nothing would change. Name a type, or give None.")
    # A list, since a tuple of three names would read as one triple.
    return [kind if isinstance(kind, str) else tuple(kind) for kind in edge_types]


def chosen_types(graph: HeteroData, edge_types: EdgeTypes) -> list[EdgeType]:
    """The types that an ablation changes. A type brings its reverse along."""
    present = [kind for kind in graph.edge_types if "edge_index" in graph[kind]]
    if edge_types is None:
        return [kind for kind in present if kind not in (PART_OF, REV_PART_OF, CONTEXT)]
    chosen: set[EdgeType] = set()
    for wanted in edge_types:
        found = [kind for kind in present if wanted in (kind, kind[1])]
        if not found:
            raise UserError(
                f"The graph has no edge type {wanted!r}. "
                + suggest(str(wanted), (kind[1] for kind in present))
            )
        chosen.update(found, map(reverse, found))
    return [kind for kind in present if kind in chosen]
