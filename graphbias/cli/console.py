"""The terminal: results on standard output, and progress and errors on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from graphs.support.progress import Advance, Listener

if TYPE_CHECKING:
    from graphbias.reports.findings import Findings

# Users' text passes through both, and must never be read as markup.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(message: str) -> None:
    """A line on standard error, without the control characters that a file may have brought."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    err.print(shown, soft_wrap=True)


def show_findings(findings: "Findings", folder: Path | None) -> None:
    """The main tables, and where the report is if one was written."""
    from graphbias.reports.terminal import renderables

    out.print(*renderables(findings.main_tables()), sep="\n")
    if folder is not None:
        say(f"report.html and results.json are in {folder}.")


class Bars(Listener):
    """Notes, and on a terminal a progress bar for each task under way."""

    def __init__(self) -> None:
        self._bars = Progress(
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=err,
            transient=True,
            redirect_stdout=False,
        )
        self._last_note = ""

    @contextmanager
    def track(self, description: str, total: int | None) -> Iterator[Advance]:
        if not err.is_terminal:
            yield lambda steps: None
            return
        task = self._bars.add_task(description, total=total)
        self._bars.start()
        try:
            yield lambda steps: self._bars.advance(task, steps)
        finally:
            self._bars.remove_task(task)
            if not self._bars.tasks:
                self._bars.stop()

    def note(self, message: str) -> None:
        if message != self._last_note:
            say(message)
        self._last_note = message
