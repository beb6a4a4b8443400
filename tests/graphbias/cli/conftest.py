from functools import cache

import pytest


@pytest.fixture(scope="session")
def trained(tmp_path_factory, cli, files, tiny_words):
    """Gives the folder of a model of the kind named, and the result of the command that made it."""

    @cache
    def train(kind):
        folder = tmp_path_factory.mktemp("models") / kind
        file = files / ("sentences.csv" if kind == "bias" else "posts.csv")
        return folder, cli("train", kind, file, *tiny_words, "--out", folder)

    return train


@pytest.fixture(scope="session")
def model(trained):
    return lambda kind: trained(kind)[0]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in an empty folder. Gives a function that writes a file in it."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write
