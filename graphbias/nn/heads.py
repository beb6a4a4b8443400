"""What the network says about a document, or about each of its sentences."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch
from torch_geometric.utils import scatter, softmax

from graphs import PART_OF

TYPES = ("LL", "FR", "IN", "SR")
"""Loaded language, framing, informational bias and source restriction."""

NEVER = -1e4
"""A logit whose probability is zero, and which keeps sums and gradients finite."""


@dataclass
class Reading:
    """The states that a head reads."""

    encoded: Tensor  # [words, channels], before the graph convolutions
    words: Tensor  # [words, channels], after them
    cues: Tensor  # [words], logits
    sentences: Tensor | None  # [sentences, channels], after the aggregator


@dataclass
class Output:
    """Logits for each unit, and what explains them."""

    logits: Tensor  # [units, classes]
    words: Tensor | None = None  # [words]: a share of the readout's attention, or a cue's logit
    types: Tensor | None = None  # [sentences, 4]
    attention: Tensor | None = None  # [context edges]
    prior: Tensor | None = None  # [units, classes]: the probe's part of the logits


def zeroed(inputs: int, outputs: int) -> nn.Linear:
    """A linear layer that adds nothing until it is trained."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class DocumentHead(nn.Module):
    """The attention readout of Liang et al. (2021), and a linear classifier.

    A word's score is its encoder state's dot product with the sum of the graph's outputs. The
    paper pools the encoder states by the softmax of the scores. Unless ``paper``, the graph's
    outputs are pooled instead, and scores are scaled so that they don't grow with the length.
    """

    def __init__(self, channels: int, classes: int, paper: bool) -> None:
        super().__init__()
        self.paper = paper
        self.classify = nn.Linear(channels, classes) if paper else zeroed(channels, classes)

    def forward(self, reading: Reading, prior: Tensor, batch: Batch) -> Output:
        words, document, count = reading.words, batch["word"].batch, batch.num_graphs
        if reading.sentences is not None:
            words = words + reading.sentences[batch[PART_OF].edge_index[1]]
        query = scatter(words, document, dim_size=count, reduce="sum" if self.paper else "mean")
        scores = (reading.encoded * query[document]).sum(dim=1)
        scale = 1 if self.paper else words.size(1)
        attention = softmax(scores / scale, document, num_nodes=count)
        values = reading.encoded if self.paper else words
        pooled = scatter(attention[:, None] * values, document, dim_size=count)
        return Output(self.classify(pooled), attention)


class SentenceHead(nn.Module):
    """Whether a sentence is biased, and in which of four ways (HierBias).

    Type logits stand beside a fixed zero for "no bias". They begin in agreement with the prior.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.classify, self.typify = zeroed(channels, 2), zeroed(channels, len(TYPES))
        self.known: Tensor
        self.register_buffer("known", torch.zeros(len(TYPES), dtype=torch.bool))

    def forward(self, reading: Reading, prior: Tensor, batch: Batch) -> Output:
        assert reading.sentences is not None
        odds = prior[:, 1:] - prior[:, :1] - self.known.sum().clamp(min=1).log()
        types = (self.typify(reading.sentences) + odds).masked_fill(~self.known, NEVER)
        return Output(self.classify(reading.sentences), reading.cues, types)
