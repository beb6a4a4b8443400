"""``gnn="hgt"``."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import HGTConv

from graphbias.nn.edge_types import Metadata
from graphs import DEPENDENCY, RELATIONS, Direction, relation_name

# HGT projects every word once for each edge type, so relations are grouped. The rest are "other".
_GROUPS = {
    "subject": "nsubj nsubjpass csubj csubjpass agent sb sbp",
    "object": "obj dobj iobj dative pobj attr acomp ccomp xcomp oa da oc pd",
    "modifier": "amod advmod neg compound nmod poss mo ng nk",
    "other": "",
}
_ARCS = [("word", f"{group}_{way}", "word") for group in _GROUPS for way in ("down", "up")]


class HGT(nn.Module):
    """The heterogeneous graph Transformer (Hu et al., 2020).

    Dependency edges become eight types: subject, object, modifier and other, in each direction.
    """

    group: Tensor

    def __init__(
        self, channels: int, metadata: Metadata, layers: int = 2, heads: int = 4, dropout: float = 0
    ) -> None:
        super().__init__()
        self.others = [kind for kind in metadata[1] if kind != DEPENDENCY]
        types = metadata[0], [*_ARCS, *self.others]
        self.convs = nn.ModuleList(HGTConv(channels, channels, types, heads) for _ in range(layers))
        self.dropout = nn.Dropout(dropout)
        places = {name: n for n, names in enumerate(_GROUPS.values()) for name in names.split()}
        group = [places.get(relation_name(number), len(_GROUPS) - 1) for number in range(RELATIONS)]
        self.register_buffer("group", torch.tensor(group), persistent=False)

    def forward(self, x_dict: dict[str, Tensor], graph: Any) -> dict[str, Tensor]:
        arcs = graph[DEPENDENCY]
        number = 2 * self.group[arcs.relation] + (arcs.direction == Direction.TO_HEAD)
        number = number.masked_fill(arcs.direction == Direction.LOOP, -1)
        # HGTConv takes the types to come in the order of its metadata.
        edges = {kind: arcs.edge_index[:, number == n] for n, kind in enumerate(_ARCS)}
        edges |= {kind: graph[kind].edge_index for kind in self.others}
        for conv in self.convs:
            x_dict = x_dict | {kind: self.dropout(x) for kind, x in conv(x_dict, edges).items()}
        return x_dict
