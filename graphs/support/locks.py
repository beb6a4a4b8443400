"""Locks that the system lifts when their process ends, however it ends.

Each is a file of its own, because Windows can't rename or delete a file that is open.
"""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from graphs.support.cache import cache_folder, fingerprint

if TYPE_CHECKING:
    from filelock import BaseFileLock

# A full or read-only disk, a file system without locks, and a wait that timed out.
_UNAVAILABLE = (OSError, NotImplementedError)
_WAIT_SECONDS = 60
_leases: dict[Path, "BaseFileLock"] = {}


def acquire(file: Path, wait: float = 0) -> "BaseFileLock":
    """Take the lock ``file``. The caller releases it. Where it can't be had, it isn't locked."""
    from filelock import FileLock

    lock = FileLock(file, thread_local=False)
    with suppress(*_UNAVAILABLE):
        lock.acquire(timeout=wait)
    return lock


def is_free(file: Path) -> bool:
    """Whether the lock ``file`` is known to have no holder."""
    if not file.exists():
        return True
    lock = acquire(file)
    free = lock.is_locked
    lock.release()
    return free


def hold(path: Path) -> None:
    """Keep a place in the cache from being cleared, until this process ends or clears it itself.

    Many processes may hold one place, so each takes a lease: a lock file of its own.
    """
    if path in _leases:
        return
    with _turn():
        _live_leases(path)  # Removes those of killed processes.
        lease = acquire(_folder() / f"{_name(path)}.{uuid4().hex}")
        if lease.is_locked:
            _leases[path] = lease


@contextmanager
def unused(path: Path) -> Iterator[bool]:
    """Whether no other process holds the place. If so, none can until the block ends."""
    _release(path)
    with _turn():
        yield not _live_leases(path)


@contextmanager
def _turn() -> Iterator[None]:
    lock = acquire(_folder() / "turn", _WAIT_SECONDS)
    try:
        yield
    finally:
        lock.release()


def _live_leases(path: Path) -> list[Path]:
    live = []
    with suppress(OSError):
        for lease in _folder().glob(f"{_name(path)}.*"):
            if is_free(lease):
                lease.unlink(missing_ok=True)
            else:
                live.append(lease)
    return live


def _release(path: Path) -> None:
    if lease := _leases.pop(path, None):
        lease.release()
        with suppress(OSError):
            Path(lease.lock_file).unlink()


@atexit.register
def _release_all() -> None:
    for path in list(_leases):
        _release(path)


def _folder() -> Path:
    return cache_folder() / "locks"


def _name(path: Path) -> str:
    return fingerprint(str(path.resolve()))[:24]
