"""``gnn="gat"``."""

from torch import Tensor, nn
from torch_geometric.nn import GATv2Conv

from graphbias.nn.models.typed_gnn import TypedGNN

_EDGE_CHANNELS = 16


class GAT(TypedGNN):
    """Graph attention (GATv2; Brody et al., 2022), whose scores read each edge's type."""

    def make_conv(self, channels: int, relations: int, heads: int) -> nn.Module:
        return _TypedAttention(channels, relations, heads)


class _TypedAttention(nn.Module):
    def __init__(self, channels: int, relations: int, heads: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(relations, _EDGE_CHANNELS)
        self.conv = GATv2Conv(
            channels, channels // heads, heads, add_self_loops=False, edge_dim=_EDGE_CHANNELS
        )

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        return self.conv(x, edge_index, self.embed(edge_type))
