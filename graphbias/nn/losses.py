"""The training objective."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch_geometric.data import Batch

from graphbias.nn.heads import NEVER, Output
from graphs import PART_OF

# A sentence's words count for as much as its label when there are this many.
_USUAL_WORDS = 10


@dataclass(frozen=True)
class Objective:
    """``L_label + alpha L_type + beta L_KL + gamma L_cue``, summed over the weighted units."""

    alpha: float = 0.0
    beta: float = 0.0
    gamma: float = 0.0

    def __call__(self, output: Output, batch: Batch) -> Tensor:
        unit = batch["unit"]
        loss = functional.cross_entropy(output.logits, unit.y, reduction="none")
        if self.alpha and output.types is not None:
            loss = loss + self.alpha * type_loss(output.types, unit.types)
        if self.beta and output.types is not None:
            loss = loss + self.beta * agreement_loss(output.logits, output.types)
        if self.gamma and output.words is not None:
            words = self.gamma * cue_loss(output.words, batch["word"].cue) / _USUAL_WORDS
            loss = loss.index_add(0, batch[PART_OF].edge_index[1], words)
        return (unit.weight * loss).sum()


def type_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """``-log P(the type is an allowed one)``, or 0 for a sentence with no type label."""
    inside = logits.log_softmax(dim=1).masked_fill(~allowed, NEVER).logsumexp(dim=1)
    return torch.where(allowed.any(dim=1), -inside, 0.0)


def agreement_loss(logits: Tensor, types: Tensor) -> Tensor:
    """The KL divergence from the binary head to the bias that the type logits imply."""
    implied = torch.stack([types.new_zeros(len(types)), types.logsumexp(dim=1)], dim=1)
    binary = logits.log_softmax(dim=1)
    return (binary.exp() * (binary - implied.log_softmax(dim=1))).sum(dim=1)


def cue_loss(logits: Tensor, cue: Tensor) -> Tensor:
    """Binary cross-entropy for each word, or 0 where ``cue`` is -1, which means unknown."""
    loss = functional.binary_cross_entropy_with_logits(logits, cue.clamp(min=0), reduction="none")
    return loss * (cue >= 0)
