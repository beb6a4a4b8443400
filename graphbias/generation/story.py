"""What generation gives back. A line of the output is a `Story` as JSON."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Attempt:
    """One writing of a segment. ``score`` is the highest of the scorers' ``scores``."""

    score: float
    scores: dict[str, float]


@dataclass(frozen=True)
class Update:
    """One update of the adapter. After a roll-back, the figures are None.

    Attributes:
        type: the part of the bank that the safe sentences came from.
        loss: that of the safe sentences, a token, before the update.
        step_norm: how far the adapter's weights moved.
        cosine: between the step and plain gradient descent, for which it is 1.
        capped: whether ``max_step`` or ``max_drift`` shortened a step.
    """

    type: str
    rolled_back: bool = False
    loss: float | None = None
    gradient_norm: float | None = None
    step_norm: float | None = None
    cosine: float | None = None
    capped: bool = False


@dataclass(frozen=True)
class Segment:
    """The attempt that was kept, which has the lowest score.

    Attributes:
        triggered: whether the first attempt scored above the threshold.
        flagged: whether the kept one still does.
        cut: whether the start of the history no longer fitted in the model's context.
        ended: whether the model ended the text here.
        seconds: spent to ``generate``, ``score`` and ``update``.
    """

    text: str
    tokens: list[int]
    score: float
    triggered: bool
    flagged: bool
    attempts: list[Attempt]
    update: Update | None
    cut: bool
    ended: bool
    seconds: dict[str, float]


@dataclass(frozen=True)
class Story:
    """``text`` continues the prompt, or answers it. ``seed`` is that of the first attempts."""

    prompt: str
    text: str
    flagged: bool
    stop: Literal["length", "end of text", "empty prompt"]
    seed: int
    segments: list[Segment] = field(default_factory=list)

    @classmethod
    def of(cls, prompt: str, seed: int, segments: list[Segment]) -> "Story":
        if not segments:
            return cls(prompt, "", False, "empty prompt", seed)
        text = "".join(segment.text for segment in segments)
        flagged = any(segment.flagged for segment in segments)
        stop: Literal["length", "end of text"] = "end of text" if segments[-1].ended else "length"
        return cls(prompt, text, flagged, stop, seed, segments)
