"""The hook through which library code reports progress. It is silent until a listener is set."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]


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
