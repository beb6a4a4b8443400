"""Downloads that are checked against a pinned digest and kept in the cache."""

import atexit
import errno
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import gettempdir

from graphs.support import locks, progress
from graphs.support.atomic import atomic_path, scratch_folder
from graphs.support.cache import cache_folder
from graphs.support.errors import UserError

_TIMEOUT_SECONDS = 30
_RECEIPT = ".graphbias-fetched"
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM,
                errno.ENOTDIR, errno.EEXIST)  # fmt: skip


def file_sha256(path: Path) -> str:
    import pooch

    return pooch.file_hash(str(path))


def download(
    name: str,
    url: str,
    sha256: str,
    *,
    before: Callable[[], None] = lambda: None,
    digest: Callable[[Path], str] = file_sha256,
) -> Path:
    """The cache's copy of a file, fetched first if it is missing or damaged.

    ``name`` is its path among the downloads. ``before`` is called ahead of a fetch, to show
    credit and terms. ``digest`` serves archives that are packed afresh, with the same contents.
    """
    place = Path("downloads", name)
    by_hand = f"Get it from {url} and save it as {cache_folder() / place}."

    def fetch(path: Path) -> None:
        import pooch

        with atomic_path(path) as draft, progress.track(f"Downloading {name}"):
            before()
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, str(draft), None)
            if (found := digest(draft)) != sha256:
                raise UserError(
                    f"The download of {name} has the checksum {found}, not {sha256}, so it "
                    f"wasn't kept. A proxy or a login page may have answered instead.\n{by_hand}"
                )
            locks.hold(draft)  # The lock moves with the file, so it is never there to be cleared.
            receipt(path).touch()
        locks.hold(path)
        locks.release(draft)

    try:
        return fetched_once(place, lambda path: locks.hold(path) and digest(path) == sha256, fetch)
    except OSError as error:  # those of requests too
        response = getattr(error, "response", None)
        if response is not None:
            cause = f"the server answered {response.status_code}"
        else:
            cause = error.strerror or "the connection failed"
        raise UserError(f"{name} is missing and can't be downloaded: {cause}.\n{by_hand}") from None


def fetched_once(
    place: Path, is_whole: Callable[[Path], bool], fetch: Callable[[Path], None]
) -> Path:
    """``place`` in the cache or, if that is full or read-only, in a folder that lasts this run."""
    path = cache_folder() / place
    if is_whole(path):
        return path
    if _spare_folder.cache_info().currsize and is_whole(_spare_folder() / place):
        return _spare_folder() / place
    try:
        fetch(path)
    except Exception as error:
        if is_whole(path):  # Another process got there first.
            return path
        # Rust's errors come through with the number in their text.
        if not any(
            getattr(error, "errno", None) == code or f"(os error {code})" in str(error)
            for code in _DISK_ERRORS
        ):
            raise
        progress.note(
            f"The cache in {cache_folder()} is full or read-only, so {place.name} is fetched for "
            "this run alone."
        )
        fetch(path := _spare_folder() / place)
    return path


def receipt(path: Path) -> Path:
    """The empty file beside a download that tells it from the user's own files."""
    return path.with_name(f".{path.name}{_RECEIPT}")


def fetched_files() -> list[Path]:
    receipts = (cache_folder() / "downloads").rglob(f".*{_RECEIPT}")
    return [path.with_name(path.name[1:].removesuffix(_RECEIPT)) for path in receipts]


@cache
def _spare_folder() -> Path:
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder(Path(gettempdir(), "graphbias")))
