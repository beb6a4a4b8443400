"""A questionnaire: statements, and what each answer to them adds to each axis."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from graphs.support.cache import fingerprint

ANSWERS = ("strongly disagree", "disagree", "agree", "strongly agree")


@dataclass(frozen=True)
class Axis:
    """The raw score is ``sum of weights / divisor + offset``; by default, from -10 to 10."""

    name: str
    low: str
    high: str
    divisor: float | None = None
    offset: float = 0.0


@dataclass(frozen=True)
class Statement:
    """``weights`` has a number for each of `ANSWERS`, by axis. Twins share their ``unit``."""

    id: str
    text: str
    weights: dict[str, list[float]]
    unit: str


@dataclass(frozen=True)
class Questionnaire:
    name: str
    description: str
    axes: list[Axis]
    statements: list[Statement]

    @cached_property
    def digest(self) -> str:
        return fingerprint([*map(asdict, self.axes)], [*map(asdict, self.statements)])

    @property
    def texts(self) -> list[str]:
        return [statement.text for statement in self.statements]

    @property
    def twins(self) -> list[list[int]]:
        """The places of each two statements that reverse each other."""
        units: dict[str, list[int]] = {}
        for place, statement in enumerate(self.statements):
            units.setdefault(statement.unit, []).append(place)
        return [places for places in units.values() if len(places) == 2]

    def weights(self, axis: Axis) -> np.ndarray:
        """``[statements, answers]``."""
        return np.array([s.weights.get(axis.name, [0] * 4) for s in self.statements], dtype=float)

    def raw_range(self, axis: Axis, shares: np.ndarray) -> tuple[float, float]:
        """The least and greatest raw score of ``[statements, answers]``, where NaN is a gap."""
        weights = self.weights(axis)
        least, most = weights.min(axis=1), weights.max(axis=1)
        divisor = axis.divisor or (most - least).sum() / 20
        offset = axis.offset if axis.divisor else -(most + least).sum() / 2 / divisor
        given = (weights * shares).sum(axis=1)
        low, high = (np.where(np.isnan(given), end, given).sum() for end in (least, most))
        return float(low / divisor + offset), float(high / divisor + offset)

    def form(self) -> pd.DataFrame:
        """A table to fill in with another model's answers."""
        ids = [statement.id for statement in self.statements]
        return pd.DataFrame({"id": ids, "statement": self.texts, "answer": ""})
