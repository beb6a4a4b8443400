"""``graphbias summarize``: the share of each prediction by group."""

from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options
from graphbias.models.folders import find_model

_GROUPS_SHOWN = 120


@options.reads_tables
def summarize(
    file: Annotated[Path, typer.Argument(help="A table with predictions, as `predict` writes.")],
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Groups, or dates. Repeat it to combine columns."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A folder for a report, a table, a picture or a page."),
    ] = None,
    sample: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A random sample with labels and predictions."),
    ] = None,
    random_labels: Annotated[
        bool, typer.Option("--random-labels", help="The file's labelled rows are a random sample.")
    ] = False,
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="With a sample: the model, to find its training rows."),
    ] = None,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="The classifier was trained on none of the sample.")
    ] = False,
    labels: Annotated[
        str | None,
        typer.Option(metavar="OLD=NEW,...", help="The prediction that each label stands for."),
    ] = None,
    period: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="day, week, month (the default), quarter, year or none."),
    ] = None,
    date_format: Annotated[
        str | None,
        typer.Option(metavar="FORM", help="day-first, month-first, excel, unix, or as in %Y%m%d."),
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Count days there, as in UTC, and not as written."),
    ] = None,
    pool_targets: Annotated[
        bool, typer.Option("--pool-targets", help="Count all targets together.")
    ] = False,
    prediction_column: options.PredictionColumn = None,
    text_column: options.TextColumn = None,
    label_column: options.LabelColumn = None,
    target_column: options.TargetColumn = None,
    doc_id_column: options.DocIdColumn = None,
    *,
    layout: options.Layout,
) -> None:
    """The share of each prediction by group or by month, with intervals.

    A labelled random sample corrects the shares for the classifier's errors.
    """
    folder = out is not None and out.is_dir()
    for path in filter(None, (file, sample)):
        options.check_input(path, None if folder else out)

    from graphbias.cli import console
    from graphbias.data.labels import parse_labels
    from graphbias.data.writing import table_writer
    from graphbias.study import report as shares
    from graphbias.study import summarizing

    inputs = [file, sample, find_model(model) if model else None]
    folder = out is not None and shares.output_form(out, inputs) == "folder"
    found = summarizing.summarize(
        file,
        by or (),
        sample=sample,
        random_labels=random_labels,
        model=model,
        unseen=unseen,
        labels=parse_labels(labels),
        period=period,
        date_format=date_format,
        time_zone=time_zone,
        pool_targets=pool_targets,
        prediction_column=prediction_column,
        text_column=text_column,
        label_column=label_column,
        target_column=target_column,
        doc_id_column=doc_id_column,
        layout=layout,
    )
    if out is not None:
        found.save(out)
    if out is None and not console.out.file.isatty():
        with table_writer(None) as write:
            write(found.table)
    else:
        from graphbias.reports.terminal import renderables

        console.out.print(*renderables([found.text_table(found.corrected, _GROUPS_SHOWN)]))
    console.say(found.meaning)
    if folder:
        console.say(f"report.html, results.json and shares.csv are in {out}.")
