"""Learning curves: a panel for each measure that was recorded, with a line for each trial."""

from typing import Any

import pandas as pd

from graphbias.reports.plots import COLOURS, Plot

_MEASURES = {"loss": "Training loss", "error": "Development Brier score"}


def charts(histories: dict[str, list[dict[str, Any]]]) -> list[Plot]:
    """One plot of the trials' histories, or none if they hold no measure."""
    steps = [step | {"trial": name} for name, history in histories.items() for step in history]
    table = pd.DataFrame(steps, columns=["trial", "epoch", *_MEASURES])
    if not (measures := [name for name in _MEASURES if table[name].notna().any()]):
        return []

    def draw(figure: Any) -> None:
        for place, name in enumerate(measures, start=1):
            axes = figure.add_subplot(1, len(measures), place)
            for _, trial in table.groupby("trial", sort=False):
                axes.plot("epoch", name, ".-", data=trial.dropna(subset=name))
            axes.set(title=_MEASURES[name], xlabel="epoch")
            axes.locator_params("x", integer=True, min_n_ticks=1)
        if len(histories) <= len(COLOURS):  # Beyond that, a colour no longer names one line.
            labels = [name[-40:] for name in table["trial"].unique()]
            figure.legend(axes.lines, labels, loc="outside right upper")

    return [Plot("Learning curves", draw, (2 + 3.5 * len(measures), 2.4))]
