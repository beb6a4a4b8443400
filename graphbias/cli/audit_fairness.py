"""``graphbias audit fairness``: a classifier's scores by group, from a file of predictions."""

from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options
from graphbias.data.run_folder import RunFolder


@options.reads_tables
def fairness(
    file: Annotated[Path, typer.Argument(help="A table with a label, a prediction and a group.")],
    positive: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The class that counts as flagged.")
    ] = None,
    out: options.ReportFolder = None,
    label_column: options.LabelColumn = None,
    prediction_column: options.PredictionColumn = None,
    group_column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The column that holds the group. It can be repeated."),
    ] = None,
    group_separator: Annotated[
        str, typer.Option(metavar="TEXT", help="Between the groups of one row. '' for none.")
    ] = ";",
    *,
    layout: options.Layout,
) -> None:
    """Balanced accuracy, F1 and error rates by group, with gaps, intervals and counts."""
    options.check_input(file)

    from graphbias.audit.fairness import audit_fairness
    from graphbias.cli.console import say, show_findings

    if out is not None:
        RunFolder(out, "audit", "fairness").check([file])
    findings = audit_fairness(
        file,
        positive=positive,
        label_column=label_column,
        prediction_column=prediction_column,
        group_column=group_column or (),
        group_separator=group_separator,
        layout=layout,
    )
    if out is not None:
        findings.write(out)
    for notice in findings.notices:
        say(notice)
    show_findings(findings, out)
