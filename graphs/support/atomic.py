"""Writes that happen whole or not at all."""

import ctypes
import json
import os
import platform
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from graphs.support import locks
from graphs.support.errors import UserError

_PREFIX, _OWNER, _OLD = ".partial-", ".graphbias-owner", ".graphbias-old"
_LOCK = ".graphbias-lock"
_WEEK = 7 * 86_400
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def atomic_path(destination: str | Path) -> Iterator[Path]:
    """A path at which to write a file or make a folder, moved to ``destination`` on success.

    It has the destination's name, so writers that go by the suffix work. What stood at the
    destination is replaced, and passes on its mode and group. `refuse_overwriting` tells whether
    it may be.
    """
    destination = Path(destination)
    if destination.exists() and not (destination.is_file() or destination.is_dir()):
        raise UserError(f"{destination} is a device or a pipe, and can't be replaced. Name a file.")
    destination = destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(destination) as scratch:
        draft = scratch / destination.name
        yield draft
        _keep_permissions(destination, draft)
        if not (draft.is_dir() and destination.is_dir()):
            draft.replace(destination)
        elif not _exchanged(draft, destination):
            # A folder can't be renamed over another, so the old one steps aside first.
            destination.replace(scratch / _OLD)
            draft.replace(destination)


def refuse_overwriting(
    outputs: Iterable[str | Path | None], inputs: Iterable[str | Path | None]
) -> None:
    """Raise `UserError` if writing one of ``outputs`` would change one of ``inputs``.

    List each file or folder that will be replaced: a model's folder, but a report's files, as in
    ``refuse_overwriting([out / "report.html"], [table, model_folder])``. Nothing may be written
    inside an input that is a folder. Links are followed. None, and inputs that aren't on disk,
    such as a model's name on the hub, are passed over.
    """
    sources = [Path(path).expanduser() for path in inputs if path]
    for output in (Path(path) for path in outputs if path):
        for source in filter(os.path.exists, sources):
            if _same(output, source):
                problem = f"The output {output} is the input {source}, which would be lost."
            elif _holds(output, source):
                problem = f"The output {output} holds the input {source}, which would be lost."
            elif _holds(source, output):
                problem = f"The output {output} lies inside the input {source}, and would alter it."
            else:
                continue
            raise UserError(f"{problem} Write it somewhere else.")


def _same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False


def _holds(folder: Path, path: Path) -> bool:
    """Whether ``path``, or the link that it is, lies below ``folder``."""
    above = {*Path(os.path.realpath(path)).parents}
    if path.is_symlink():
        above |= {path.parent.resolve(), *path.parent.resolve().parents}
    return any(_same(folder, parent) for parent in above)


@contextmanager
def scratch_folder(beside: Path) -> Iterator[Path]:
    """A hidden folder that goes when the block ends or, after a kill, when the next is made."""
    remove_abandoned(beside.parent)
    scratch = Path(mkdtemp(dir=beside.parent, prefix=_PREFIX))
    # Locked before it names its owner, as a sweep passes over a folder that names none.
    lock = locks.acquire(scratch / _LOCK)
    try:
        owner = [platform.node() if lock.is_locked else None, beside.name]
        (scratch / _OWNER).write_text(json.dumps(owner))
        yield scratch
    finally:
        try:
            _discard(scratch, beside)
        finally:
            lock.release()
        shutil.rmtree(scratch, ignore_errors=True)


def scratch_in(folder: Path) -> list[Path]:
    """The scratch folders in ``folder``, of writers living and dead."""
    try:
        found = [path for path in folder.glob(f"{_PREFIX}*") if not path.is_symlink()]
    except OSError:
        return []
    return [path for path in found if os.access(path / _OWNER, os.W_OK)]


def remove_abandoned(folder: Path) -> None:
    """Remove the scratch that killed writers left in ``folder``."""
    for scratch in scratch_in(folder):
        owner = scratch / _OWNER
        with suppress(OSError, ValueError):
            machine, name = json.loads(owner.read_bytes())
            # A shared disk may not show another machine's locks.
            knowable = machine == platform.node() or time.time() - owner.stat().st_mtime > _WEEK
            if knowable and locks.is_free(scratch / _LOCK):
                _discard(scratch, folder / Path(name).name)
                shutil.rmtree(scratch)


def _keep_permissions(old: Path, new: Path) -> None:
    """Copy the mode and group of a file, or of a folder and each namesake in it."""
    if old.is_dir() and new.is_dir():
        for path in new.iterdir():
            if not path.is_symlink():
                _keep_permissions(old / path.name, path)
    elif not (old.is_file() and new.is_file()):
        return
    if (group := old.stat().st_gid) != new.stat().st_gid:
        with suppress(PermissionError):  # Only a member may give a file to a group.
            shutil.chown(new, group=group)
    if old.stat().st_mode != new.stat().st_mode:
        shutil.copymode(old, new)


def _discard(scratch: Path, destination: Path) -> None:
    """Empty it, but for the owner's mark, which lets a later sweep finish the job."""
    if (scratch / _OLD).exists() and not destination.exists():  # Stopped between the two moves.
        (scratch / _OLD).replace(destination)
    for path in scratch.glob("*"):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name not in (_OWNER, _LOCK):
            path.unlink(missing_ok=True)


def _exchanged(first: Path, second: Path) -> bool:
    """Swap two folders in one step, as most of Linux's file systems can."""
    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return swap is not None and not swap(
        _AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE
    )
