"""``graphbias predict``: a saved model's labels for a file."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options

_ROWS_SHOWN = 20


def predict(
    model: options.Model,
    file: options.Texts,
    target: options.Target = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .csv, .tsv, .jsonl, .json, .parquet or .xlsx file."),
    ] = None,
    articles: options.Articles = False,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    doc_id_column: options.DocIdColumn = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> None:
    """Add a prediction, and a probability for each class, to every row of a file."""
    options.check_input(model)
    options.check_input(file, out)

    from graphbias.cli import console
    from graphbias.data.articles import is_articles
    from graphbias.data.messages import counted
    from graphbias.data.writing import table_writer
    from graphbias.models.files import read_portions
    from graphbias.models.predicting import beside, shared_predictions
    from graphbias.models.storage import load
    from graphbias.reports.row_table import row_table
    from graphbias.training import ranks
    from graphs import Parser
    from graphs.support import progress

    with ranks.joined():
        fitted = load(model, device=device, precision=precision)
        builder, split = fitted.reader_.builder, articles or is_articles(file)
        portions = read_portions(
            file,
            fitted.required,
            fitted.optional,
            chosen={"text": text_column, "target": target_column, "doc_id": doc_id_column},
            target=target,
            splitter=(builder.parser if builder else Parser(fitted.parser)) if split else None,
        )
        if out is None and console.out.file.isatty() and ranks.size() == 1:
            portion = next(portions)
            inputs = portion.inputs if fitted.by_sentence else portion.inputs[:_ROWS_SHOWN]
            console.out.print(
                row_table(beside(inputs[["text"]], fitted.predict_table(inputs))[:_ROWS_SHOWN])
            )
            if len(portion.rows) > _ROWS_SHOWN or next(portions, None):
                progress.note(f"These are the first {_ROWS_SHOWN} rows. For all, add --out FILE.")
            return
        blank = 0
        writer = table_writer(out) if ranks.rank() == 0 else nullcontext(lambda rows: None)
        with writer as write, progress.track("Rows") as advance:
            for portion in portions:
                said = shared_predictions(fitted, portion.inputs)
                write(beside(portion.rows, said))
                blank += int(said["prediction"].isna().sum())
                advance(len(said))
        if blank:
            progress.note(f"No prediction for {counted(blank, 'row')} with a blank text or target.")
