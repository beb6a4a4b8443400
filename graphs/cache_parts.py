"""What the cache holds, and clearing it. Its folder may hold other things, which stay."""

import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphs.parsing.pipelines import PINNED_SHA256
from graphs.support import locks
from graphs.support.atomic import remove_abandoned, scratch_in
from graphs.support.cache import cache_folder, empty_values, values_file
from graphs.support.downloads import fetched_files, receipt

_BY_DIGEST = re.compile(r"[0-9a-f]{16,64}\.(safetensors|bin)")
_JOURNAL = re.compile(r"predicting-[0-9a-f]{24}")


def cache_sizes() -> dict[str, int]:
    """The bytes of each part."""
    parts = {
        "parses and encoder states": [values_file()],
        "downloaded data": fetched_files(),
        "parsers": _parsers(),
        "word vectors for recipes": _by_digest("vectors"),
        "training checkpoints": _by_digest("checkpoints"),
        "stopped predictions": _journals(),
        "unfinished files": [path for folder in _folders() for path in scratch_in(folder)],
    }
    return {name: sum(map(size_of, paths)) for name, paths in parts.items()}


def clear_cache() -> list[Path]:
    """Give the space back. Returns what was kept because a running process uses it."""
    kept = [] if empty_values() else [values_file()]
    computed = [*_by_digest("vectors"), *_by_digest("checkpoints"), *_journals()]
    for path in [*fetched_files(), *_parsers(), *computed]:
        if not _removed(path):
            kept.append(path)
        else:
            receipt(path).unlink(missing_ok=True)
    for folder in _folders():
        remove_abandoned(folder)
        kept += scratch_in(folder)
    return kept


def size_of(path: Path) -> int:
    """The bytes of a file or of a folder's files, without following links."""
    total = 0
    for file in path.rglob("*") if path.is_dir() else [path]:
        with suppress(OSError):  # Another process may be moving it.
            total += 0 if file.is_dir() else file.lstat().st_size
    return total


def _removed(path: Path) -> bool:
    with locks.unused(path) as free:
        if not free or (_JOURNAL.fullmatch(path.name) and not locks.is_free(path / "lock")):
            return False
        try:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        except FileNotFoundError:
            pass
        except PermissionError:  # On Windows, it is open somewhere.
            return False
    return True


def _parsers() -> list[Path]:
    found = (cache_folder() / "pipelines").glob("*-[0-9].[0-9]*")
    return [p for p in found if p.name.partition("-")[0] in PINNED_SHA256 and not p.is_symlink()]


def _journals() -> list[Path]:
    return [path for path in cache_folder().glob("predicting-*") if _JOURNAL.fullmatch(path.name)]


def _by_digest(folder: str) -> list[Path]:
    found = (cache_folder() / folder).glob("*")
    return [path for path in found if _BY_DIGEST.fullmatch(path.name) and path.is_file()]


def _folders() -> Iterator[Path]:
    """Where we write."""
    yield from (cache_folder() / name for name in ("pipelines", "vectors", "checkpoints"))
    below = (cache_folder() / "downloads").rglob(".partial-*")
    yield from {path.parent for path in below}
