"""Locks that the system lifts when their process ends, however it ends."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_held: dict[Path, int] = {}


def hold(path: Path) -> bool:
    """Mark a file as in use until `release` or this process's end. False if there is none."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return False
    if sys.platform != "win32":
        import fcntl

        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_SH)
    release(path)
    _held[path] = descriptor
    return path.is_file()  # It may have gone while we waited.


def release(path: Path) -> None:
    if (descriptor := _held.pop(path, None)) is not None:
        os.close(descriptor)


@contextmanager
def unused(path: Path, *, if_unknown: bool) -> Iterator[bool]:
    """Whether nothing holds the file. If so, nothing can until the block ends."""
    if sys.platform == "win32":
        yield if_unknown
        return
    import fcntl

    # NFS gives this lock only on a file that is open for writing.
    with path.open("r+b" if os.access(path, os.W_OK) else "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            free = True
        except OSError as error:
            free = if_unknown and error.errno != errno.EWOULDBLOCK
        yield free
