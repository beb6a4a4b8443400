"""Hugging Face models with no network. No test here opens a connection."""

import shutil
import socket
import time

import pytest
from huggingface_hub import constants

from graphbias.nn.pretrained import Pretrained
from graphs import UserError

NAME, COMMIT = "someone/tiny", "a" * 40


@pytest.fixture
def attempts(monkeypatch):
    """The connections that were tried, all in vain."""
    tried = []

    def refuse(address, *_, **__):
        tried.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    return tried


@pytest.fixture
def snapshot(make_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    model = tmp_path / "models--someone--tiny"
    (model / "refs").mkdir(parents=True)
    (model / "refs/main").write_text(COMMIT)
    return shutil.copytree(make_encoder("deberta-v2"), model / "snapshots" / COMMIT)


def load(revision):
    found = Pretrained.find(NAME, revision)
    return found.config(), found.tokenizer(), found.model()


@pytest.mark.parametrize(("revision", "most"), [(COMMIT, 0), (None, 2)])
def test_a_warm_model_asks_at_most_for_its_commit(snapshot, attempts, revision, most):
    assert "solar" in load(revision)[1].get_vocab()
    assert len(attempts) <= most


@pytest.mark.parametrize("offline", [False, True])
@pytest.mark.parametrize(
    ("file", "part"),
    [("config.json", "it,"), ("tokenizer.json", "its tokenizer"), ("model.safetensors", "its wei")],
)
def test_a_cold_model_says_at_once_what_is_missing(
    snapshot, attempts, monkeypatch, file, part, offline
):
    (snapshot / file).unlink()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    cause = "HF_HUB_OFFLINE" if offline else "connection failed"
    with pytest.raises(UserError, match=f"{NAME} is missing.*{part}.*{cause}"):
        load(COMMIT)
    assert len(attempts) <= 2 * (not offline)  # The hub's client may add one of its own.
