"""The terminal: results on standard output, and progress and errors on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.text import Text

from graphbias.data.printable import printable
from graphbias.reports.table import one_line
from graphs.support.progress import Advance, Listener, pace

if TYPE_CHECKING:
    from graphbias.reports.findings import Findings


class _Literal(Console):
    """Users' text passes through here, so no string is markup or holds an escape code."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)


out = _Literal(markup=False, emoji=False, highlight=False)
err = _Literal(markup=False, emoji=False, highlight=False, stderr=True)
_FIRST_LINE_SECONDS, _LINE_SECONDS = 5, 60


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
    """Notes, and each task's rate and time left: as a bar on a terminal, and else as a log."""

    def __init__(self) -> None:
        self._bars = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            TextColumn("{task.fields[pace]}"),
            console=err,
            transient=True,
            redirect_stdout=False,
        )
        self._last_note = ""

    @contextmanager
    def track(self, description: str, total: int | None) -> Iterator[Advance]:
        logged = not err.is_terminal and not self._bars.tasks  # Inner tasks would flood a log.
        task = self._bars.add_task(one_line(description), total=total, pace=pace(0, total, 0))
        done, started = 0, monotonic()
        next_line = started + _FIRST_LINE_SECONDS

        def advance(steps: int) -> None:
            nonlocal done, next_line
            done, now = done + steps, monotonic()
            if err.is_terminal:
                self._bars.update(task, completed=done, pace=pace(done, total, now - started))
            elif logged and now >= next_line:
                say(f"{description}: {pace(done, total, now - started)}.")
                next_line = now + _LINE_SECONDS

        if err.is_terminal:
            self._bars.start()
        try:
            yield advance
        finally:
            self._bars.remove_task(task)
            if err.is_terminal and not self._bars.tasks:
                self._bars.stop()

    def note(self, message: str) -> None:
        if message != self._last_note:
            say(message)
        self._last_note = message
