"""Shares as lines over time, or as a dot for each group, with their intervals."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.dates import PERIODS
from graphbias.reports.plots import COLOURS, Plot
from graphbias.reports.table import one_line
from graphbias.study.groups import BLANK, NOT_A_DATE
from graphbias.study.shares import Estimates

_MOST_PANELS, _MOST_DOTS = 12, 40


def shares_plot(found: Estimates, title: str) -> Plot:
    """Where there are too many to read, the largest groups and classes, as the title then says."""
    shares = 100 * (found.predicted if found.corrected is None else found.corrected)
    classes = _largest(found.counts.sum(axis=0), len(COLOURS))
    cut = len(classes) < len(found.classes)
    if found.periods:
        column = next(iter(found.periods))
        dated = np.flatnonzero(~found.groups[column].isin([BLANK, NOT_A_DATE]))
        panel, names = pd.factorize(group_names(found.groups.drop(columns=column))[dated])
        shown = _largest(np.bincount(panel, found.sizes["rows"].iloc[dated]), _MOST_PANELS)
        panels = {names[number]: dated[panel == number] for number in shown}
        cut |= len(shown) < len(names)
        draw, height = partial(_over_time, column=column, panels=panels), 1.4 + 2.2 * len(shown)
    else:
        shown = _largest(found.sizes["rows"].to_numpy(), _MOST_DOTS)
        cut |= len(shown) < len(found.groups)
        draw, height = partial(_dots, groups=shown), 1.5 + len(shown) * (0.1 + 0.07 * len(classes))
    title += " (the largest groups and classes)" * cut

    def whole(figure: Any) -> None:
        marks = draw(figure, found, shares, classes)
        names = [_short(found.classes[number]) for number in classes]
        figure.legend(marks, names, loc="outside lower center", ncols=4)

    return Plot(title, whole, (8.0, height))


def group_names(groups: pd.DataFrame) -> np.ndarray:
    return np.array([" · ".join(names) or "all" for names in groups.to_numpy()], dtype=object)


def _over_time(
    figure: Any,
    found: Estimates,
    shares: np.ndarray,
    classes: np.ndarray,
    *,
    column: str,
    panels: dict[str, np.ndarray],
) -> list[Any]:
    from matplotlib.dates import ConciseDateFormatter

    grid = figure.subplots(len(panels), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (name, groups) in zip(grid, panels.items(), strict=True):
        spans = pd.PeriodIndex(
            found.groups[column].iloc[groups], freq=PERIODS[found.periods[column]]
        )
        # A period with no rows breaks the line.
        every = spans.union(spans + 1)[:-1]
        values = np.full((len(every), *shares.shape[1:]), np.nan)
        values[every.get_indexer(spans)] = shares[groups]
        times, marks = every.start_time, []
        for number, colour in zip(classes, COLOURS, strict=False):
            share, low, high = values[:, number].T
            marks += axes.plot(times, share, "o-", color=colour, markersize=3, linewidth=1.2)
            axes.fill_between(times, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.vlines(times, low, high, color=colour, alpha=0.2, linewidth=0.8)
        axes.set_ylabel(_axis(found))
        axes.set_title(_short(name) * (found.groups.shape[1] > 1), loc="left")
        axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    grid[0].set_ylim(bottom=0)
    return marks


def _dots(
    figure: Any, found: Estimates, shares: np.ndarray, classes: np.ndarray, *, groups: np.ndarray
) -> list[Any]:
    axes, marks = figure.subplots(), []
    for place, (number, colour) in enumerate(zip(classes, COLOURS, strict=False)):
        heights = np.arange(len(groups)) + 0.7 * ((place + 0.5) / len(classes) - 0.5)
        share, low, high = shares[groups, number].T
        axes.hlines(heights, low, high, color=colour, linewidth=1.2)
        marks += axes.plot(share, heights, "o", color=colour, markersize=4, clip_on=False)
    axes.set_yticks(range(len(groups)), list(map(_short, group_names(found.groups.iloc[groups]))))
    axes.set(xlim=(0, 100), ylim=(len(groups) - 0.5, -0.5), xlabel=_axis(found))
    axes.grid(axis="x", alpha=0.3)
    return marks


def _axis(found: Estimates) -> str:
    return f"{'Predicted' if found.corrected is None else 'Corrected'} share (%), 95% interval"


def _largest(sizes: np.ndarray, most: int) -> np.ndarray:
    return np.sort(np.argsort(-sizes, kind="stable")[:most])


def _short(text: str) -> str:
    return one_line(text if len(text) <= 50 else f"{text[:47]}...")
