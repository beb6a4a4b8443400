"""``graphbias predict``: a saved model's labels for a file."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphbias.cli import options
from graphbias.training import ranks
from graphs.support import progress

if TYPE_CHECKING:
    from graphbias.data.writing import Write
    from graphbias.models.files import Portion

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
    from graphbias.data.writing import table_writer
    from graphbias.models.files import read_for

    # The writer opens first, so that a bad --out is refused before the wait for the model.
    writer = table_writer(out) if ranks.is_first() else nullcontext(lambda rows: None)
    with writer as write, ranks.joined():
        from graphbias.models.storage import load

        fitted = load(model, device=device, precision=precision)
        chosen = {"text": text_column, "target": target_column, "doc_id": doc_id_column}
        portions = read_for(fitted, file, chosen, target, articles or is_articles(file))
        if out is None and console.out.file.isatty() and ranks.size() == 1:
            _preview(fitted, portions)
        else:
            _write_all(fitted, portions, write)


def _preview(model: Any, portions: Iterator["Portion"]) -> None:
    from graphbias.cli.console import out
    from graphbias.models.predicting import beside
    from graphbias.reports.row_table import row_table

    portion = next(portions)
    # A sentence's score depends on the rest of its article.
    inputs = portion.inputs if model.by_sentence else portion.inputs[:_ROWS_SHOWN]
    out.print(row_table(beside(inputs[["text"]], model.predict_table(inputs))[:_ROWS_SHOWN]))
    if len(portion.rows) > _ROWS_SHOWN or next(portions, None):
        progress.note(f"These are the first {_ROWS_SHOWN} rows. For all, add --out FILE.")


def _write_all(model: Any, portions: Iterator["Portion"], write: "Write") -> None:
    from graphbias.data.messages import counted
    from graphbias.models.predicting import beside, shared_predictions

    blank = 0
    with progress.track("Rows") as advance:
        for portion in portions:
            said = shared_predictions(model, portion.inputs)
            write(beside(portion.rows, said))
            blank += int(said["prediction"].isna().sum())
            advance(len(said))
    if blank:
        progress.note(f"No prediction for {counted(blank, 'row')} with a blank text or target.")
