"""Commands that must answer at once, against importing torch."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import GRAPHBIAS, Timing, row, timed


def _median(*arguments: str, exit_code: int = 0) -> Timing:
    timings = [timed(*arguments, exit_code=exit_code) for _ in range(5)]
    return sorted(timings, key=lambda timing: timing.seconds)[2]


def startup(folder: Path) -> Iterator[str]:
    peer = _median("-c", "import torch")
    yield row("`graphbias --help`", _median(*GRAPHBIAS, "--help"), peer)
    yield row("`graphbias recipes`", _median(*GRAPHBIAS, "recipes"), peer)
    yield row("a usage error", _median(*GRAPHBIAS, "train", "stance", exit_code=2), peer)
