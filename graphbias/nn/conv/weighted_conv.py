"""The graph convolution of Liang et al. (2021)."""

from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter


class WeightedConv(MessagePassing):
    """``A x W / (degree + 1) + b``, where a word's degree is the sum of its edges' weights.

    Shapes:
        x: ``[words, channels]``, in and out.
    """

    def __init__(self, channels: int) -> None:
        super().__init__(aggr="sum")
        self.linear = nn.Linear(channels, channels)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
        degree = scatter(edge_weight, edge_index[1], dim_size=len(x))
        share = edge_weight / (degree[edge_index[1]] + 1)
        return self.linear(self.propagate(edge_index, x=x, share=share))

    def message(self, x_j: Tensor, share: Tensor) -> Tensor:
        return share[:, None] * x_j
