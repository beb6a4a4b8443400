"""The one training loop, on Ignite. It knows nothing of what it trains."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from ignite.engine import Engine, Events
from ignite.handlers import EarlyStopping
from torch import Tensor

from graphbias.training import ranks
from graphbias.training.checkpoints import read_checkpoint, write_checkpoint
from graphbias.training.tensorboard import attach_logger
from graphs.support import progress
from graphs.support.errors import UserError

_WARMUP = 0.1


class Learner(Protocol):
    """A module that can give the tensors that training changes, and take them back."""

    def train(self, mode: bool = True) -> Any: ...
    def trainable_state_dict(self) -> dict[str, Tensor]: ...
    def restore(self, state: dict[str, Tensor], /) -> None: ...


@dataclass(frozen=True)
class Schedule:
    """Each epoch deals ``rows`` examples into ``steps`` batches. ``clip`` caps a gradient.

    ``stop_after`` ends training early, on the learning rates that ``epochs`` would have had.
    """

    rows: int
    steps: int
    epochs: int
    seed: int
    patience: int = 1
    constant_rate: bool = False
    clip: float | None = None
    stop_after: int | None = None


def run_epochs(
    learner: Learner,
    optimizer: torch.optim.Optimizer,
    loss_of: Callable[[list[int]], Tensor | Iterator[Tensor]],
    schedule: Schedule,
    error: Callable[[], float] | None = None,
    checkpoint: Path | None = None,
) -> list[dict[str, float]]:
    """Train, and give the history. With ``error``, stop once it stops falling and keep the best.

    ``loss_of`` gives some examples' part of the epoch's mean loss, from their numbers. It may
    yield that in parts, whose gradients are then accumulated.

    The order of the rows, dropout and the learning rate are functions of the seed and the step.
    So ``checkpoint``, written after each epoch, needs no random state to resume exactly. Under
    ``torchrun`` the ranks share each batch.
    """
    steps, total = schedule.steps, schedule.steps * schedule.epochs
    epochs = schedule.stop_after or schedule.epochs
    rates = [group["lr"] for group in optimizer.param_groups]
    parameters = [value for group in optimizer.param_groups for value in group["params"]]
    record: dict[str, Any] = {"history": [], "best": None}
    batches: list[np.ndarray] = []
    losses: list[Tensor] = []

    def step(engine: Engine, number: int) -> None:
        share = 1.0 if schedule.constant_rate else _rate((engine.state.iteration - 0.5) / total)
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        optimizer.zero_grad()
        if mine := ranks.my_share(batches[number].tolist()):
            parts = loss_of(list(mine))
            for loss in [parts] if isinstance(parts, Tensor) else parts:
                (loss * steps).backward()
                losses.append(loss.detach())
        ranks.sum_gradients(parameters)
        if schedule.clip is not None:
            torch.nn.utils.clip_grad_norm_(parameters, schedule.clip)
        optimizer.step()

    trainer = Engine(step)
    stopper = EarlyStopping(schedule.patience, lambda _: -record["history"][-1]["error"], trainer)

    @trainer.on(Events.EPOCH_STARTED)
    def shuffle() -> None:
        random = np.random.default_rng([schedule.seed, trainer.state.epoch])
        batches[:] = np.array_split(random.permutation(schedule.rows), steps)
        torch.manual_seed(int(random.integers(2**62)) + ranks.rank())
        losses.clear()
        learner.train()

    @trainer.on(Events.EPOCH_COMPLETED)
    def judge() -> None:
        learner.train(False)
        history = record["history"]
        loss = sum(ranks.gathered(float(sum(losses))))
        history.append({"epoch": trainer.state.epoch, "loss": loss})
        if not np.isfinite(loss):
            raise UserError("Training diverged: the loss isn't finite. Lower the learning rate.")
        if error is not None:
            history[-1]["error"] = ranks.gathered(error())[0]
            if all(history[-1]["error"] < earlier["error"] for earlier in history[:-1]):
                record["best"] = {
                    name: value.clone() for name, value in learner.trainable_state_dict().items()
                }
            stopper(trainer)
        last = trainer.should_terminate or trainer.state.epoch == epochs
        if checkpoint is not None and not last and ranks.rank() == 0:
            parts = {name: part.state_dict() for name, part in stateful.items()}
            write_checkpoint(
                {**parts, "network": learner.trainable_state_dict(), "record": record}, checkpoint
            )

    attach_logger(trainer, Events.EPOCH_COMPLETED, lambda: record["history"][-1])
    stateful: dict[str, Any] = {"trainer": trainer, "optimizer": optimizer, "stopper": stopper}
    if checkpoint is not None and (state := shared_checkpoint(checkpoint)):
        for name, part in stateful.items():
            part.load_state_dict(state[name])
        learner.restore(state["network"])
        record |= state["record"]
        progress.note(f"Resuming after epoch {trainer.state.epoch}.")
    with progress.track("Training", steps * epochs) as advance:
        advance(trainer.state.iteration)
        trainer.add_event_handler(Events.ITERATION_COMPLETED, lambda: advance(1))
        # They would log the stop, and an error that is about to be raised.
        trainer.logger.disabled = stopper.logger.disabled = True
        trainer.run(range(steps), max_epochs=epochs)
    if record["best"] is not None:
        learner.restore(record["best"])
    optimizer.zero_grad()
    if checkpoint is not None:
        with suppress(OSError):
            checkpoint.unlink()
    return record["history"]


def shared_checkpoint(path: Path) -> dict[str, Any] | None:
    """The first rank's, since other machines may not see its disk."""
    return ranks.gathered(read_checkpoint(path) if ranks.rank() == 0 else None)[0]


def _rate(done: float) -> float:
    """A linear warm-up, then a linear decay to zero."""
    return min(done / _WARMUP, (1 - done) / (1 - _WARMUP))
