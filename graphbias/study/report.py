"""Shares of predictions, as a table, a picture or a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from graphbias.data.messages import counted, explained
from graphbias.data.run_folder import REPORT, RESULTS, RunFolder
from graphbias.data.writing import table_writer
from graphbias.reports.findings import Findings, Section
from graphbias.reports.plots import Plot
from graphbias.reports.table import NOTHING, Entry, Row, Table, bounds, points
from graphbias.study.plot import group_names, shares_plot
from graphbias.study.shares import Estimates
from graphs.support.atomic import atomic_path, refuse_overwriting
from graphs.support.errors import UserError

_PICTURES = (".png", ".svg", ".pdf")
_TABLES = (".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx")
_CSV, _KIND = "shares.csv", "shares"
_GROUPS_SHOWN = 1000


@dataclass(frozen=True, repr=False)
class Shares:
    """What `summarize` found. ``table`` has a row for each group and class.

    ``inputs`` are the files and the model's folder that it came from, which `save` won't replace.
    """

    estimates: Estimates
    inputs: Sequence[str | Path | None] = ()

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.estimates.long_table()

    @property
    def corrected(self) -> bool:
        return self.estimates.corrected is not None

    @property
    def notes(self) -> list[str]:
        return [self.meaning, *self.estimates.notes]

    @property
    def meaning(self) -> str:
        """What the shares and their intervals stand for."""
        sizes = self.estimates.sizes
        by_document = " Intervals are by document." * ("documents" in sizes)
        if not self.corrected:
            return (
                "These are predicted shares: neither they nor their intervals allow for the "
                f"classifier's errors. A labelled random sample would correct them.{by_document}"
            )
        return (
            "The shares are corrected for the classifier's errors by "
            f"{counted(sizes['labelled'].sum(), 'labelled row')}, taken as a random sample of each "
            f"group.{by_document}"
        )

    def plot(self) -> Plot:
        return shares_plot(self.estimates, self._title(self.corrected))

    def text_table(self, corrected: bool, most: int = _GROUPS_SHOWN) -> Table:
        """The first ``most`` groups, for people to read."""
        found = self.estimates
        shares = np.asarray(found.corrected if corrected else found.predicted)[:most]
        sizes = found.sizes.loc[:, found.sizes.any()].rename(columns=lambda n: n.replace("_", " "))
        rows = [
            Row(name, [Entry(f"{size:,}") for size in counts] + list(map(_entry, group)))
            for name, counts, group in zip(
                group_names(found.groups[:most]), sizes.to_numpy(), shares, strict=False
            )
        ]
        notes = ["Percent, with 95% intervals."]
        if np.isnan(shares).any():
            notes[0] += f" {NOTHING}: {'too few labels' if corrected else 'no predictions'}."
        if len(found.groups) > most:
            notes.append(
                f"These are the first {most:,} of {len(found.groups):,} groups. The table that "
                "--out writes has them all."
            )
        columns = [" · ".join(found.groups), *sizes, *found.classes]
        return Table(self._title(corrected), columns, rows, notes)

    def findings(self) -> Findings:
        title, found = self._title(self.corrected), self.estimates
        sections = [Section("Each group", [self.plot(), self.text_table(self.corrected)])]
        if self.corrected:
            sections.append(Section("Before correction", [self.text_table(False)], detail=True))
        results = {"kind": _KIND, "corrected": self.corrected, "by": list(found.groups)}
        results |= {"periods": found.periods, "notes": self.notes, "shares": self.table}
        return Findings(title, sections, results, self.notes)

    def save(self, path: str | Path) -> None:
        """A table, a picture or a page by the suffix, or else a folder with a report."""
        path = Path(path)
        form = output_form(path, self.inputs)
        if form == "table":
            with table_writer(path) as write:
                write(self.table)
            return
        with explained(path, "written"):
            if form == "picture":
                self.plot().save(path)
            elif form == "page":
                with atomic_path(path) as draft:
                    self.findings().write(draft.parent / _KIND)
                    (draft.parent / _KIND / REPORT).rename(draft)
            else:
                self.findings().write(path)
                self.save(path / _CSV)

    def __repr__(self) -> str:
        from graphbias.reports.terminal import plain

        return plain([self.text_table(self.corrected, 60)]) + "\n".join(self.notes)

    def _title(self, corrected: bool) -> str:
        found = self.estimates
        by = " and ".join(found.periods.get(name, name) for name in found.groups)
        return f"{'Corrected' if corrected else 'Predicted'} shares" + f" by {by}" * bool(by)


def output_form(path: Path, inputs: Sequence[str | Path | None]) -> str:
    """``table``, ``picture``, ``page`` or ``folder``. It may replace no input or other result."""
    suffix = path.suffix.lower()
    if not path.is_dir() and suffix[1:].isalpha():
        forms = {**dict.fromkeys(_TABLES, "table"), **dict.fromkeys(_PICTURES, "picture")}
        if suffix not in (forms := forms | {".html": "page"}):
            raise UserError(f"--out is {path}. Give a folder, or one of {', '.join(forms)}.")
        refuse_overwriting([path], inputs)
        return forms[suffix]
    RunFolder(path, "kind", _KIND, (RESULTS, REPORT, _CSV)).check(inputs)
    return "folder"


def _entry(share: np.ndarray) -> Entry:
    if np.isnan(share[0]):
        return NOTHING
    return Entry(points(share[0]), bounds((share[1], share[2])))
