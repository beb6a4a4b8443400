"""The study's run folder, where each finished stage is kept under a key."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from graphbias.data.runs import MANIFEST, RECIPE
from graphbias.models.folders import check_output_folder
from graphbias.models.identity import source_digest
from graphbias.reports.findings import REPORT, RESULTS, write_json
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

STUDY, FORMAT = "partisan", 1
_SOURCE = ("graphbias.audit", "graphbias.experiments", "graphbias.lm")
_PACKAGES = ("graphbias", "torch", "torch-geometric", "transformers", "spacy", "scikit-learn")


@dataclass(frozen=True)
class Folder:
    path: Path

    def check(self) -> None:
        names = {n for n in check_output_folder(self.path) if not n.startswith(".partial-")}
        manifest = _read(self.path / MANIFEST)
        if names and not (isinstance(manifest, dict) and manifest.get("study") == STUDY):
            raise UserError(
                f"{self.path} holds something other than a run of this study, such as "
                f"{min(names)}. Give a new or empty folder."
            )

    def begin(self, recipe: dict[str, Any], about: dict[str, Any]) -> None:
        if ranks.rank() == 0:
            # If this run is killed, an earlier recipe's results must not pass for its own.
            for path in (
                self.path / RESULTS,
                self.path / REPORT,
                *self.path.glob("predictions/*.csv"),
            ):
                path.unlink(missing_ok=True)
            packages = {name: metadata.version(name) for name in _PACKAGES}
            manifest = {"study": STUDY, "format": FORMAT, "packages": packages}
            write_json(self.path / MANIFEST, manifest | about)
            write_json(self.path / RECIPE, recipe)

    def place(self, kind: str, title: str, *key: Any) -> Path:
        """A path that is named after ``title`` and all that its contents depend on."""
        digest = fingerprint(FORMAT, metadata.version("graphbias"), source_digest(*_SOURCE), *key)[
            :12
        ]
        return self.path / kind / f"{plain_name(title)}-{digest}"

    def kept(self, title: str, key: Any, compute: Callable[[], Any]) -> Any:
        """A stage's result as JSON, computed by all ranks unless it is there and undamaged."""
        path = self.place("stages", title, key).with_suffix(".json")
        if ranks.gathered(_read(path))[0] is None:
            progress.note(f"{title}.")
            value = compute()
            if ranks.rank() == 0:
                write_json(path, value)
        return ranks.gathered(_read(path))[0]


def plain_name(title: str) -> str:
    return re.sub(r"\W+", "-", title.lower())[:60].strip("-")


def _read(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None
