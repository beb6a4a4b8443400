"""The results of a long job's steps, kept on disk so that it can go on after a kill."""

import json
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from graphbias.data.messages import explained
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.cache import cache_folder, fingerprint
from graphs.support.errors import UserError

_STEPS, _LOCK = "steps.jsonl", "lock"


class Journal:
    """A line for each step, with a digest of all that went into it.

    The first line that is torn, damaged or about other input ends what is known. Without a file
    it remembers nothing, though it still learns what the first rank does. One that is
    ``optional`` goes on without its file when that can't be written.
    """

    def __init__(
        self, folder: Path | None = None, file: IO[bytes] | None = None, optional: bool = False
    ) -> None:
        self.folder, self._file, self._optional = folder, file, optional

    def step(self, inputs: object, compute: Callable[[], Any]) -> Any:
        """What ``compute`` gives, or gave before, as JSON holds it."""
        key = fingerprint(inputs).encode()
        value = ranks.gathered(self._recall(key))[0]
        if value is None:
            value = json.dumps(compute()).encode()
            self._keep(key, value)
        return json.loads(value)

    def rewind(self) -> None:
        if self._file:
            self._file.seek(0)

    def _recall(self, key: bytes) -> bytes | None:
        if not self._file:
            return None
        start, line = self._file.tell(), self._file.readline()
        value = line[len(_line(key, b"")) - 1 : -1]
        if line == _line(key, value):
            return value
        self._file.seek(start)
        return None

    def _keep(self, key: bytes, value: bytes) -> None:
        if not (self._file and self.folder):
            return
        try:
            with explained(self.folder / _STEPS, "written"):
                self._file.truncate()
                self._file.write(_line(key, value))
                self._file.flush()
        except UserError as error:
            if not self._optional:
                raise
            self._file = None
            progress.note(f"{error}\nGoing on without it: a kill would cost the work from here.")


def _line(key: bytes, value: bytes) -> bytes:
    return b"%s %08x %s\n" % (key, zlib.crc32(value), value)


@contextmanager
def open_journal(out: Path | None, *job: object) -> Iterator[Journal]:
    """The journal of an output, which is removed when the block ends without an error.

    It lies in a hidden folder beside ``out``, and one process at a time may hold it. That of
    standard output lies in the cache, under a digest of ``job``.
    """
    if not ranks.is_first():
        yield Journal()
        return
    if out is None:
        folder = cache_folder() / f"predicting-{fingerprint(job)[:24]}"
    else:
        folder = out.resolve().with_name(f".{out.resolve().name[:200]}.resume")
    with ExitStack() as stack:
        try:
            with explained(out or folder, "written"):
                journal = stack.enter_context(_held(folder, optional=out is None))
        except UserError:
            if out is not None:
                raise
            journal = Journal()  # Nothing is at stake but the time that a kill would cost.
        yield journal


@contextmanager
def _held(folder: Path, *, optional: bool) -> Iterator[Journal]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # The output may be private.
    lock, steps, ended = FileLock(folder / _LOCK), folder / _STEPS, False
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"Another run is writing the same output, and holds {folder}.\n"
            "Wait for it, or give another --out."
        ) from None
    try:
        steps.touch()
        file = steps.open("r+b")
        try:
            yield Journal(folder, file, optional)
            ended = True
        except BrokenPipeError:  # As after `| head`: nobody wants the rest.
            ended = True
            raise
        finally:
            with suppress(OSError):  # On a full disk, closing fails as the last write did.
                file.close()
    finally:
        with suppress(OSError):
            if ended or not steps.stat().st_size:
                steps.unlink()
        lock.release()  # First, since Windows can't delete a file that is open.
        if not steps.exists():
            shutil.rmtree(folder, ignore_errors=True)
