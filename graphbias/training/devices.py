"""Choosing a device, and keeping the encoder's states on it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch_geometric.data import HeteroData

from graphbias.training import ranks
from graphs.support.errors import UserError


def find_device(name: str) -> torch.device:
    """``auto`` is the current CUDA GPU, or else Apple's GPU, or else the processor."""
    if name == "auto":
        # Several processes can't exchange gradients that lie on Apple's GPU.
        apple = torch.backends.mps.is_available() and ranks.size() == 1
        name = "cuda" if torch.cuda.is_available() else "mps" if apple else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"The device {name} can't be used ({cause}). Try device=auto.") from None


def keep_on(device: torch.device, examples: Sequence[HeteroData]) -> None:
    """Move the examples' states to a GPU for good, if they take under half of its free memory."""
    size = sum(example["token"].x.nbytes for example in examples)
    if device.type == "cuda" and size < torch.cuda.mem_get_info(device)[0] / 2:
        for example in examples:
            example["token"].x = example["token"].x.to(device)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch for the enclosed code, and give the caller's random state back afterwards."""
    with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
        torch.manual_seed(seed)
        yield
