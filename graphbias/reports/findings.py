"""What an audit or a study found, as ``report.html`` for people and ``results.json`` for code."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from graphbias.data.run_folder import REPORT, RESULTS, RunFolder, write_json
from graphbias.reports.pages import render
from graphbias.reports.plots import Plot
from graphbias.reports.table import Table
from graphs.support.atomic import atomic_path

FORMAT = 1


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and plots under a heading. The terminal leaves out a ``detail``."""

    title: str
    parts: list[str | Table | Plot]
    detail: bool = False


@dataclass(frozen=True)
class Findings:
    """A report. ``results`` holds the unrounded figures, with null for one that isn't a number.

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
        key = next((key for key in ("study", "kind") if key in self.results), "audit")
        RunFolder(Path(folder), key, self.results.get(key)).check(self.inputs)
        write_json(Path(folder, RESULTS), {"format": FORMAT} | self.results)
        with atomic_path(Path(folder, REPORT)) as draft:
            render("findings.html", draft, title=self.title, findings=self)


def input_paths(sources: Iterable[object]) -> list[Path]:
    """Those of the sources that name a path, made absolute."""
    return [Path(s).expanduser().absolute() for s in sources if isinstance(s, str | Path) and s]
