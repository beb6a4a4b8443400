"""Sorting more rows than memory should hold."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any

from graphs.support.errors import UserError


def sorted_on_disk(items: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Pairs of a key and a JSON value, by key. Those with one key keep their order."""
    try:
        # SQLite keeps a database without a name in a temporary file, which even a kill removes.
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE items (key INTEGER, value TEXT)")
            database.executemany(
                "INSERT INTO items VALUES (?, ?)",
                ((int(key), json.dumps(value)) for key, value in items),
            )
            for key, value in database.execute("SELECT key, value FROM items ORDER BY key, rowid"):
                yield key, json.loads(value)
    except sqlite3.OperationalError as error:
        raise UserError(
            f"The rows can't be sorted in a temporary file: {error}.\n"
            "Point TMPDIR at a disk with more room, or sort the file by its doc_id."
        ) from None
