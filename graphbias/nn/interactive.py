"""The interactive graph convolutions of Liang et al. (2021)."""

from collections.abc import Callable

from torch import Tensor, nn
from torch_geometric.nn import MessagePassing
from torch_geometric.utils import scatter

LayerFactory = Callable[[int], nn.Module]
"""Makes a layer of so many channels, which is called as ``layer(x, edge_index, edge_weight)``."""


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


class InteractiveBlock(nn.Module):
    """An in-target graph convolution, then a cross-target one, each followed by a ReLU.

    Shapes:
        x: ``[words, channels]``, in and out.
        in_target, cross_target: the two weights of each edge, ``[edges]``.
    """

    def __init__(self, channels: int, layer: LayerFactory = WeightedConv) -> None:
        super().__init__()
        self.within, self.across = layer(channels), layer(channels)

    def forward(
        self, x: Tensor, edge_index: Tensor, in_target: Tensor, cross_target: Tensor
    ) -> Tensor:
        x = self.within(x, edge_index, in_target).relu()
        return self.across(x, edge_index, cross_target).relu()
