"""The relational graph convolution of Schlichtkrull et al. (2018)."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter


class RelationalConv(nn.Module):
    """``W x_i + sum over r of mean(W_r x_j)``, where each ``W_r`` mixes a few shared bases.

    It equals PyG's ``RGCNConv(num_bases=...)``, which loops over the relations. There are
    hundreds of those here, so this sums the messages by basis, in one step.

    Shapes:
        x: ``[nodes, channels]``, in and out.
        edge_type: ``[edges]``, below ``relations``.
    """

    def __init__(self, channels: int, relations: int, bases: int = 8) -> None:
        super().__init__()
        # All relations begin near the first basis, so a rare one acts like a plain edge.
        self.mix = nn.Parameter(torch.eye(1, bases) + 0.3 * torch.randn(relations, bases))
        self.bases = nn.Linear(bases * channels, channels, bias=False)
        self.root = nn.Linear(channels, channels)

    def forward(self, x: Tensor, edge_index: Tensor, edge_type: Tensor) -> Tensor:
        source, target = edge_index
        pairs = target * len(self.mix) + edge_type
        _, pair, neighbours = pairs.unique(return_inverse=True, return_counts=True)
        mix = self.mix.index_select(0, edge_type) / neighbours[pair, None]
        messages = mix[:, :, None] * x.index_select(0, source)[:, None]
        return self.root(x) + self.bases(scatter(messages.flatten(1), target, dim_size=len(x)))
