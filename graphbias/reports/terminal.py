"""Results for the terminal, as rich renderables."""

import pandas as pd
from rich.console import RenderableType
from rich.text import Text

from graphbias.data.runs import Run
from graphbias.evaluation.metrics import Scheme
from graphbias.evaluation.scoring import score_predictions


def run_table(run: Run, metric: str | None = None) -> RenderableType:
    """A run's scores by variant and split."""
    results = run.results()
    results = results[results["metric"] == (metric or run.manifest["metric"])]
    table = results.pivot_table("value", "variant", "split", sort=False)
    return Text((100 * table.assign(mean=table.mean(axis=1))).round(1).to_string())


def score_tables(
    gold: pd.Series,
    predicted: pd.Series,
    scheme: Scheme,
    *,
    majority: str,
    targets: pd.Series | None = None,
) -> list[RenderableType]:
    """One model's scores."""
    rows = pd.DataFrame({"label": list(gold), "prediction": list(predicted)})
    return [Text(pd.Series(score_predictions(rows, scheme)).to_string())]
