"""Downloads that are checked against a pinned digest and kept in the cache."""

import atexit
import errno
import hashlib
import time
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
_RETRY_SECONDS, _LONGEST_WAIT_SECONDS = (1, 2, 4, 8), 60
_RECEIPT = ".graphbias-fetched"
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES, errno.EPERM,
                errno.ENOTDIR, errno.EEXIST)  # fmt: skip


def file_sha256(path: Path) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fetch_url(url: str, path: Path) -> None:
    """Save ``url`` at ``path``, waiting and asking again while the server answers 429 or 5xx.

    Raises `OSError` at last, and when the server is silent for 30 seconds.
    """
    import pooch

    for wait in (*_RETRY_SECONDS, None):
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, str(path), None)
            return
        except OSError as error:  # those of requests too
            response = getattr(error, "response", None)
            status = 0 if response is None else response.status_code
            if response is None or wait is None or not (status == 429 or status >= 500):
                raise
            asked = response.headers.get("Retry-After", "")
            seconds = min(int(asked), _LONGEST_WAIT_SECONDS) if asked.isdecimal() else wait
            progress.note(f"The server answered {status}. Trying again in {seconds} s.")
            time.sleep(seconds)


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
        with atomic_path(path) as draft, progress.track(f"Downloading {name}"):
            before()
            fetch_url(url, draft)
            if (found := digest(draft)) != sha256:
                raise UserError(
                    f"The download of {name} has the checksum {found}, not {sha256}, so it "
                    f"wasn't kept. A proxy or a login page may have answered instead.\n{by_hand}"
                )
            receipt(path).touch()

    try:
        return fetched_once(place, lambda path: path.is_file() and digest(path) == sha256, fetch)
    except OSError as error:  # those of requests too
        response = getattr(error, "response", None)
        if response is not None:
            cause = f"the server answered {response.status_code}"
        else:
            cause = error.strerror or "the connection failed"
        raise UserError(f"{name} is missing and can't be downloaded: {cause}.\n{by_hand}") from None


def computed_once(place: Path, write: Callable[[Path], None]) -> Path:
    """The cache's copy of a file that ``write`` makes, made first if it is missing or damaged."""

    def is_whole(path: Path) -> bool:
        try:
            return receipt(path).read_bytes() == file_sha256(path).encode()
        except OSError:
            return False

    def compute(path: Path) -> None:
        write(path)
        receipt(path).write_text(file_sha256(path))

    return fetched_once(place, is_whole, compute)


def fetched_once(
    place: Path, is_whole: Callable[[Path], bool], fetch: Callable[[Path], None]
) -> Path:
    """``place`` in the cache or, if that is full or read-only, in a folder that lasts this run."""
    path = cache_folder() / place
    locks.hold(path)
    if is_whole(path):
        return path
    if _spare_folder.cache_info().currsize and is_whole(_spare_folder() / place):
        return _spare_folder() / place
    try:
        fetch(path)
    except Exception as error:
        if is_whole(path):  # Another process got there first.
            return path
        if not _is_disk_error(error):
            raise
        progress.note(
            f"The cache in {cache_folder()} is full or read-only, so {place.name} is kept for "
            "this run alone."
        )
    else:
        return path
    fetch(path := _spare_folder() / place)
    return path


def receipt(path: Path) -> Path:
    """The file that tells a download from the user's own, or holds a computed file's digest."""
    return path.with_name(f".{path.name}{_RECEIPT}")


def fetched_files() -> list[Path]:
    receipts = (cache_folder() / "downloads").rglob(f".*{_RECEIPT}")
    return [path.with_name(path.name[1:].removesuffix(_RECEIPT)) for path in receipts]


def _is_disk_error(error: BaseException | None) -> bool:
    """Whether it, or an error that it explains, comes from a full or read-only disk."""
    if error is None:
        return False
    # Rust's errors come through with the number in their text.
    return _is_disk_error(error.__context__) or any(
        getattr(error, "errno", None) == code or f"(os error {code})" in str(error)
        for code in _DISK_ERRORS
    )


@cache
def _spare_folder() -> Path:
    stack = ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(scratch_folder(Path(gettempdir(), "graphbias")))
