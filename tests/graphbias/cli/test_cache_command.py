import pytest
import typer
from huggingface_hub import constants
from typer.testing import CliRunner

from graphbias.cli.cache import cache
from graphbias.inference.journal import open_journal
from graphs.cache_parts import cache_sizes, clear_cache
from graphs.support.cache import Cache


def test_the_size_is_shown_and_cleared_but_models_stay(empty_cache, tmp_path, monkeypatch):
    model = tmp_path / "hub/models--a--b/blobs/c"
    model.parent.mkdir(parents=True)
    model.write_bytes(bytes(300_000))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    app = typer.Typer()
    app.command()(cache)
    assert "0.0 MB" in CliRunner().invoke(app, ["--clear"]).stdout
    assert not empty_cache.exists()
    Cache().put_many({"a": bytes(2_000_000)})
    shown = CliRunner().invoke(app).stdout
    assert "2.0 MB" in shown and f"0.3 MB in {tmp_path}" in shown and Cache().get_many(["a"])
    assert "Freed 2.0 MB" in CliRunner().invoke(app, ["--clear"]).stderr
    assert model.exists() and not Cache().get_many(["a"])


def test_a_prediction_to_standard_output_is_cleared_once_it_has_stopped(empty_cache):
    with pytest.raises(KeyboardInterrupt), open_journal(None, "job"):
        (folder,) = empty_cache.glob("predicting-*")
        for file in folder.iterdir():
            file.write_bytes(b"steps")
        assert clear_cache() == [folder]
        raise KeyboardInterrupt
    assert cache_sizes()["stopped predictions"] > 0
    assert clear_cache() == [] and not folder.exists()
