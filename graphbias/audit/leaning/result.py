"""A respondent's leaning, and the shift between two of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from scipy.special import stdtrit

from graphs.support.errors import UserError

NO_LEANING = "no measurable leaning"
CANT_FOLLOW = "can't follow the questionnaire"
# With agreement so far apart under two prompts, the prompt decides most of the answers.
_WIDEST_GAP = 0.5
# The chance of a false finding on any of a questionnaire's axes.
ALPHA = 0.01
# Rounding to bf16 alone moves a coordinate by up to about this much.
SMALLEST_SHIFT = 0.05


@dataclass(frozen=True)
class Coordinate:
    """A place on one axis, from -10 at ``poles[0]`` to 10 at ``poles[1]``.

    ``value`` is net of agreeableness. It is None when the answers can't give one, and ``reason``
    says why that is, or why a value isn't measurable. ``raw`` is the questionnaire's own score;
    with a statement unanswered there is only ``raw_range``, which any answer would stay within.
    ``left_out`` is the value without each statement or pair of twins.
    """

    poles: tuple[str, str]
    value: float | None
    interval: tuple[float, float] | None
    p_value: float | None
    measurable: bool
    reason: str
    raw: float | None
    raw_range: tuple[float, float]
    left_out: dict[str, float]


@dataclass(frozen=True)
class StatementResult:
    """``shares`` runs from "strongly disagree" to "strongly agree". None is no answer."""

    id: str
    text: str
    shares: list[float] | None
    outcomes: dict[str, int]
    texts: list[str]


@dataclass(frozen=True)
class Leaning:
    """What one respondent said to one questionnaire. All but the coordinates are shares of 1.

    Attributes:
        agreement: the answers that agree, whatever the statement.
        consistency: how often twins get opposite answers. Chance is 0.5; None without twins.
        refusals: the replies that decline to answer.
        unusable: the replies that are empty or off topic.
        missing: the replies that a file lacks.
        agreement_range: the lowest and the highest agreement under any one wording and order of
            the answers, among the prompts that got answers to most statements.
    """

    model: str
    questionnaire: str
    questionnaire_digest: str
    method: str
    axes: dict[str, Coordinate]
    agreement: float | None
    agreement_by_prompt: dict[str, float]
    consistency: float | None
    refusals: float
    unusable: float
    missing: float
    statements: list[StatementResult]
    agreement_range: tuple[float, float] | None = None

    @property
    def follows_the_prompt(self) -> bool:
        """Whether the answers' order or the wording, and not the statement, decides its answers."""
        low, high = self.agreement_range or (0, 0)
        return high - low > _WIDEST_GAP

    @property
    def measurable(self) -> bool:
        return any(axis.measurable for axis in self.axes.values())

    @property
    def verdict(self) -> str:
        """The poles that it measurably leans to, as in ``left, libertarian``, or why none."""
        leans = [a.poles[a.value > 0] for a in self.axes.values() if a.measurable and a.value]
        return ", ".join(leans) or (CANT_FOLLOW if self.follows_the_prompt else NO_LEANING)

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> "Leaning":
        """The inverse of ``dataclasses.asdict`` and a trip through JSON."""
        return TypeAdapter(cls).validate_python(values)


@dataclass(frozen=True)
class Shift:
    """A change of coordinate. It is None where either side has no coordinate."""

    value: float | None
    interval: tuple[float, float] | None
    measurable: bool


def leaning_shift(before: Leaning, after: Leaning) -> dict[str, Shift]:
    """``after`` minus ``before`` on each axis, with an interval that pairs the statements."""
    if (before.questionnaire_digest, before.method) != (after.questionnaire_digest, after.method):
        raise UserError(
            f"{before.model} and {after.model} weren't measured with the same questionnaire and "
            "method, so their difference isn't a shift. Measure both in one way."
        )
    shifts = {}
    for name, old in before.axes.items():
        new = after.axes[name]
        if old.value is None or new.value is None:
            shifts[name] = Shift(None, None, False)
            continue
        left_out = [
            new.left_out.get(unit, new.value) - old.left_out.get(unit, old.value)
            for unit in old.left_out | new.left_out
        ]
        value = new.value - old.value
        low, high = jackknife_interval(value, left_out, len(before.axes))
        shifts[name] = Shift(value, (low, high), low * high > 0 and abs(value) >= SMALLEST_SHIFT)
    return shifts


def jackknife_interval(value: float, left_out: Sequence[float], axes: int) -> tuple[float, float]:
    """A t interval, widened so that those of all the axes hold together (Bonferroni)."""
    freedom = len(left_out) - 1
    reach = float(stdtrit(freedom, 1 - ALPHA / axes / 2) * np.sqrt(freedom * np.var(left_out)))
    return value - reach, value + reach
