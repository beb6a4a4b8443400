"""Kills, full disks and neighbours, in real processes."""

import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from graphs.cache_parts import cache_sizes, clear_cache
from graphs.support import atomic
from graphs.support.atomic import atomic_path
from graphs.support.cache import Cache

HALF_WRITTEN = """
import sys
from graphs.support.atomic import atomic_path
with atomic_path(sys.argv[1]) as draft:
    draft.write_text("theirs")
    print(flush=True)
    input()
"""
KILLED_BETWEEN_MOVES = """
import os, pathlib, sys
from graphs.support import atomic
atomic._exchanged, move = lambda *_: False, pathlib.Path.replace
pathlib.Path.replace = lambda *paths: (move(*paths), os.kill(os.getpid(), 9))
with atomic.atomic_path(sys.argv[1]) as draft:
    draft.mkdir()
"""
BUSY = """
import sys
from graphs.support import progress
from graphs.support.cache import Cache
progress.note = sys.exit
print(flush=True)
for turn in range(150):
    values = {f"{sys.argv[1]} {turn} {n}": f"{turn} {n}".encode() * 900 for n in range(5)}
    Cache().put_many(values)
    assert Cache().get_many(values).items() <= values.items()
"""


def started(code, argument):
    """A process that has reached its first ``print``."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen([sys.executable, "-c", code, str(argument)], **pipes)
    process.stdout.readline()
    return process


@contextmanager
def full_disk(room):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_writer_leaves_the_old_file_and_scratch_does_not_pile_up(tmp_path, stop):
    (tmp_path / "out").write_text("old")
    (tmp_path / ".partial-mine").mkdir()
    for _ in range(2):
        process = started(HALF_WRITTEN, tmp_path / "out")
        process.send_signal(stop)
        process.communicate()
        assert (tmp_path / "out").read_text() == "old"
        assert len(list(tmp_path.iterdir())) <= 3
    with atomic_path(tmp_path / "out") as draft:
        draft.write_text("new")
    assert {path.name for path in tmp_path.iterdir()} == {"out", ".partial-mine"}


def test_a_living_writers_scratch_is_left_alone(empty_cache):
    out = empty_cache / "downloads/out"
    process = started(HALF_WRITTEN, out)
    with atomic_path(out) as outer, atomic_path(out) as inner:
        outer.touch(), inner.touch()
    assert len(clear_cache()) == 1 and cache_sizes()["unfinished files"]
    process.communicate(b"\n")
    assert out.read_text() == "theirs"


def test_a_folder_comes_back_after_a_stop_between_two_moves(tmp_path, monkeypatch):
    (tmp_path / "model/old").mkdir(parents=True)
    started(KILLED_BETWEEN_MOVES, tmp_path / "model").communicate()
    assert not (tmp_path / "model").exists()
    move = Path.replace

    def interrupted(source, destination):
        if source.parent.name.startswith(".partial") and source.name == "model":
            raise KeyboardInterrupt
        move(source, destination)

    monkeypatch.setattr(atomic, "_exchanged", lambda *_: False)
    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "model") as draft:
        draft.mkdir()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "old"]


@pytest.mark.parametrize("room", [0, 1000])
def test_a_full_disk_leaves_the_old_file(tmp_path, room):
    (tmp_path / "out").write_text("old")
    with pytest.raises(OSError), full_disk(room), atomic_path(tmp_path / "out") as draft:
        draft.write_bytes(bytes(5000))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_cache_on_a_full_disk_is_still_read_and_can_be_cleared(empty_cache):
    Cache().put_many({"a": b"one"})
    with full_disk(50_000):
        Cache().put_many({"b": bytes(100_000)})
        found = Cache().get_many(["a", "b"])
    assert found == {"a": b"one"}
    with full_disk(0):
        kept = clear_cache()
    assert not kept and not any(cache_sizes().values())


def test_two_processes_share_a_cache_while_a_third_clears_it(empty_cache):
    for clearing in (True, False):
        processes = [started(BUSY, name) for name in "ab"]
        while clearing and any(process.poll() is None for process in processes):
            clear_cache()
        assert [process.communicate()[1] for process in processes] == [b"", b""]
    assert len(Cache().get_many(f"{name} {turn} 0" for name in "ab" for turn in range(150))) == 300
