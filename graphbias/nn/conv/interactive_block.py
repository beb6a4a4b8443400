"""The interactive block of Liang et al. (2021)."""

from typing import Any

from torch import Tensor, nn

from graphbias.nn.conv.any_conv import LayerFactory, call_conv, make_conv
from graphbias.nn.conv.weighted_conv import WeightedConv


class InteractiveBlock(nn.Module):
    """An in-target graph convolution, then a cross-target one, each followed by a ReLU.

    Shapes:
        x: ``[words, channels]``, in and out.
        edges: the dependency edges' store, with the weights ``in_target`` and ``cross_target``.
    """

    def __init__(self, channels: int, layer: LayerFactory | None = None) -> None:
        super().__init__()
        self.within = make_conv(layer or WeightedConv, channels)
        self.across = make_conv(layer or WeightedConv, channels)

    def forward(self, x: Tensor, edges: Any) -> Tensor:
        x = call_conv(self.within, x, edges, edges.in_target).relu()
        return call_conv(self.across, x, edges, edges.cross_target).relu()
