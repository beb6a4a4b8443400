"""``graphbias evaluate``: a saved model's scores on a labelled file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphbias.cli import options
from graphbias.models.folders import find_model
from graphbias.training import ranks
from graphs.support.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


@options.reads_tables
def evaluate(
    model: options.Model,
    file: Annotated[Path, typer.Argument(help="A table with labels.")],
    labels: options.Labels = None,
    blank_labels: options.BlankLabels = None,
    target: options.Targets = None,
    target_separator: options.TargetSeparator = None,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    label_column: options.LabelColumns = None,
    doc_id_column: options.DocIdColumn = None,
    any_language: options.AnyLanguage = False,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
    *,
    layout: options.Layout,
) -> None:
    """Score a saved model on a labelled file, by class and by target."""
    find_model(model)
    options.check_input(file)
    coding = options.coding(labels, blank_labels, target, target_separator, label_column)

    from graphbias.data.labelled import read_rows
    from graphbias.data.languages import TO_APPLY, check_language
    from graphbias.inference.files import roles_for
    from graphbias.inference.predicting import shared_predictions
    from graphbias.models.inputs import find_label
    from graphbias.models.storage import load

    with ranks.joined():
        fitted = load(model, device=device, precision=precision)
        chosen = {"text": text_column, "target": target_column, "doc_id": doc_id_column}
        required, optional = roles_for(
            [*fitted.required, "label"], fitted.optional, chosen, coding.targets
        )
        rows = read_rows(
            [file],
            required=required,
            optional=optional,
            chosen=chosen,
            layout=layout,
            coding=coding,
        )
        if rows.empty:
            raise UserError(f"{file} has no rows to score.")
        language = "any" if any_language else fitted.language
        check_language(rows["text"], language, source=str(file), fix=TO_APPLY)
        try:
            spelling = {
                label: str(find_label(label, fitted.classes_, f"A label in {file}"))
                for label in rows["label"].unique()
            }
        except UserError as error:
            raise UserError(f"{error}\nRename or drop it with --labels OLD=NEW,OLD=drop.") from None
        rows = rows.assign(label=rows["label"].map(spelling))
        predicted = shared_predictions(fitted, rows)["prediction"]
        print_scores(fitted, rows, predicted, majority=rows["label"].mode()[0])


def print_scores(model: Any, rows: "pd.DataFrame", predicted: "pd.Series", majority: str) -> None:
    from rich.console import Group

    from graphbias.cli.console import out
    from graphbias.evaluation.metrics import LabelSpace
    from graphbias.reports.class_tables import prediction_tables
    from graphbias.reports.terminal import renderables

    rows, predicted = rows.reset_index(drop=True), predicted.reset_index(drop=True)
    positive = model.classes_[model.biased_] if model.by_sentence else None
    poles = getattr(model, "favor", None), getattr(model, "against", None)
    label_space = LabelSpace.of([*model.classes_, *rows["label"]], *poles, positive)
    tables = prediction_tables(rows["label"], predicted, label_space, majority, rows.get("target"))
    if ranks.rank() == 0:
        out.print(Group(*renderables(tables)))
