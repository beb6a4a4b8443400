import os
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
