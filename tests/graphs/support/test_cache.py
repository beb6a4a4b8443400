import random
import sqlite3

import pytest

from graphs.support.cache import Cache


def test_values_come_back_only_in_their_own_context(empty_cache):
    Cache("parse", 1).put_many({"a": b"one", "b": b""})
    assert Cache("parse", 1).get_many(["a", "b", "c"]) == {"a": b"one", "b": b""}
    assert Cache("parse", 2).get_many(["a"]) == {}


@pytest.mark.parametrize("value", [b"two", "one", 1, None])
def test_a_damaged_entry_is_missing(empty_cache, value):
    Cache().put_many({"a": b"one"})
    with sqlite3.connect(next(empty_cache.glob("*.sqlite"))) as database:
        database.execute("UPDATE entries SET value = ?", [value])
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


def test_another_keys_value_is_never_returned(empty_cache):
    Cache().put_many({"a": b"one", "b": b"two"})
    with sqlite3.connect(next(empty_cache.glob("*.sqlite"))) as database:
        first = "SELECT checksum, value FROM entries WHERE rowid = 1"
        database.execute(f"UPDATE entries SET (checksum, value) = ({first})")
    assert Cache().get_many(["a", "b"]) == {"a": b"one"}


@pytest.mark.parametrize(("flips", "start", "end"), [(30, 0, None), (2, 0, 120), (2, 3900, 4096)])
def test_flipped_bits_cost_only_recomputation(empty_cache, flips, start, end):
    """Anywhere in the file, in SQLite's header, and in its schema."""
    rng = random.Random(0)
    values = {str(number): rng.randbytes(40) for number in range(200)}
    Cache().put_many(values)
    file = next(empty_cache.glob("*.sqlite"))
    intact = file.read_bytes()
    for _ in range(200):
        damaged = bytearray(intact)
        for _ in range(flips):
            damaged[rng.randrange(start, end or len(intact))] ^= 1 << rng.randrange(8)
        file.write_bytes(damaged)
        assert Cache().get_many(values).items() <= values.items()
        Cache().put_many(values)
        assert Cache().get_many(values).items() <= values.items()


def test_a_value_too_large_to_store_costs_no_other(empty_cache):
    Cache().put_many({"a": b"one"})
    Cache().put_many({"huge": bytes(1_000_000_001), "b": b"two"})  # Untouched zeros take no memory.
    assert Cache().get_many(["a", "b", "huge"]) == {"a": b"one", "b": b"two"}
