"""A document graph as a networkx graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import networkx as nx

from graphs.schema import CONTEXT, DEPENDENCY, PART_OF, Direction, relation_name

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

_WEIGHTS = ("in_target", "cross_target")


def to_networkx(graph: HeteroData) -> nx.DiGraph:
    """The nodes ``w0, w1, ...`` and ``s0, s1, ...`` with all their edges, each with a ``type``.

    Attributes are plain strings and numbers, which GraphML and JSON can hold. Word vectors are
    left out.
    """
    words, sentences, arcs = graph["word"], graph["sentence"], graph[DEPENDENCY]
    nodes = {
        "word": {"text": words.text, **_columns(words, "vocab_id", *_WEIGHTS)},
        "sentence": _columns(sentences, "position"),
    }
    edges: dict[tuple[str, str, str], dict[str, list]] = {
        DEPENDENCY: {
            "relation": [relation_name(number) for number in arcs.relation.tolist()],
            "direction": [Direction(number).name.lower() for number in arcs.direction.tolist()],
            **_columns(arcs, *_WEIGHTS),
        },
        PART_OF: {},
        CONTEXT: {},
    }
    network = nx.DiGraph()
    for kind, columns in nodes.items():
        for row, (start, end) in enumerate(graph[kind].span.tolist()):
            network.add_node(_name(kind, row), type=kind, start=start, end=end, **_at(columns, row))
    for (tail, kind, tip), columns in edges.items():
        for row, (source, target) in enumerate(graph[tail, kind, tip].edge_index.T.tolist()):
            network.add_edge(
                _name(tail, source), _name(tip, target), type=kind, **_at(columns, row)
            )
    return network


def _name(kind: str, row: int) -> str:
    return f"{kind[0]}{row}"


def _columns(store: Any, *names: str) -> dict[str, list]:
    return {name: store[name].tolist() for name in names}


def _at(columns: dict[str, list], row: int) -> dict[str, Any]:
    return {name: values[row] for name, values in columns.items()}
