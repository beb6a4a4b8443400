"""The hook through which library code reports progress. It is silent until a listener is set."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Advance = Callable[[int], None]
T = TypeVar("T")


class Listener:
    """Receives progress and notes, and ignores them. Subclass it to show them."""

    def track(self, description: str, total: int | None) -> AbstractContextManager[Advance]:
        return nullcontext(lambda steps: None)

    def note(self, message: str) -> None:
        pass


_SILENT = Listener()
_listener: ContextVar[Listener] = ContextVar("listener", default=_SILENT)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress and notes of the enclosed code to ``listener``."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(description: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """A task of ``total`` steps. Call what it yields with each number of steps done."""
    return _listener.get().track(description, total)


def note(message: str) -> None:
    """Tell the user something that is neither a result nor an error."""
    _listener.get().note(message)


def quietly(items: Iterator[T]) -> Iterator[T]:
    """The items, without the notes and progress of making them, as on a file's second reading."""
    while True:
        with listening(_SILENT):
            try:
                item = next(items)
            except StopIteration:
                return
        yield item


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def pace(done: int, total: int | None, seconds: float) -> str:
    """The count, the rate and the time left, as in ``50 of 90, 2.5 a second, 0:00:16 left``."""
    count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
    if not (done and seconds):
        return count
    rate = done / seconds
    speed = (
        f"{rate:,.{0 if rate >= 10 else 1}f} a second" if rate >= 1 else f"{1 / rate:,.1f} s each"
    )
    left = "" if total is None else f", {duration(max(total - done, 0) / rate)} left"
    return f"{count}, {speed}{left}"
