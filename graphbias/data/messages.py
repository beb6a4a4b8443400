"""Parts of the messages about users' files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphs.support.errors import UserError


def check_exists(path: Path) -> None:
    with explained(path, "read"):
        if not path.exists():
            raise UserError(f"{path} doesn't exist. Check the name and the current folder.")


@contextmanager
def explained(path: Path, verb: str) -> Iterator[None]:
    """Turn the system's refusal into a message that ``path`` can't be "read" or "written"."""
    try:
        yield
    except OSError as error:
        raise UserError(f"{path} can't be {verb}: {error.strerror or error}.") from None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(items: Sequence[object], most: int) -> str:
    """A list such as ``1, 2, 3 and 40 more``."""
    named = ", ".join(map(str, items[:most]))
    return f"{named} and {len(items) - most:,} more" if len(items) > most else named
