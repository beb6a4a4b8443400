"""What R-GCN and GAT share: residual layers over all the nodes and numbered edge types."""

from typing import Any

import torch
from torch import Tensor, nn

from graphbias.nn.edge_types import DEPENDENCY_TYPES, Metadata, numbered_edges


class TypedGNN(nn.Module):
    """``x + dropout(relu(conv(norm(x), edge_index, edge_type)))``, ``layers`` times.

    A subclass overrides `make_conv`.
    """

    def __init__(
        self, channels: int, metadata: Metadata, layers: int = 2, heads: int = 4, dropout: float = 0
    ) -> None:
        super().__init__()
        self.edge_types = metadata[1]
        relations = DEPENDENCY_TYPES + len(self.edge_types)
        self.convs = nn.ModuleList(
            self.make_conv(channels, relations, heads) for _ in range(layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(channels) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)

    def make_conv(self, channels: int, relations: int, heads: int) -> nn.Module:
        """A layer that is called as ``conv(x, edge_index, edge_type)``."""
        raise NotImplementedError

    def forward(self, x_dict: dict[str, Tensor], graph: Any) -> dict[str, Tensor]:
        edge_index, edge_type = numbered_edges(x_dict, graph, self.edge_types)
        x = torch.cat(list(x_dict.values()))
        for norm, conv in zip(self.norms, self.convs, strict=True):
            x = x + self.dropout(conv(norm(x), edge_index, edge_type).relu())
        return dict(zip(x_dict, x.split(list(map(len, x_dict.values()))), strict=True))
