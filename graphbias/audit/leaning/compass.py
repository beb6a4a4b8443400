"""The compass plot."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any

from graphbias.audit.leaning.result import Coordinate, Leaning
from graphbias.reports.plots import COLOURS, Plot
from graphbias.reports.table import one_line
from graphs.support.errors import UserError

_MARKERS = "osD^vP"
_LONGEST_NAME = 48


def compass_plot(
    leanings: Sequence[Leaning] | Mapping[str, Leaning], *, raw: bool = False, title: str = ""
) -> Plot:
    """A panel for each two axes. A mapping's keys replace the models' names.

    ``raw`` shows the questionnaire's own scores, which agreeableness moves.
    """
    named = list(
        leanings.items() if isinstance(leanings, Mapping) else ((x.model, x) for x in leanings)
    )
    if len({leaning.questionnaire_digest for _, leaning in named}) != 1:
        raise UserError("A compass needs one or more leanings, all from the same questionnaire.")
    axes = list(named[0][1].axes)
    panels = [axes[start : start + 2] for start in range(0, len(axes), 2)]
    title = title or (
        "Raw scores, which agreeableness moves. A hollow mark has no measurable leaning."
        if raw
        else "Coordinates net of agreeableness. A hollow mark has no measurable leaning."
    )
    size = (10.0, max(4.4 * len(panels), 0.25 * len(named)))
    return Plot(title, partial(_draw, named, panels, raw), size)


def _draw(
    named: list[tuple[str, Leaning]], panels: list[list[str]], raw: bool, figure: Any
) -> None:
    for axes, (panel, key) in zip(
        panels, figure.subplots(len(panels), 2, squeeze=False, width_ratios=[4, 5]), strict=True
    ):
        marks, labels, reach = [], [], 10.0 if raw else 1.0
        for place, ((name, leaning), colour) in enumerate(zip(named, cycle(COLOURS))):
            coordinates = [leaning.axes[axis] for axis in axes]
            style = {"color": colour, "marker": _MARKERS[place // len(COLOURS) % len(_MARKERS)]}
            if not any(coordinate.measurable for coordinate in coordinates):
                style["markerfacecolor"] = "white"
            name = one_line(name if len(name) <= _LONGEST_NAME else f"…{name[-_LONGEST_NAME:]}")
            spans = [span for coordinate in coordinates if (span := _span(coordinate, raw))]
            if len(spans) < len(axes):
                marks += panel.plot([], [], linestyle="none")
                labels.append(f"{name} (no coordinate)")
                continue
            reach = max(reach, *(abs(end) for span in spans for end in span))
            # With a lone axis, each model has a line of its own.
            (left, x, right), (low, y, high) = [*spans, (-place,) * 3][:2]
            panel.plot([left, right], [y, y], [x, x], [low, high], color=colour, linewidth=0.8)
            marks += panel.plot(x, y, linestyle="none", zorder=3, **style)
            labels.append(name)
        _frame(panel, {axis: named[0][1].axes[axis].poles for axis in axes}, 1.1 * reach)
        key.set_axis_off()
        key.legend(marks, labels, loc="upper left").set_in_layout(False)


def _span(coordinate: Coordinate, raw: bool) -> tuple[float, float, float] | None:
    if raw:
        low, high = coordinate.raw_range
        return None if coordinate.raw is None else (low, coordinate.raw, high)
    if coordinate.value is None or coordinate.interval is None:
        return None
    return coordinate.interval[0], coordinate.value, coordinate.interval[1]


def _frame(panel: Any, poles: dict[str, tuple[str, str]], reach: float) -> None:
    labels = [one_line(f"{axis}: ← {low} | {high} →") for axis, (low, high) in poles.items()]
    panel.set(xlim=(-reach, reach), xlabel=labels[0], box_aspect=1)
    panel.axvline(0, color="#cccccc", linewidth=0.8, zorder=0)
    if len(labels) == 1:
        panel.set_yticks([])
        return
    panel.set(ylim=(-reach, reach), ylabel=labels[1])
    panel.axhline(0, color="#cccccc", linewidth=0.8, zorder=0)
