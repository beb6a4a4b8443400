"""A run folder's report.html."""

from graphbias.data.runs import REPORT, Run


def write_report(run: Run) -> None:
    (run.folder / REPORT).write_text("<!DOCTYPE html>")
