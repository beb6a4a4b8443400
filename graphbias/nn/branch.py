"""From piece states, through words and sentences, to a head."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.utils import scatter, softmax

from graphbias.nn.aggregator import AggregatorLayer
from graphbias.nn.batches import WITHIN
from graphbias.nn.heads import DocumentHead, Output, Reading, SentenceHead
from graphbias.nn.interactive import InteractiveBlock, LayerFactory
from graphs import CONTEXT, DEPENDENCY, PART_OF, pool_pieces


class GraphPath(nn.Module):
    """Word states, interactive GCN blocks, sentence nodes, the aggregator and a head.

    With ``paper``, it is TPDG's path as published: no projection, skip connections or sentences.
    ``unseen_share`` of the training documents are read as if their target were new, which gives
    their in-target edges the cross-target weights.

    Shapes:
        states: ``[pieces, width]``. prior: the probe's logits, ``[units, classes]``.
    """

    def __init__(
        self,
        *,
        width: int,
        channels: int,
        classes: int,
        blocks: int,
        layer: LayerFactory,
        aggregator_layers: int,
        heads: int,
        dropout: float,
        unseen_share: float,
        by_sentence: bool,
        paper: bool,
    ) -> None:
        super().__init__()
        self.paper, self.by_sentence, self.unseen_share = paper, by_sentence, unseen_share
        channels = width if paper else channels
        self.dropout = nn.Dropout(0.0 if paper else dropout)
        self.blocks = nn.ModuleList(InteractiveBlock(channels, layer) for _ in range(blocks))
        self.head = (
            SentenceHead(channels) if by_sentence else DocumentHead(channels, classes, paper)
        )
        if paper:
            return
        self.project = nn.Linear(width, channels)
        self.cue = nn.Linear(channels, 1)
        # A sentence's own node also says where it stands and what the probe makes of it.
        self.sentence = nn.Linear(2 * channels + (classes + 2 if by_sentence else 0), channels)
        self.aggregator = nn.ModuleList(
            AggregatorLayer(channels, heads, dropout) for _ in range(aggregator_layers)
        )

    def forward(self, states: Tensor, prior: Tensor, batch: Batch) -> Output:
        states = states if self.paper else self.project(states)
        encoded = pool_pieces(states, batch[WITHIN].edge_index, batch["word"].num_nodes)
        words = self._convolve(self.dropout(encoded), batch)
        if self.paper:
            return self.head(Reading(encoded, words, words[:, 0], None), prior, batch)
        cues = self.cue(words).squeeze(1)
        sentences, attention = self._sentences(words, cues, prior, batch), None
        for layer in self.aggregator:
            sentences, attention = layer(sentences, batch[CONTEXT].edge_index)
        output = self.head(Reading(encoded, words, cues, self.dropout(sentences)), prior, batch)
        output.attention = attention
        return output

    def _convolve(self, x: Tensor, batch: Batch) -> Tensor:
        edges = batch[DEPENDENCY]
        in_target = edges.in_target
        if self.training and self.unseen_share:
            unseen = torch.rand(batch.num_graphs, device=x.device) < self.unseen_share
            of_edge = unseen[batch["word"].batch[edges.edge_index[0]]]
            in_target = torch.where(of_edge, edges.cross_target, in_target)
        for block in self.blocks:
            out = block(x, edges.edge_index, in_target, edges.cross_target)
            x = out if self.paper else x + self.dropout(out)
        return x

    def _sentences(self, words: Tensor, cues: Tensor, prior: Tensor, batch: Batch) -> Tensor:
        sentence, count = batch[PART_OF].edge_index[1], batch["sentence"].num_nodes
        salience = softmax(cues, sentence, num_nodes=count)[:, None]
        parts = [
            scatter(words, sentence, dim_size=count, reduce="mean"),
            scatter(salience * words, sentence, dim_size=count),
        ]
        if self.by_sentence:
            position = batch["sentence"].position[:, None].float()
            parts += [prior, 1 / (1 + position), position / (position + 10)]
        return self.sentence(torch.cat(parts, dim=1))
