"""``gnn="rgcn"``."""

from torch import nn

from graphbias.nn.conv.relational_conv import RelationalConv
from graphbias.nn.models.typed_gnn import TypedGNN


class RGCN(TypedGNN):
    """R-GCN (Schlichtkrull et al., 2018).

    Each dependency relation, in each direction, and each other edge type has its own weights.
    """

    def make_conv(self, channels: int, relations: int, heads: int) -> nn.Module:
        return RelationalConv(channels, relations)
