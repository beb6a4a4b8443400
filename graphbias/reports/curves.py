"""Learning curves, laid out for inline SVG."""

import math
from dataclasses import dataclass
from typing import Any

_MEASURES = {"loss": "Training loss", "error": "Development Brier score"}
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 292, 10, 130


@dataclass(frozen=True)
class Chart:
    """``lines`` holds a polyline's points by cell. Ticks pair a position with a label."""

    title: str
    lines: dict[str, str]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def charts(histories: dict[str, list[dict[str, Any]]]) -> list[Chart]:
    """A chart for each measure that was recorded, with a line for each cell."""
    found = []
    for measure, title in _MEASURES.items():
        lines = {
            name: points
            for name, history in histories.items()
            if (
                points := [
                    (step["epoch"], step[measure]) for step in history if _has(step, measure)
                ]
            )
        }
        if lines:
            found.append(_chart(title, lines))
    return found


def _has(step: dict[str, Any], measure: str) -> bool:
    return step.get(measure) is not None and math.isfinite(step[measure])


def _chart(title: str, lines: dict[str, list[tuple[float, float]]]) -> Chart:
    epochs, values = zip(*(point for line in lines.values() for point in line), strict=True)
    first, last, low, high = min(epochs), max(epochs), min(values), max(values)

    def x(epoch: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (epoch - first) / (last - first or 1), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low or 1), 1)

    # The first point is doubled, so that a single epoch shows as a dot.
    drawn = {
        name: " ".join(f"{x(epoch)},{y(value)}" for epoch, value in [line[0], *line])
        for name, line in lines.items()
    }
    return Chart(
        title,
        drawn,
        [(x(epoch), f"{epoch:g}") for epoch in sorted({first, (first + last) // 2, last})],
        [(y(value), f"{value:.3g}") for value in sorted({low, (low + high) / 2, high})],
    )
