"""What an audit or a study found, as ``report.html`` for people and ``results.json`` for code."""

import json
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

from graphbias.reports.pages import render
from graphbias.reports.plots import Plot
from graphbias.reports.table import Table
from graphs.support.atomic import atomic_path, refuse_overwriting
from graphs.support.errors import UserError

FORMAT = 1
REPORT, RESULTS = "report.html", "results.json"


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and plots under a heading. The terminal leaves out a ``detail``."""

    title: str
    parts: list[str | Table | Plot]
    detail: bool = False


@dataclass(frozen=True)
class Findings:
    """``results`` holds the unrounded figures. One that isn't a number is written as null.

    ``inputs`` are the files and folders that were read, which `write` refuses to alter.
    """

    title: str
    sections: list[Section]
    results: dict[str, Any]
    notices: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)

    def main_tables(self) -> list[Table]:
        parts = (part for section in self.sections if not section.detail for part in section.parts)
        return [part for part in parts if isinstance(part, Table)]

    def write(self, folder: str | Path) -> None:
        refuse_overwriting(report_files(folder), self.inputs)
        if "audit" in self.results:
            check_report_folder(Path(folder), "audit", self.results["audit"])
        write_json(Path(folder, RESULTS), {"format": FORMAT} | self.results)
        with atomic_path(Path(folder, REPORT)) as draft:
            render("findings.html", draft, title=self.title, findings=self)


def report_files(folder: str | Path) -> list[Path]:
    return [Path(folder, RESULTS), Path(folder, REPORT)]


def input_paths(sources: Iterable[object]) -> list[Path]:
    """Those of the sources that name a path, made absolute."""
    return [Path(s).expanduser().absolute() for s in sources if isinstance(s, str | Path) and s]


def check_report_folder(folder: Path, key: str, kind: str, *more: str) -> None:
    """A report replaces one whose results have this ``kind`` under ``key``, and nothing else."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if json.loads((folder / RESULTS).read_bytes())[key] == kind:
            return
    for name in (REPORT, RESULTS, "manifest.json", "results.csv", *more):
        if (folder / name).exists():
            raise UserError(
                f"{folder} already holds a {name} of another kind. Give another folder."
            )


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
