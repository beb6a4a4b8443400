"""The training loop, on Ignite."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from ignite.engine import Engine, Events
from ignite.handlers import EarlyStopping
from torch.nn import functional
from torch_geometric.data import Batch, HeteroData

from graphbias.nn.losses import Objective
from graphbias.nn.network import Network
from graphbias.training import ranks
from graphbias.training.checkpoints import read_checkpoint, write_checkpoint
from graphbias.training.tensorboard import attach_logger
from graphs.support import progress
from graphs.support.errors import UserError

Collate = Callable[[Sequence[HeteroData]], Batch]
_WARMUP = 0.1


@dataclass(frozen=True)
class Plan:
    """How to train. ``paper`` means plain Adam at a constant rate, with L2 for weight decay."""

    epochs: int
    patience: int
    batch_size: int
    learning_rate: float
    encoder_learning_rate: float
    weight_decay: float
    seed: int
    paper: bool


def train(
    network: Network,
    objective: Objective,
    examples: Sequence[HeteroData],
    development: Callable[[], Iterator[Batch]] | None,
    collate: Collate,
    plan: Plan,
    checkpoint: Path | None = None,
) -> list[dict[str, float]]:
    """Train until the development error stops falling, keep the best epoch, and give the history.

    The order of the rows, dropout and the learning rate are functions of the seed and the step.
    So ``checkpoint``, written after each epoch, needs no random state to resume exactly. Under
    ``torchrun`` the ranks share each batch.
    """
    units = sum(example["unit"].num_nodes for example in examples)
    steps = min(len(examples), ceil(units / plan.batch_size))
    optimizer = _optimizer(network, plan)
    rates = [group["lr"] for group in optimizer.param_groups]
    record: dict[str, Any] = {"history": [], "best": None}
    batches: list[np.ndarray] = []
    losses: list[torch.Tensor] = []

    def step(engine: Engine, number: int) -> None:
        share = 1.0 if plan.paper else _rate((engine.state.iteration - 0.5) / (steps * plan.epochs))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        optimizer.zero_grad()
        if mine := [examples[i] for i in ranks.my_share(batches[number].tolist())]:
            batch = collate(mine)
            loss = objective(network(batch), batch) / units
            (loss * steps).backward()
            losses.append(loss.detach())
        ranks.sum_gradients([p for group in optimizer.param_groups for p in group["params"]])
        optimizer.step()

    trainer = Engine(step)
    stopper = EarlyStopping(plan.patience, lambda _: -record["history"][-1]["error"], trainer)

    @trainer.on(Events.EPOCH_STARTED)
    def shuffle() -> None:
        random = np.random.default_rng([plan.seed, trainer.state.epoch])
        batches[:] = np.array_split(random.permutation(len(examples)), steps)
        torch.manual_seed(int(random.integers(2**62)) + ranks.rank())
        losses.clear()
        network.train()

    @trainer.on(Events.EPOCH_COMPLETED)
    def judge() -> None:
        network.eval()
        history = record["history"]
        loss = sum(ranks.gathered(float(sum(losses))))
        history.append({"epoch": trainer.state.epoch, "loss": loss})
        if not np.isfinite(loss):
            raise UserError("Training diverged: the loss isn't finite. Lower the learning rate.")
        if development is not None:
            history[-1]["error"] = ranks.gathered(_brier(network, development()))[0]
            if all(history[-1]["error"] < earlier["error"] for earlier in history[:-1]):
                record["best"] = {name: value.clone() for name, value in network.learnt().items()}
            stopper(trainer)
        last = trainer.should_terminate or trainer.state.epoch == plan.epochs
        if checkpoint is not None and not last and ranks.rank() == 0:
            parts = {name: part.state_dict() for name, part in stateful.items()}
            write_checkpoint({**parts, "network": network.learnt(), "record": record}, checkpoint)

    attach_logger(trainer, Events.EPOCH_COMPLETED, lambda: record["history"][-1])
    stateful: dict[str, Any] = {"trainer": trainer, "optimizer": optimizer, "stopper": stopper}
    if checkpoint is not None and (state := _shared_checkpoint(checkpoint)):
        for name, part in stateful.items():
            part.load_state_dict(state[name])
        network.restore(state["network"])
        record |= state["record"]
        progress.note(f"Resuming after epoch {trainer.state.epoch}.")
    with progress.track("Training", steps * plan.epochs) as advance:
        advance(trainer.state.iteration)
        trainer.add_event_handler(Events.ITERATION_COMPLETED, lambda: advance(1))
        # They would log the stop, and an error that is about to be raised.
        trainer.logger.disabled = stopper.logger.disabled = True
        trainer.run(range(steps), max_epochs=plan.epochs)
    if record["best"] is not None:
        network.restore(record["best"])
    network.zero_grad()
    if checkpoint is not None:
        checkpoint.unlink(missing_ok=True)
    return record["history"]


def _shared_checkpoint(path: Path) -> dict[str, Any] | None:
    """The first rank's, since other machines may not see its disk."""
    return ranks.gathered(read_checkpoint(path) if ranks.rank() == 0 else None)[0]


def _optimizer(network: Network, plan: Plan) -> torch.optim.Optimizer:
    parts = (network.graph_path, plan.learning_rate), (network.top, plan.encoder_learning_rate)
    groups = [
        {"params": [value for value in part.parameters() if value.requires_grad], "lr": rate}
        for part, rate in parts
        if part is not None
    ]
    kind = torch.optim.Adam if plan.paper else torch.optim.AdamW
    return kind(groups, weight_decay=plan.weight_decay, fused=True)


def _rate(done: float) -> float:
    """A linear warm-up, then a linear decay to zero."""
    return min(done / _WARMUP, (1 - done) / (1 - _WARMUP))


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
