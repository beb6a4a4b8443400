"""``gnn="interactive"``."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import SAGEConv
from torch_geometric.utils import scatter, softmax

from graphbias.nn.batches import sentence_means
from graphbias.nn.conv.aggregator import AggregatorLayer
from graphbias.nn.conv.any_conv import LayerFactory
from graphbias.nn.conv.interactive_block import InteractiveBlock
from graphbias.nn.edge_types import Metadata
from graphs.schema import CONTEXT, DEPENDENCY, PART_OF, REV_PART_OF


class InteractiveGCN(nn.Module):
    """Interactive GCN blocks over the words, then a Transformer over the sentences.

    After each block, every edge type that a transform added passes its neighbours' mean. A
    sentence node is made from its words' mean, and their mean weighted by the ``cue`` scores.
    The last Transformer layer's attention is returned under the key `CONTEXT`.

    Args:
        by_sentence: a sentence's node also holds its position and the probe's two logits.
    """

    def __init__(
        self,
        channels: int,
        metadata: Metadata,
        layers: int = 2,
        heads: int = 4,
        dropout: float = 0,
        *,
        conv: LayerFactory | None = None,
        aggregator_layers: int = 1,
        by_sentence: bool = False,
    ) -> None:
        super().__init__()
        self.by_sentence, self.dropout = by_sentence, nn.Dropout(dropout)
        ours = DEPENDENCY, PART_OF, REV_PART_OF, CONTEXT
        self.added_types = [kind for kind in metadata[1] if kind not in ours]
        self.blocks = nn.ModuleList(InteractiveBlock(channels, conv) for _ in range(layers))
        self.added = nn.ModuleList(
            SAGEConv(channels, channels, root_weight=False, bias=False)
            for _ in range(layers * len(self.added_types))
        )
        self.cue = nn.Linear(channels, 1)
        self.sentence = nn.Linear(2 * channels + 4 * by_sentence, channels)
        self.aggregator = nn.ModuleList(
            AggregatorLayer(channels, heads, dropout) for _ in range(aggregator_layers)
        )

    def forward(self, x_dict: dict[str, Tensor], graph: Any) -> dict[Any, Tensor]:
        x: dict[Any, Tensor] = dict(x_dict)
        added = iter(self.added)
        for block in self.blocks:
            x["word"] = x["word"] + self.dropout(block(x["word"], graph[DEPENDENCY]))
            for kind in self.added_types:
                heard = next(added)((x[kind[0]], x[kind[2]]), graph[kind].edge_index)
                x[kind[2]] = x[kind[2]] + self.dropout(heard.relu())
        # Of what a sentence came in with or has heard, keep all but its words' mean.
        extra = x["sentence"] - sentence_means(x_dict["word"], graph)
        x["sentence"] = self._sentences(x["word"], graph) + extra
        for layer in self.aggregator:
            x["sentence"], x[CONTEXT] = layer(x["sentence"], graph[CONTEXT].edge_index)
        return x

    def _sentences(self, words: Tensor, graph: Any) -> Tensor:
        sentence, count = graph[PART_OF].edge_index[1], graph["sentence"].num_nodes
        salience = softmax(self.cue(words), sentence, num_nodes=count)
        parts = [
            sentence_means(words, graph),
            scatter(salience * words, sentence, dim_size=count),
        ]
        if self.by_sentence:
            position = graph["sentence"].position[:, None].float()
            parts += [
                graph["sentence"].probe_logits,
                1 / (1 + position),
                position / (position + 10),
            ]
        return self.sentence(torch.cat(parts, dim=1))
