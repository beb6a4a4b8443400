"""Writes that happen whole or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def atomic_path(destination: str | Path) -> Iterator[Path]:
    """A path at which to write a file or make a folder, moved to ``destination`` on success.

    It has the destination's name, so writers that go by the suffix work. What stood at the
    destination is replaced: the caller decides whether it may be.
    """
    destination = Path(destination).resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=destination.parent, prefix=".partial-") as scratch:
        draft = Path(scratch, destination.name)
        yield draft
        if not (draft.is_dir() and destination.is_dir()):
            draft.replace(destination)
            return
        # A folder can't be renamed over another, so the old one steps aside first. It waits
        # outside the scratch folder, where an interruption between the two moves can't delete it.
        old = Path(f"{scratch}-old")
        destination.replace(old)
        draft.replace(destination)
        shutil.rmtree(old)
