"""The node and edge types that a network was built for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from torch_geometric.data import HeteroData

from graphbias.nn.batches import NOT_GRAPH, document_graph
from graphbias.nn.edge_types import Metadata
from graphs.schema import CONTEXT, DEPENDENCY, PART_OF, REV_PART_OF, EdgeType
from graphs.support.errors import UserError


@dataclass
class Schema:
    """The default is a document graph with no transforms.

    Attributes:
        ids: for each added node type, the number of its ``node_id``s, or 1 if it has none.
        widths: for each node type with features of its own in ``x``, their number.
    """

    edge_types: list[EdgeType] = field(
        default_factory=lambda: [DEPENDENCY, PART_OF, CONTEXT, REV_PART_OF]
    )
    ids: dict[str, int] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.edge_types = [(source, name, target) for source, name, target in self.edge_types]

    @property
    def metadata(self) -> Metadata:
        return ["word", "sentence", *self.ids], list(self.edge_types)

    @classmethod
    def of(cls, example: HeteroData) -> "Schema":
        graph = document_graph(example)
        nodes: dict[str, Any] = dict(graph.node_items())
        for name, store in nodes.items():
            if "x" in store and store.x.dim() != 2:
                raise UserError(f"The {name} nodes' x must have the shape [nodes, features].")
            if "node_id" in store and "num_ids" not in store:
                raise UserError(
                    f"The {name} nodes have a node_id. Set num_ids to their number too."
                )
        added = [name for name in nodes if name not in ("word", "sentence")]
        return cls(
            graph.edge_types,
            {name: int(nodes[name].get("num_ids", 1)) for name in added},
            {name: store.x.size(1) for name, store in nodes.items() if "x" in store},
        )

    def check(self, graphs: Sequence[HeteroData]) -> None:
        """Refuse examples with other types, which batching would drop or misplace."""
        wanted = {*self.metadata[0], *self.edge_types, *NOT_GRAPH}
        for graph in graphs:
            if differing := wanted ^ {*graph.node_types, *graph.edge_types}:
                raise UserError(
                    f"Only some graphs have the type {min(differing, key=str)!r}. A transform "
                    "must give every graph all its types, with no nodes or edges where none apply."
                )
            for name, count in self.ids.items():
                if graph[name].get("num_ids", 1) != count:
                    raise UserError(f"The {name} nodes' num_ids must be the same in every graph.")
