"""Hugging Face models with no network. No test here opens a connection."""

import shutil
import socket
import time
from unittest.mock import Mock

import pytest
from huggingface_hub import constants, errors

from graphbias.encoders.pretrained import Pretrained
from graphbias.nn.language_model import tokenizer_of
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
    [
        ("config.json", "it,"),
        ("tokenizer.json", "its tokenizer"),
        ("tokenizer_config.json", "its tokenizer"),
        ("model.safetensors", "its wei"),
    ],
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


@pytest.fixture
def hub(snapshot, tmp_path, monkeypatch):
    """A folder that stands in for the hub, from which missing files come into the cache."""
    served = shutil.copytree(snapshot, tmp_path / "served")

    def download(name, file, **_):
        if not (served / file).exists():
            raise errors.EntryNotFoundError(file)
        return shutil.copy(served / file, snapshot / file)

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    return served


def test_a_chat_template_that_a_download_left_out_is_fetched(hub, attempts):
    (hub / "chat_template.jinja").write_text("{{ messages }}")
    assert tokenizer_of(Pretrained.find(NAME, COMMIT), "causal").chat_template == "{{ messages }}"


def test_a_causal_model_without_a_template_needs_no_network(snapshot, attempts):
    assert tokenizer_of(Pretrained.find(NAME, COMMIT), "causal").chat_template is None


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_gated_model_says_how_to_get_access(hub, attempts, monkeypatch, wrapped):
    def refuse(*_, **__):
        gated = errors.GatedRepoError("401", response=Mock())
        if wrapped:
            raise OSError("As transformers reports it.") from gated
        raise gated

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(UserError, match=r"huggingface.co/someone/gated.*hf auth login"):
        Pretrained.find("someone/gated")
