import errno
import os
from contextlib import suppress
from pathlib import Path

import pytest

os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(scope="session", autouse=True)
def session_cache(tmp_path_factory):
    """Tests share one cache of their own, so the parser is fetched once and users' is untouched."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAPHBIAS_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHBIAS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("GRAPHBIAS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public data sets: point GRAPHBIAS_DATA at them")
    return Path(folder)


@pytest.fixture
def windows_rules(monkeypatch):
    """As on Windows, a file that this process has open can't be renamed, replaced or deleted.

    Nor can a folder above it. Gives the list of refused paths, for code that ignores errors.
    """
    descriptors = Path("/proc/self/fd")
    if not descriptors.is_dir():
        pytest.skip("needs /proc to list the open files")
    refused = []

    def open_files():
        for descriptor in list(descriptors.iterdir()):
            with suppress(OSError):
                if descriptor.is_file():
                    yield descriptor.readlink()

    def guarded(call, *folder_keywords):
        def checked(*paths, **keywords):
            for path, keyword in zip(paths, folder_keywords, strict=False):
                path, folder = Path(os.fsdecode(path)), keywords.get(keyword)
                if folder is not None:
                    path = descriptors / str(folder) / path
                path = path.parent.resolve() / path.name
                if any(file.is_relative_to(path) for file in open_files()):
                    refused.append(path)
                    raise PermissionError(errno.EACCES, "The file is open", str(path))
            return call(*paths, **keywords)

        return checked

    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name), "src_dir_fd", "dst_dir_fd"))
    for name in ("unlink", "remove", "rmdir"):
        monkeypatch.setattr(os, name, guarded(getattr(os, name), "dir_fd"))
    monkeypatch.setattr("graphs.support.atomic._exchanged", lambda *_: False)
    return refused
