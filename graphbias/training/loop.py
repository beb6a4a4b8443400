"""Training a classifier's network: its loss, optimiser and development error."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import torch
from torch.nn import functional
from torch.nn.parameter import is_lazy
from torch_geometric.data import Batch, HeteroData

from graphbias.encoders.encoder import batches_within
from graphbias.nn.losses import Objective
from graphbias.nn.network import Network
from graphbias.training.engine import Schedule, run_epochs

Collate = Callable[[Sequence[HeteroData]], Batch]
_TOKENS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Plan:
    """How to train. ``plain_adam`` has a constant rate, and L2 for weight decay."""

    epochs: int
    patience: int
    batch_size: int
    learning_rate: float
    encoder_learning_rate: float
    weight_decay: float
    seed: int
    plain_adam: bool
    stop_after: int | None


def train(
    network: Network,
    objective: Objective,
    examples: Sequence[HeteroData],
    development: Callable[[], Iterator[Batch]] | None,
    collate: Collate,
    plan: Plan,
    checkpoint: Path | None = None,
) -> list[dict[str, float]]:
    """Train until the development error stops falling, keep the best epoch, give the history."""
    units = sum(example["unit"].num_nodes for example in examples)
    steps = min(len(examples), ceil(units / plan.batch_size))

    def loss_of(rows: list[int]) -> Iterator[torch.Tensor]:
        sizes = [len(examples[row]["token"].x) for row in rows]
        for part in batches_within(sizes, _TOKENS_AT_ONCE):
            batch = collate([examples[row] for row in rows[part]])
            yield objective(network(batch), batch) / units

    if any(map(is_lazy, network.parameters())):  # A layer of width -1 learns it from a batch.
        with torch.no_grad():
            network(collate(examples[: plan.batch_size]))
    return run_epochs(
        network,
        _optimizer(network, plan),
        loss_of,
        Schedule(
            len(examples),
            steps,
            plan.epochs,
            plan.seed,
            plan.patience,
            plan.plain_adam,
            stop_after=plan.stop_after,
        ),
        None if development is None else lambda: _brier(network, development()),
        checkpoint,
    )


def _optimizer(network: Network, plan: Plan) -> torch.optim.Optimizer:
    parts = (network.branch, plan.learning_rate), (network.top, plan.encoder_learning_rate)
    groups = [
        {"params": [p for p in part.parameters() if p.requires_grad and not is_lazy(p)], "lr": rate}
        for part, rate in parts
        if part is not None
    ]
    kind = torch.optim.Adam if plan.plain_adam else torch.optim.AdamW
    return kind(groups, weight_decay=plan.weight_decay, fused=True)


@torch.no_grad()
def _brier(network: Network, batches: Iterator[Batch]) -> float:
    """The weighted Brier score: smoother than F1, and less swayed by confidence than log loss."""
    error, weight = 0.0, 0.0
    for batch in batches:
        unit, probabilities = batch["unit"], network(batch).logits.softmax(dim=1)
        miss = probabilities - functional.one_hot(unit.y, probabilities.size(1))
        error += float(unit.weight @ miss.square().sum(dim=1))
        weight += float(unit.weight.sum())
    return error / weight
