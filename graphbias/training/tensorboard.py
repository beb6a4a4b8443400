"""Optional TensorBoard logs, through Ignite's handler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from graphs.support.errors import UserError

_logger: ContextVar[Any] = ContextVar("tensorboard", default=None)


def check_tensorboard() -> None:
    if find_spec("tensorboard") is None:
        raise UserError("tensorboard=true needs its package. Run: pip install tensorboard")


@contextmanager
def logging_to(folder: Path | None) -> Iterator[None]:
    """Log each epoch of the trainings in the enclosed code to ``folder``, unless it is None."""
    if folder is None:
        yield
        return
    from ignite.handlers import TensorboardLogger

    with TensorboardLogger(log_dir=folder) as logger:
        token = _logger.set(logger)
        try:
            yield
        finally:
            _logger.reset(token)


def attach_logger(trainer: Any, event: Any, figures: Callable[[], dict[str, float]]) -> None:
    if (logger := _logger.get()) is not None:
        logger.attach_output_handler(
            trainer, event, "training", output_transform=lambda _: figures()
        )
