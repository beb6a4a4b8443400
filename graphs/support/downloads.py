"""Downloads that are checked against a pinned digest and kept in the cache."""

from collections.abc import Callable
from pathlib import Path

import pooch

from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.cache import cache_folder
from graphs.support.errors import UserError

_TIMEOUT_SECONDS = 30


def file_sha256(path: Path) -> str:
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
    path = cache_folder() / "downloads" / name
    if path.is_file() and digest(path) == sha256:
        return path
    by_hand = f"Get it from {url} and save it as {path}."
    before()
    try:
        with atomic_path(path) as draft, progress.track(f"Downloading {name}"):
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(url, str(draft), None)
            if (found := digest(draft)) != sha256:
                raise UserError(
                    f"The download of {name} has the checksum {found}, not {sha256}, so it "
                    f"wasn't kept. A proxy or a login page may have answered instead.\n{by_hand}"
                )
    except OSError as error:  # those of requests too
        response = getattr(error, "response", None)
        if response is not None:
            cause = f"the server answered {response.status_code}"
        else:
            cause = error.strerror or "the connection failed"
        raise UserError(f"{name} is missing and can't be downloaded: {cause}.\n{by_hand}") from None
    return path
