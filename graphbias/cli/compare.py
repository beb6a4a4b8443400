"""``graphbias compare``: tables with intervals and paired tests."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from graphs.support.errors import UserError

Format = Literal["terminal", "markdown", "latex", "csv"]
_SUFFIXES: dict[str, Format] = {
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".txt": "terminal",
}


def compare(
    runs: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Folders that `graphbias run` wrote.")
    ],
    metric: Annotated[
        str | None, typer.Option(help="Such as macro_f1. By default the first run's headline.")
    ] = None,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default terminal, or as --out ends.")
    ] = None,
    path: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", help="Write a .md, .tex, .csv or .txt file."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="VARIANT",
            help="Test all others against this one. By default an ablation is tested against its "
            "variant, and the rest against the first.",
        ),
    ] = None,
    test: Annotated[
        Literal["bootstrap", "mcnemar", "5x2cv", "none"], typer.Option(help="The paired test.")
    ] = "bootstrap",
    split: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this split. Repeat it for more.")
    ] = None,
) -> None:
    """Compare the variants of one or more runs, with intervals and paired tests."""
    from rich.console import Group

    from graphbias.cli.console import out
    from graphbias.data.runs import Run
    from graphbias.data.writing import to_standard_output
    from graphbias.evaluation.differences import differences, pairs
    from graphbias.evaluation.results import summarise
    from graphbias.reports import exports, terminal
    from graphbias.reports.result_tables import difference_tables, scores_table
    from graphs.support.atomic import refuse_overwriting

    form = _format(form, path)
    refuse_overwriting([path], runs)
    if against is not None and test == "none":
        raise UserError("--against asks for tests, and --test none for none. Leave one out.")
    folders = {folder.resolve(): folder for folder in runs}.values()
    summary = summarise([Run.open(folder) for folder in folders], metric, split or ())
    found = [] if test == "none" else differences(summary, pairs(summary, against), test)
    tables = [scores_table(summary), *difference_tables(summary, found)]
    if form == "terminal" and path is None:
        out.print(Group(*terminal.renderables(tables)))
        return
    if form == "csv":
        text = exports.csv(summary, found)
    else:
        writers = {"markdown": exports.markdown, "latex": exports.latex, "terminal": terminal.plain}
        text = writers[form](tables)
    if path is None:
        to_standard_output(text)  # Printing would wrap the long lines
    else:
        _save(path, text)


def _format(asked: Format | None, path: Path | None) -> Format:
    if path is None:
        return asked or "terminal"
    by_suffix = _SUFFIXES.get(path.suffix.lower())
    if asked and by_suffix not in (None, "terminal", asked):
        raise UserError(f"--format is {asked}, but {path.name} names a {by_suffix} file. Drop one.")
    if form := asked or by_suffix:
        return form
    raise UserError(
        f"The format of {path.name} is unknown. End the name with {', '.join(_SUFFIXES)}, "
        "or give --format."
    )


def _save(path: Path, text: str) -> None:
    from graphbias.data.messages import explained
    from graphs.support import progress
    from graphs.support.atomic import atomic_path

    with explained(path, "written"), atomic_path(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    progress.note(f"Wrote {path}.")
