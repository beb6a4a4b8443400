"""``graphbias predict``: a saved model's labels for a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphbias.cli import options
from graphbias.models.folders import find_model
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.atomic import refuse_overwriting

if TYPE_CHECKING:
    from graphbias.inference.long_jobs import Job

_ROWS_SHOWN = 20


@options.reads_tables
def predict(
    model: options.Model,
    file: options.Texts,
    target: options.Targets = None,
    target_separator: options.TargetSeparator = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv, .tsv, .jsonl, .json, .parquet or .xlsx file."),
    ] = None,
    articles: options.Articles = False,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    doc_id_column: options.DocIdColumn = None,
    any_language: options.AnyLanguage = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    *,
    layout: options.Layout,
) -> None:
    """Add a prediction, and a probability for each class, to every row of a file.

    After a kill, the same command goes on where it stopped.
    """
    folder = find_model(model)
    options.check_input(file, out)
    refuse_overwriting([out], [folder])

    from graphbias.cli import console
    from graphbias.data.formats.articles import is_articles
    from graphbias.data.targets import Targets
    from graphbias.data.writing import check_writable
    from graphbias.inference.journal import open_journal

    if out is not None:
        check_writable(out)
    targets, split = Targets(target or (), target_separator), articles or is_articles(file, layout)
    chosen = {"text": text_column, "target": target_column, "doc_id": doc_id_column}
    asked = [str(folder.resolve()), str(file.resolve()), target, chosen, split]
    # The journal opens first, so that a taken --out is refused before the wait for the model.
    with open_journal(out, asked) as journal, ranks.joined():
        from graphbias.inference.long_jobs import Job, write_predictions
        from graphbias.inference.validation import validate
        from graphbias.models.storage import load

        fitted = load(model, device=device, precision=precision)
        refuse_overwriting([out], [fitted.encoder, fitted.parser])
        rows = validate(
            fitted,
            file,
            chosen,
            targets,
            split=split,
            layout=layout,
            any_language=any_language,
            out=out,
        )
        job = Job(fitted, folder, file, rows, chosen, targets, split, layout)
        if out is None and console.out.file.isatty() and ranks.size() == 1:
            _preview(job)
            return
        try:
            write_predictions(job, out, journal)
        except KeyboardInterrupt:
            progress.note("Stopped. The same command goes on from here.")
            raise


def _preview(job: "Job") -> None:
    from graphbias.cli.console import out
    from graphbias.inference.files import splitter_of
    from graphbias.inference.predicting import beside
    from graphbias.reports.row_table import row_table

    model, portions = job.model, job.portions(splitter_of(job.model) if job.split else None)
    portion = next(portions)
    # A sentence's score depends on the rest of its article.
    inputs = portion.inputs if model.by_sentence else portion.inputs[:_ROWS_SHOWN]
    shown = inputs[["text", "target"] if job.targets.several else ["text"]]
    y_pred = model.predict_table(inputs, any_language=True)  # The whole file has been judged.
    out.print(row_table(beside(shown, y_pred)[:_ROWS_SHOWN]))
    if len(portion.rows) > _ROWS_SHOWN or next(portions, None):
        which = "the first" if portion.in_order else "the first documents' first"
        progress.note(f"These are {which} {_ROWS_SHOWN} rows. For all, add --out FILE.")
