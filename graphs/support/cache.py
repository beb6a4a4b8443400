"""A size-capped store of computed values, which several processes can share."""

import hashlib
import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from platformdirs import user_cache_path

from graphs.support import progress
from graphs.support.errors import UserError

DEFAULT_GIGABYTES = 10.0
_FILE = "values-1.sqlite"
_KEYS_A_QUERY = 500
_WAIT_SECONDS = 60
_LARGEST_BYTES = 900_000_000  # SQLite refuses a row of a gigabyte.
# SQLite quotes a damaged schema in its error, which Python may then fail to decode.
_READ_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)
_NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL,
               sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN,
               sqlite3.SQLITE_PERM)  # fmt: skip
_read_only: ContextVar[bool] = ContextVar("read_only", default=False)


def cache_folder() -> Path:
    """Where downloads and computed values are kept. ``GRAPHBIAS_CACHE`` moves it."""
    return Path(os.environ.get("GRAPHBIAS_CACHE") or user_cache_path("graphbias")).expanduser()


def values_file() -> Path:
    return cache_folder() / _FILE


def empty_values() -> bool:
    """Forget every computed value. False if other processes left no moment to do so.

    SQLite takes a file cut to nothing for an empty database. Unlike deleting the rows, that needs
    no free disk, and unlike deleting the file, it keeps other processes' locks in force.
    """
    if not values_file().is_file() or not values_file().stat().st_size:
        return True
    with closing(sqlite3.connect(values_file(), timeout=_WAIT_SECONDS)) as database:
        try:
            database.execute("BEGIN EXCLUSIVE")
        except _READ_ERRORS as error:  # A damaged file goes all the same.
            if _code(error) == sqlite3.SQLITE_BUSY:
                return False
        os.truncate(values_file(), 0)
    return True


@contextmanager
def read_only() -> Iterator[None]:
    """Store nothing that the enclosed code computes."""
    token = _read_only.set(True)
    try:
        yield
    finally:
        _read_only.reset(token)


def fingerprint(*parts: object) -> str:
    """A stable digest of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class Cache:
    """Bytes by string key, in one SQLite file whose oldest entries go when it outgrows its cap.

    ``context`` is all else that the values depend on: their kind, their format version, the
    options and the model. An entry that fails its checksum is missing, so it is computed again.
    The checksum covers the key too, since a damaged index can lead to another key's value.
    """

    def __init__(self, *context: object) -> None:
        self._prefix = fingerprint(*context).encode()

    def get_many(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values that are there, by key."""
        wanted = {self._digest(key): key for key in keys}
        digests = list(wanted)
        found: dict[str, bytes] = {}
        with _unless_unusable(), _connect() as database:
            for start in range(0, len(digests), _KEYS_A_QUERY):
                some = digests[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(some))
                query = f"SELECT key, checksum, value FROM entries WHERE key IN ({marks})"
                for digest, checksum, value in database.execute(query, some):
                    intact = digest in wanted and isinstance(value, bytes)
                    if intact and _checksum(digest, value) == checksum:
                        found[wanted[digest]] = value
        return found

    def put_many(self, values: Mapping[str, bytes]) -> None:
        """Store the values in one transaction, but for any that is too large."""
        values = {key: value for key, value in values.items() if len(value) <= _LARGEST_BYTES}
        if not values or _read_only.get():
            return
        entries = ((self._digest(key), value) for key, value in values.items())
        rows = ((digest, _checksum(digest, value), value) for digest, value in entries)
        with _unless_unusable(), _connect() as database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            _evict(database)

    def _digest(self, key: str) -> bytes:
        return hashlib.sha256(self._prefix + key.encode(errors="surrogatepass")).digest()


def _checksum(digest: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(digest))


def _code(error: Exception) -> int:
    """SQLite's primary result code, or 0 for an error that didn't come from SQLite."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(values_file(), timeout=_WAIT_SECONDS)) as database, database:
        # Checksums catch what a power cut tears, so there is no need to wait for the disk.
        database.execute("PRAGMA synchronous = OFF")
        database.execute(
            "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INT, value BLOB)"
        )
        yield database


@contextmanager
def _unless_unusable() -> Iterator[None]:
    """Let the work go on without the cache when that is read-only, full or damaged."""
    try:
        yield
    except (OSError, *_READ_ERRORS) as error:
        if isinstance(error, OSError) or _code(error) in _NOT_DAMAGE:
            progress.note(f"The cache in {cache_folder()} can't be used ({error}).")
        elif "no such table" not in str(error):  # That one means it was cleared this moment.
            with suppress(OSError, sqlite3.Error):
                empty_values()


def _evict(database: sqlite3.Connection) -> None:
    setting = os.environ.get("GRAPHBIAS_CACHE_GB") or DEFAULT_GIGABYTES
    try:
        cap = float(setting) * 1e9
    except ValueError:
        raise UserError(f"GRAPHBIAS_CACHE_GB is {setting!r}. Give it a number.") from None
    used = (
        "SELECT (page_count - freelist_count) * page_size"
        " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    oldest = "DELETE FROM entries WHERE rowid = (SELECT min(rowid) FROM entries)"
    while database.execute(used).fetchone()[0] > cap and database.execute(oldest).rowcount:
        pass
