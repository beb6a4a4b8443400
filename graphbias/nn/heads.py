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
class Output:
    """Logits for each unit, and what explains them."""

    logits: Tensor  # [units, classes]
    words: Tensor | None = None  # [words]: a share of the readout's attention, or a cue's logit
    types: Tensor | None = None  # [sentences, 4]
    attention: Tensor | None = None  # [context edges]
    probe_logits: Tensor | None = None  # [units, classes]: the probe's part of the logits


def zeroed(inputs: int, outputs: int) -> nn.Linear:
    """A linear layer that adds nothing until it is trained."""
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class DocumentHead(nn.Module):
    """An attention readout after Liang et al. (2021), and a linear classifier.

    A word's value is its state plus its sentence's. Its score is the scaled dot product of its
    state before the GNN with the document's mean value.

    Shapes:
        encoded, words: ``[words, channels]``, before and after the GNN.
    """

    def __init__(self, channels: int, classes: int) -> None:
        super().__init__()
        self.classify = zeroed(channels, classes)

    def forward(self, encoded: Tensor, words: Tensor, sentences: Tensor, batch: Batch) -> Output:
        document, count = batch["word"].batch, batch.num_graphs
        values = words + sentences[batch[PART_OF].edge_index[1]]
        query = scatter(values, document, dim_size=count, reduce="mean")
        scores = (encoded * query[document]).sum(dim=1) / values.size(1)
        attention = softmax(scores, document, num_nodes=count)
        pooled = scatter(attention[:, None] * values, document, dim_size=count)
        return Output(self.classify(pooled), attention)


class SentenceHead(nn.Module):
    """Whether a sentence is biased, and in which of four ways (HierBias).

    Type logits stand beside a fixed zero for "no bias". They begin in agreement with the probe.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.classify, self.typify = zeroed(channels, 2), zeroed(channels, len(TYPES))
        self.known: Tensor
        self.register_buffer("known", torch.zeros(len(TYPES), dtype=torch.bool))

    def forward(self, sentences: Tensor, cues: Tensor, probe_logits: Tensor) -> Output:
        odds = probe_logits[:, 1:] - probe_logits[:, :1] - self.known.sum().clamp(min=1).log()
        types = (self.typify(sentences) + odds).masked_fill(~self.known, NEVER)
        return Output(self.classify(sentences), cues, types)
