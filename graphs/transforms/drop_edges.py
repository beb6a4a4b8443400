"""The ablation without edges."""

from dataclasses import dataclass

from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform
from torch_geometric.utils import select

from graphs.transforms.stores import EdgeTypes, as_edge_types, chosen_types


@dataclass
class DropEdges(BaseTransform):
    """Removes edges. Self-loops stay, and so do the types, so the same network runs.

    Args:
        edge_types: names or triples, each with its reverse type. None is every type but
            ``part_of``, its reverse and ``context``.
    """

    edge_types: EdgeTypes = None

    def __post_init__(self) -> None:
        self.edge_types = as_edge_types(self.edge_types)

    def forward(self, data: HeteroData) -> HeteroData:
        for kind in chosen_types(data, self.edge_types):
            edges = data[kind]
            loops = (edges.edge_index[0] == edges.edge_index[1]) & (kind[0] == kind[2])
            kept = {
                name: select(edges[name], loops, data.__cat_dim__(name, edges[name], edges))
                for name in edges.edge_attrs()
            }
            edges.update(kept)
        return data
