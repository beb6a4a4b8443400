"""The Transformer over sentence nodes."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import TransformerConv

_REACH = 4
_SENTENCES_AT_ONCE = 512


class AggregatorLayer(nn.Module):
    """A pre-norm Transformer layer in which sentences attend along ``edge_index`` only.

    An edge carries the distance between its sentences, up to four either way. Memory grows with
    the number of edges, not with the square of a document's length.

    Shapes:
        x: ``[sentences, channels]``, in and out. Also returns each edge's attention, ``[edges]``.
    """

    def __init__(self, channels: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.attention = TransformerConv(
            channels, channels // heads, heads, edge_dim=2 * _REACH + 1, root_weight=False
        )
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(channels),
            nn.Linear(channels, 2 * channels),
            nn.GELU(),
            nn.Linear(2 * channels, channels),
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, edge_index: Tensor) -> tuple[Tensor, Tensor]:
        distance = (edge_index[0] - edge_index[1]).clamp(-_REACH, _REACH) + _REACH
        kinds, normed = torch.eye(2 * _REACH + 1, device=x.device), self.norm(x)
        heard, attention = torch.zeros_like(x), x.new_zeros(len(distance))
        for first in range(0, len(x), _SENTENCES_AT_ONCE):  # Each edge costs some kilobytes.
            some = (edge_index[1] >= first) & (edge_index[1] < first + _SENTENCES_AT_ONCE)
            out, (_, weights) = self.attention(
                normed, edge_index[:, some], kinds[distance[some]], return_attention_weights=True
            )
            heard, attention[some] = heard + out, weights.detach().mean(dim=1)
        x = x + self.dropout(heard)
        return x + self.dropout(self.feed_forward(x)), attention
