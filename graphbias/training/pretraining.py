"""Continued pretraining of a masked or causal language model."""

from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphbias.encoders.precision import explaining_full_memory, float_type
from graphbias.nn.language_model import LanguageModel
from graphbias.training.devices import seeded
from graphbias.training.engine import Schedule, run_epochs

_MASKED_SHARE = 0.15
_HELD_OUT_BATCH = 8


@dataclass(frozen=True)
class Pretraining:
    """``batch_size`` counts blocks. The weights stay in fp32 whatever the ``precision``."""

    epochs: int = 1
    batch_size: int = 16
    learning_rate: float = 1e-4
    weight_decay: float = 0.01
    dropout: bool = False
    freeze_vocabulary: bool = False
    precision: str = "auto"
    seed: int = 0


@explaining_full_memory()
def pretrain(
    model: LanguageModel, blocks: Tensor, plan: Pretraining, checkpoint: Path | None = None
) -> list[dict[str, float]]:
    """Train ``model``, which is open in fp32, in place. The history has each epoch's mean loss."""
    learner = TokenLoss(model, plan.precision, plan.dropout)
    for table in (model.model.get_input_embeddings(), model.model.get_output_embeddings()):
        table.weight.requires_grad_(not plan.freeze_vocabulary)
    values = [value for value in learner.parameters() if value.requires_grad]
    groups: list[dict[str, Any]] = [
        {"params": [value for value in values if value.ndim > 1]},
        {"params": [value for value in values if value.ndim <= 1], "weight_decay": 0.0},
    ]
    optimizer = torch.optim.AdamW(
        groups, plan.learning_rate, (0.9, 0.98), 1e-6, plan.weight_decay, fused=True
    )
    steps = ceil(len(blocks) / plan.batch_size)
    schedule = Schedule(len(blocks), steps, plan.epochs, plan.seed, clip=1.0)

    def loss_of(rows: list[int]) -> Tensor:
        return learner(blocks[rows]).sum() / len(blocks)

    with seeded(plan.seed, model.model.device):
        return run_epochs(learner, optimizer, loss_of, schedule, checkpoint=checkpoint)


@torch.no_grad()
@explaining_full_memory()
def block_losses(model: LanguageModel, blocks: Tensor, precision: str = "auto") -> list[float]:
    """Each block's loss, in nats a token. Every model gets the same masks, so losses pair up."""
    loss = TokenLoss(model, precision).eval()
    with seeded(0, model.model.device):
        return torch.cat([loss(batch) for batch in blocks.split(_HELD_OUT_BATCH)]).tolist()


class TokenLoss(nn.Module):
    """The mean cross-entropy of each block's next tokens, or of its freshly masked ones.

    Shapes:
        blocks: token ids, ``[blocks, length]``, to ``[blocks]``.
    """

    def __init__(self, model: LanguageModel, precision: str, dropout: bool = False) -> None:
        super().__init__()
        self.model, self.tokenizer = model.model, model.tokenizer
        self.masked, self.dropout = model.kind == "masked", dropout
        self.bf16 = float_type(precision, self.model.device) == torch.bfloat16

    def train(self, mode: bool = True) -> "TokenLoss":
        return super().train(mode and self.dropout)

    def trainable_state_dict(self) -> dict[str, Tensor]:
        # Unlike a state dict, this names tied weights once.
        return {
            name: value.detach() for name, value in self.named_parameters() if value.requires_grad
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        self.load_state_dict(state, strict=False)

    def forward(self, blocks: Tensor) -> Tensor:
        device = self.model.device
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bf16):
            if self.masked:
                inputs, places = self.mask(blocks)
                wanted = blocks.gather(1, places)
                logits = self._logits_at(inputs.to(device), places.to(device))
            else:
                wanted, inputs = blocks[:, 1:], blocks[:, :-1].to(device)
                seen = torch.ones_like(inputs)
                logits = self.model(input_ids=inputs, attention_mask=seen, use_cache=False).logits
        losses = functional.cross_entropy(
            logits.flatten(0, 1).float(), wanted.flatten().to(device), reduction="none"
        )
        return losses.view(wanted.shape).mean(dim=1)

    def mask(self, blocks: Tensor) -> tuple[Tensor, Tensor]:
        """BERT's corruption, and its places: 80% become the mask, 10% any token, and 10% stay."""
        special = torch.isin(blocks, torch.tensor(self.tokenizer.all_special_ids))
        count = max(1, round(_MASKED_SHARE * blocks.size(1)))
        places = (torch.rand(blocks.shape) + special).argsort(dim=1)[:, :count]
        fate, other = torch.rand(places.shape), torch.randint(len(self.tokenizer), places.shape)
        shown = torch.where(fate < 0.9, other, blocks.gather(1, places))
        shown = shown.masked_fill(fate < 0.8, self.tokenizer.mask_token_id)
        return blocks.scatter(1, places, shown), places

    def _logits_at(self, inputs: Tensor, places: Tensor) -> Tensor:
        """The vocabulary head costs as much as six layers, so it gets the masked places alone."""

        def select(_module: nn.Module, _inputs: Any, output: Any) -> None:
            states = output["last_hidden_state"]
            output["last_hidden_state"] = states.take_along_dim(places[..., None], dim=1)

        with self.model.base_model.register_forward_hook(select):
            return self.model(input_ids=inputs, attention_mask=torch.ones_like(inputs)).logits
