"""The ablation with edges between the wrong nodes."""

import zlib
from dataclasses import dataclass

import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from graphs.schema import WEIGHTS
from graphs.transforms.stores import EdgeTypes, as_edge_types, chosen_types, word_sentences


@dataclass
class ShuffleEdges(BaseTransform):
    """Keeps the edges' shape and relations, and lays them over the nodes in a random order.

    Words change places within their sentence. In a type that joins no word, the nodes at both
    ends change places. The order is seeded by the text alone, so a text always gets one graph.

    Args:
        edge_types: as for ``DropEdges``.
    """

    edge_types: EdgeTypes = None

    def __post_init__(self) -> None:
        self.edge_types = as_edge_types(self.edge_types)

    def forward(self, data: HeteroData) -> HeteroData:
        words = data["word"]
        random = torch.Generator().manual_seed(zlib.crc32(ascii(words.text).encode()))
        noise = torch.rand(words.num_nodes, generator=random)
        order = {"word": (word_sentences(data) + noise.double()).argsort()}
        for kind in chosen_types(data, self.edge_types):
            edges, ends = data[kind], (kind[0], kind[2])
            edge_index = edges.edge_index.clone()
            for row, nodes in enumerate(ends):
                if nodes not in order and "word" not in ends:
                    order[nodes] = torch.randperm(data[nodes].num_nodes, generator=random)
                if nodes == "word" or "word" not in ends:
                    edge_index[row] = order[nodes][edge_index[row]]
            weighted = [name for name in WEIGHTS if name in edges and ends == ("word", "word")]
            weights = {name: words[name][edge_index].sum(dim=0) for name in weighted}
            edges.update({"edge_index": edge_index, **weights})
        return data
