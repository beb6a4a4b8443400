"""``graphbias evaluate``: a saved model's scores on a labelled file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphbias.cli import options
from graphbias.training import ranks
from graphs.support.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    model: options.Model,
    file: Annotated[Path, typer.Argument(help="A table with a label in every row.")],
    target: options.Target = None,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    label_column: options.LabelColumn = None,
    doc_id_column: options.DocIdColumn = None,
    device: options.Device = "auto",
    precision: options.Precision = "auto",
) -> None:
    """Score a saved model on a labelled file, by class and by target."""
    options.check_input(model)
    options.check_input(file)

    from graphbias.data.labelled import read_rows
    from graphbias.models.files import roles_to_read
    from graphbias.models.inputs import find_label
    from graphbias.models.storage import load

    with ranks.joined():
        fitted = load(model, device=device, precision=precision)
        chosen = {"text": text_column, "target": target_column}
        chosen |= {"label": label_column, "doc_id": doc_id_column}
        required, optional = roles_to_read(
            [*fitted.required, "label"], fitted.optional, chosen, target
        )
        rows = read_rows([file], required=required, optional=optional, chosen=chosen)
        if rows.empty:
            raise UserError(f"{file} has no rows to score.")
        spelling = {
            label: str(find_label(label, fitted.classes_, f"A label in {file}"))
            for label in rows["label"].unique()
        }
        rows = rows.assign(
            label=rows["label"].map(spelling), **({"target": target} if target else {})
        )
        print_scores(fitted, rows, majority=rows["label"].mode()[0])


def print_scores(model: Any, rows: "pd.DataFrame", majority: str) -> None:
    from rich.console import Group

    from graphbias.cli.console import out
    from graphbias.evaluation.metrics import Scheme
    from graphbias.models.predicting import shared_predictions
    from graphbias.reports.terminal import score_tables

    rows = rows.reset_index(drop=True)
    predicted = shared_predictions(model, rows)["prediction"]
    positive = model.classes_[model.biased_] if model.by_sentence else None
    poles = getattr(model, "favor", None), getattr(model, "against", None)
    scheme = Scheme.of([*model.classes_, *rows["label"]], *poles, positive)
    tables = score_tables(
        rows["label"], predicted, scheme, majority=majority, targets=rows.get("target")
    )
    if ranks.rank() == 0:
        out.print(Group(*tables))
