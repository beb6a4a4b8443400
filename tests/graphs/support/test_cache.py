import sqlite3

from graphs.support.cache import Cache


def test_values_come_back_only_in_their_own_context(empty_cache):
    Cache("parse", 1).put_many({"a": b"one", "b": b""})
    assert Cache("parse", 1).get_many(["a", "b", "c"]) == {"a": b"one", "b": b""}
    assert Cache("parse", 2).get_many(["a"]) == {}


def test_a_damaged_entry_is_missing(empty_cache):
    Cache().put_many({"a": b"one"})
    with sqlite3.connect(next(empty_cache.glob("*.sqlite"))) as database:
        database.execute("UPDATE entries SET value = ?", [b"two"])
    assert Cache().get_many(["a"]) == {}


def test_a_damaged_file_is_started_again(empty_cache):
    Cache().put_many({"a": b"one"})
    next(empty_cache.glob("*.sqlite")).write_bytes(b"junk" * 1000)
    assert Cache().get_many(["a"]) == {}
    Cache().put_many({"a": b"one"})
    assert Cache().get_many(["a"]) == {"a": b"one"}


def test_the_oldest_entries_go_past_the_cap(empty_cache, monkeypatch):
    monkeypatch.setenv("GRAPHBIAS_CACHE_GB", "0.0005")
    keys = [str(number) for number in range(20)]
    for key in keys:
        Cache().put_many({key: bytes(100_000)})
    assert set(Cache().get_many(keys)) == set(keys[-4:])
    assert next(empty_cache.glob("*.sqlite")).stat().st_size < 700_000


def test_work_goes_on_where_the_cache_cannot_be_made(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GRAPHBIAS_CACHE", str(tmp_path / "file" / "cache"))
    Cache().put_many({"a": b"one"})
    assert Cache().get_many(["a"]) == {}
