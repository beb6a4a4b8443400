"""A study's folder: every piece of finished work, by a key that covers all it depends on."""

from pathlib import Path
from typing import Any

from graphbias.generation.output import FORMAT, append_line, read_lines
from graphbias.training import ranks


class Store(dict[str, Any]):
    """All that any rank had written when it was opened. Each rank adds to a file of its own."""

    def __init__(self, folder: Path) -> None:
        files = sorted(folder.glob("work-*.jsonl"))
        super().__init__({line["key"]: line["value"] for f in files for line in read_lines(f)})
        self._path = folder / f"work-{ranks.rank()}.jsonl"

    def add(self, key: str, value: Any) -> None:
        append_line(self._path, {"format": FORMAT, "key": key, "value": value})
        self[key] = value
