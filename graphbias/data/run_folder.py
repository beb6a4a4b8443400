"""The folder that a grid, a study or an audit writes to, and resumes from. It imports quickly."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

from graphs.support.atomic import atomic_path, refuse_overwriting
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

MANIFEST, RECIPE, RESULTS, REPORT = "manifest.json", "recipe.json", "results.json", "report.html"


@dataclass(frozen=True)
class RunFolder:
    """A folder of one kind, as in ``RunFolder(path, "audit", "leaning")``.

    Attributes:
        key, kind: what its manifest or its results say, as ``"audit": "leaning"``.
        outputs: the files that each run replaces. A ``*`` stands for any name.
        steps: the subfolder for finished steps, if it has any.
        source: what all steps depend on beside their own keys, such as a digest of our code.
    """

    path: Path
    key: str
    kind: str | None
    outputs: Sequence[str] = (RESULTS, REPORT)
    steps: str = ""
    source: Any = None

    def check(self, inputs: Iterable[str | Path | None] = ()) -> None:
        """Refuse to replace one of ``inputs``, or results of another kind.

        A run with a manifest needs the folder to itself. A report can stand beside other files.
        """
        refuse_overwriting([self.path / n for n in (*self.outputs, self.steps) if n], inputs)
        check_output_folder(self.path / self.steps)
        names = {n for n in check_output_folder(self.path) if not n.startswith(".partial-")}
        alone = MANIFEST in self.outputs
        marked = [MANIFEST] if alone else [MANIFEST, RESULTS]
        kinds = [_json(self.path / name).get(self.key) for name in marked]
        if self.kind in kinds:
            return
        if alone and names:
            noun = "recipe" if self.key == "name" else self.key
            other = f"a run of the {noun} {kinds[0]}" if kinds[0] else min(names)
            raise UserError(
                f"{self.path} holds something other than a run of this {noun}, such as {other}. "
                "Give a new or empty folder."
            )
        for name in sorted(names & {*self.outputs, MANIFEST, "results.csv"}):
            raise UserError(
                f"{self.path} already holds a {name} of another kind. Give another folder."
            )

    def begin(self, files: Mapping[str, Any]) -> None:
        """Write these JSON files, and remove the other outputs, which an earlier run left."""
        for path in [p for name in self.outputs if name not in files for p in self.path.glob(name)]:
            path.unlink()
        for name, value in files.items():
            write_json(self.path / name, value)

    def name(self, title: str, key: Any) -> str:
        """A step's name, which ends in a digest of all that it depends on."""
        return f"{plain_name(title)}-{fingerprint(self.source, key)[:16]}"

    def step(self, title: str, key: Any, compute: Callable[[], Any]) -> Any:
        """What ``compute`` gives, or gave before, as JSON holds it."""
        if (value := self.read(title, key)) is None:
            value = self.store(title, key, compute())
        return value

    def read(self, title: str, key: Any) -> Any:
        """A finished step's value, or None if it is missing or damaged."""
        stored = _json(self._file(title, key))
        intact = stored.get("checksum") == fingerprint(stored.get("value"))
        return stored.get("value") if intact else None

    def store(self, title: str, key: Any, value: Any) -> Any:
        value = _plain(value)
        write_json(self._file(title, key), {"checksum": fingerprint(value), "value": value})
        return value

    def _file(self, title: str, key: Any) -> Path:
        return self.path / self.steps / f"{self.name(title, key)}.json"


def check_output_folder(folder: Path) -> set[str]:
    """The names in a folder that can be written to, or made."""
    nearest = next(
        path for path in (folder.absolute(), *folder.absolute().parents) if path.exists()
    )
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file. Give a new or empty folder.")
    if not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} can't be written to. Give another folder.")
    return {path.name for path in folder.iterdir()} if folder.exists() else set()


def plain_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())[:60].strip("-")


def _json(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return {**json.loads(path.read_bytes())}
    return {}


def write_json(path: Path, value: Any) -> None:
    """Strict JSON, whole or not at all, from plain values, dataclasses, arrays and tables."""
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(_plain(value), indent=1, allow_nan=False) + "\n")


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    if hasattr(value, "columns"):
        return _plain(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
