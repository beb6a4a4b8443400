"""The ablations of the pragmatics weights."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from graphs.schema import WEIGHTS
from graphs.support.errors import UserError, suggest

_CHOICES = ("uniform", "in-target", "cross-target")


@dataclass
class SetEdgeWeights(BaseTransform):
    """Sets ``in_target`` and ``cross_target`` alike, on every edge type that has both.

    Args:
        weights: ``uniform`` for ones, or which of the two stands for both.
    """

    weights: Literal["uniform", "in-target", "cross-target"]

    def __post_init__(self) -> None:
        if self.weights not in _CHOICES:
            raise UserError(f"weights is {self.weights!r}. {suggest(str(self.weights), _CHOICES)}")

    def forward(self, data: HeteroData) -> HeteroData:
        for edges in data.edge_stores:
            if all(name in edges for name in WEIGHTS):
                kept = edges.cross_target if self.weights == "cross-target" else edges.in_target
                kept = torch.ones_like(kept) if self.weights == "uniform" else kept
                edges.in_target = edges.cross_target = kept
        return data
