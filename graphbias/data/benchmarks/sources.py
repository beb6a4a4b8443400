"""The files of the public data sets: where they come from, and that they are unchanged."""

import csv
import hashlib
import os
import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.downloads import download, file_sha256
from graphs.support.errors import UserError

_HERE = Path(__file__).parent
_IN_TREE = re.compile(r"(articles|annotations)/\d{4}/[^./]+\.json")


class Sources:
    """Finds one benchmark's files in ``GRAPHBIAS_DATA`` or downloads them, and keeps their hashes.

    ``credit`` is shown before the first download.
    """

    def __init__(self, credit: str) -> None:
        self.hashes: dict[str, str] = {}
        self._notice = credit

    def bundled(self, name: str) -> Path:
        """A file that is installed with the package."""
        self.hashes[name] = file_sha256(_HERE / name)
        return _HERE / name

    def file(self, name: str) -> Path:
        """A file of the manifest."""
        sha256, url = self._pinned(name)
        if path := _local(name):
            _check(path, file_sha256(path), sha256, url)
            return path
        return self._download(name, url, sha256)

    def json_tree(self, name: str) -> dict[str, bytes]:
        """The JSON files in a folder of the manifest, which is published as a zip archive."""
        sha256, url = self._pinned(name)
        if path := _local(name):
            files = _json_tree(path)
            _check(path, _digest(files), sha256, url)
            return files
        return _json_tree(self._download(f"{name}.zip", url, sha256, digest=tree_sha256))

    def _pinned(self, name: str) -> tuple[str, str]:
        sha256, url = manifest()[name]
        self.hashes[name] = sha256
        return sha256, url

    def _download(
        self, name: str, url: str, sha256: str, digest: Callable[[Path], str] = file_sha256
    ) -> Path:
        return download(name, url, sha256, digest=digest, before=self._show_credit)

    def _show_credit(self) -> None:
        if self._notice:
            progress.note(self._notice)
            self._notice = ""


@cache
def manifest() -> dict[str, tuple[str, str]]:
    """The sha256 and the address of each file, by its path under ``GRAPHBIAS_DATA``."""
    with (_HERE / "manifest.tsv").open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["file"]: (row["sha256"], row["url"]) for row in rows}


def tree_sha256(path: Path) -> str:
    """A digest of the articles and annotations in a folder, or in a zip archive of one."""
    return _digest(_json_tree(path))


def _local(name: str) -> Path | None:
    folder = os.environ.get("GRAPHBIAS_DATA")
    path = Path(folder, name).expanduser() if folder else None
    return path if path and path.exists() else None


def _check(path: Path, found: str, sha256: str, url: str) -> None:
    if found != sha256:
        raise UserError(
            f"{path} isn't the published data: its checksum is {found}, not {sha256}.\n"
            f"Replace it from {url}, or move it away so that it is downloaded."
        )


def _json_tree(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        names = (file.relative_to(path).as_posix() for file in path.rglob("*.json"))
        return {name: (path / name).read_bytes() for name in names if _IN_TREE.fullmatch(name)}
    try:
        with ZipFile(path) as archive:
            inside = {entry.partition("/")[2]: entry for entry in archive.namelist()}
            return {name: archive.read(inside[name]) for name in inside if _IN_TREE.fullmatch(name)}
    except (BadZipFile, zlib.error):
        return {}  # which fails the check of the digest


def _digest(files: dict[str, bytes]) -> str:
    return fingerprint({name: hashlib.sha256(data).hexdigest() for name, data in files.items()})
