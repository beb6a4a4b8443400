"""Sharing work among the processes that ``torchrun`` starts. With one process, nothing changes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import Any, TypeVar

T = TypeVar("T")
_alone: ContextVar[bool] = ContextVar("alone", default=False)


@contextmanager
def joined() -> Iterator[None]:
    """Join the other ranks for the enclosed code, if there are any and the caller hasn't yet."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or size() > 1:
        yield
        return
    import ignite.distributed as idist
    import torch

    # A rank with quick cells may wait a long time for one with slow cells.
    with _without_slurm():
        idist.initialize("nccl" if torch.cuda.is_available() else "gloo", timeout=timedelta(days=7))
    yield
    # After an error the others may never arrive, so only a clean end leaves the group.
    with _without_slurm():  # Ignite puts back the environment that it saw at the start.
        idist.finalize()


@contextmanager
def _without_slurm() -> Iterator[None]:
    """Make Ignite take the ranks from torchrun, since SLURM counts each torchrun as one task."""
    job = os.environ.pop("SLURM_JOB_ID", None) if "LOCAL_RANK" in os.environ else None
    try:
        yield
    finally:
        if job is not None:
            os.environ["SLURM_JOB_ID"] = job


@contextmanager
def alone() -> Iterator[None]:
    """Run the enclosed code as if this were the only rank."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def size() -> int:
    group = sys.modules.get("torch.distributed")
    together = group and group.is_available() and group.is_initialized() and not _alone.get()
    return group.get_world_size() if group and together else 1


def rank() -> int:
    return sys.modules["torch.distributed"].get_rank() if size() > 1 else 0


def is_first() -> bool:
    """Whether this is the process that writes and prints. It is known before the ranks join."""
    return os.environ.get("WORLD_SIZE", "1") == "1" or os.environ.get("RANK", "0") == "0"


def my_share(items: Sequence[T]) -> Sequence[T]:
    return items[rank() :: size()]


def gathered(value: T) -> list[T]:
    """Every rank's value, once all have arrived."""
    if size() == 1:
        return [value]
    import ignite.distributed as idist

    boxes: Any = idist.all_gather({"value": value})
    return [box["value"] for box in boxes]


def sum_gradients(parameters: Sequence[Any]) -> None:
    """Give every rank the sum of all ranks' gradients, in one message."""
    if size() == 1:
        return
    import ignite.distributed as idist
    import torch

    # The last entries say which parameters have a gradient anywhere. The rest keep having none.
    used = parameters[0].new_tensor([p.grad is not None for p in parameters])
    flat = [(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters]
    total: Any = idist.all_reduce(torch.cat([*flat, used]))
    *parts, used = total.split([*map(len, flat), len(used)])
    for parameter, part, anywhere in zip(parameters, parts, used.tolist(), strict=True):
        parameter.grad = part.view_as(parameter) if anywhere else None
