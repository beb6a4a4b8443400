"""A graph as a networkx graph, whatever node and edge types it has."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import networkx as nx

from graphs.schema import DEPENDENCY, Direction, relation_name

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

_PREFIXES = {"word": "w", "sentence": "s"}


def to_networkx(graph: HeteroData) -> nx.DiGraph:
    """Every node and edge, each with its ``type``.

    Nodes are ``w0, w1, ...`` and ``s0, s1, ...``, and those of an added type ``target:0`` and so
    on. Attributes are plain strings and numbers, which GraphML and JSON can hold, so vectors are
    left out. Where two edges can join the same nodes, the graph is a ``MultiDiGraph``.
    """
    edges: list[tuple[str, str, dict[str, Any]]] = []
    kinds = [kind for kind, store in graph.edge_items() if "edge_index" in store]
    for kind in kinds:
        columns = _columns(graph[kind], graph[kind].num_edges)
        if kind == DEPENDENCY and {"relation", "direction"} <= columns.keys():
            columns["relation"] = list(map(relation_name, columns["relation"]))
            columns["direction"] = [Direction(way).name.lower() for way in columns["direction"]]
        edges += [
            (node_name(kind[0], tail), node_name(kind[2], tip), _at(columns, row, kind[1]))
            for row, (tail, tip) in enumerate(graph[kind].edge_index.T.tolist())
        ]
    # Going by the types gives all the graphs of one builder the same class.
    parallel = len({kind[::2] for kind in kinds}) < len(kinds)
    repeated = len({edge[:2] for edge in edges}) < len(edges)
    network = nx.MultiDiGraph() if parallel or repeated else nx.DiGraph()
    for kind, store in graph.node_items():
        count = store.num_nodes or 0
        columns = _columns(store, count)
        if "span" in store:
            columns = dict(zip(("start", "end"), store.span.T.tolist(), strict=True)) | columns
        network.add_nodes_from((node_name(kind, n), _at(columns, n, kind)) for n in range(count))
    network.add_edges_from(edges)
    return network


def node_name(kind: str, row: int) -> str:
    """What ``to_networkx`` calls a node."""
    return f"{_PREFIXES.get(kind, kind + ':')}{row}"


def _columns(store: Any, count: int) -> dict[str, list]:
    """The attributes that have one string or number for each of the store's nodes or edges."""
    columns = {}
    for name, value in store.items():
        values = value.tolist() if getattr(value, "ndim", 0) == 1 else value
        whole = isinstance(values, list | tuple) and len(values) == count
        if whole and all(isinstance(item, str | int | float) for item in values):
            columns[name] = list(values)
    return columns


def _at(columns: dict[str, list], row: int, kind: str) -> dict[str, Any]:
    return {**{name: values[row] for name, values in columns.items()}, "type": kind}
