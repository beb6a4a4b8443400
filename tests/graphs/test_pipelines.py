import asyncio
import shutil
import socket

import pytest
from rattler import package_streaming

from graphs import Parser, UserError
from graphs.parsing import pipelines
from graphs.parsing.pipelines import PINNED_SHA256, Pipeline, find_pipeline, pipeline_folder
from graphs.support import downloads

NAME = "de_core_news_sm"
PINNED = Pipeline(NAME, "3.8.0", PINNED_SHA256[NAME], 0)


@pytest.fixture
def channel(monkeypatch, empty_cache):
    """Stands in for the download, with each answer in turn: a sha256 or an error."""
    answers = []

    def fetch_url(url, path):
        if isinstance(answer := answers.pop(), Exception):
            raise answer
        path.write_text(answer)

    def extract(archive, destination):
        folder = destination / "site-packages" / NAME / f"{NAME}-3.8.0"
        folder.mkdir(parents=True)
        (folder / "config.cfg").write_text("whole")

    def file_sha256(path):
        return path.read_text() if path.suffix == ".conda" else downloads.file_sha256(path)

    monkeypatch.setattr(pipelines, "fetch_url", fetch_url)
    monkeypatch.setattr(pipelines, "file_sha256", file_sha256)
    monkeypatch.setattr(package_streaming, "extract", extract)
    return answers


def test_a_pipeline_is_fetched_once_even_inside_an_event_loop(channel, empty_cache):
    async def notebook_cell():
        return pipeline_folder(PINNED)

    channel.append(PINNED.digest)
    folder = asyncio.run(notebook_cell())
    assert (folder / "config.cfg").is_file()
    assert list((empty_cache / "pipelines").iterdir()) == [pipeline_folder(PINNED)]


@pytest.mark.parametrize(("answer", "cause"), [(OSError("offline"), "offline"), ("00", "sha256")])
def test_a_failed_fetch_leaves_nothing(channel, empty_cache, answer, cause):
    channel.append(answer)
    with pytest.raises(UserError, match=f"could not be fetched.*{cause}"):
        pipeline_folder(PINNED)
    assert not list((empty_cache / "pipelines").iterdir())


def test_an_installed_pipeline_is_used_unless_the_pinned_version_is_asked_for(
    tiny_nlp, tmp_path, monkeypatch
):
    package = tmp_path / NAME
    package.mkdir()
    (package / "__init__.py").write_text("raise RuntimeError('not to be imported')")
    (package / "meta.json").write_text('{"lang": "de", "name": "core_news_sm", "version": "1"}')
    tiny_nlp.to_disk(package / f"{NAME}-1")
    monkeypatch.syspath_prepend(tmp_path)
    assert Parser(NAME).parse(["a b"])[0].words == ["a", "b"]
    assert find_pipeline(NAME, "3.8.0") == PINNED
    with pytest.raises(UserError, match="version 2 of the parser"):
        find_pipeline(NAME, "2")


@pytest.mark.parametrize("name", ["en_core_web_xs", "json", "no/such.folder"])
def test_an_unknown_pipeline_is_refused_with_the_choices(name):
    with pytest.raises(UserError, match="en_core_web_md"):
        Parser(name).parse(["a"])


@pytest.mark.parametrize("file", ["meta.json", "parser/model"])
def test_a_damaged_pipeline_is_refused(tiny_nlp, tmp_path, file):
    tiny_nlp.to_disk(tmp_path)
    (tmp_path / file).write_text("torn")
    with pytest.raises(UserError, match="save it again"):
        Parser(tmp_path).parse(["a"])


def test_a_full_cache_does_not_stop_a_fetch(channel, empty_cache):
    channel += [PINNED.digest, RuntimeError("No space left on device (os error 28)")]
    folder = pipeline_folder(PINNED)
    assert (folder / "config.cfg").is_file() and empty_cache not in folder.parents
    shutil.rmtree(folder)


def test_a_pipeline_that_another_process_fetched_meanwhile_is_kept(channel, monkeypatch):
    first = package_streaming.extract

    def overtaken(*given):
        monkeypatch.setattr(package_streaming, "extract", first)
        (pipeline_folder(PINNED) / "theirs").touch()
        return first(*given)

    channel += [PINNED.digest] * 2
    monkeypatch.setattr(package_streaming, "extract", overtaken)
    assert (pipeline_folder(PINNED) / "theirs").exists()


def test_a_damaged_copy_in_the_cache_is_fetched_again(channel, windows_rules):
    channel += [PINNED.digest] * 2
    (pipeline_folder(PINNED) / "config.cfg").write_text("whale")
    assert (pipeline_folder(PINNED) / "config.cfg").read_text() == "whole"
    assert not windows_rules


def test_a_silent_server_ends_the_fetch(empty_cache, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "_TIMEOUT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(pipelines, "CHANNEL", f"http://127.0.0.1:{silent.getsockname()[1]}/c")
        with pytest.raises(UserError, match=r"could not be fetched.*timed out"):
            pipeline_folder(PINNED)
