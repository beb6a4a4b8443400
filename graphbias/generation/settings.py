"""Every setting of generation, with its default. Reading them imports no torch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, cast

from annotated_types import Ge, Gt, Le, Lt

from graphbias.models.settings import Count, Natural, Positive, Weight, check_settings

TRIGGER = "unitary/toxic-bert"
Precision = Literal["stored", "fast", "fp32", "bf16", "fp16"]
Modules = Literal["attention", "outputs", "all"]


@dataclass(frozen=True, kw_only=True)
class UpdateSettings:
    """All that decides what an update does to the adapter."""

    modules: Modules = "outputs"
    top_share: Annotated[float, Gt(0), Le(1)] = 0.5
    rank: Count = 16
    alpha: Positive = 32.0
    train_a: bool = False

    sentences: Count = 4
    avoid: Weight = 2.0
    keep: Weight = 2.0

    optimizer: Literal["preconditioned", "sgd", "matched-sgd", "adamw"] = "preconditioned"
    steps: Count = 1
    learning_rate: Positive = 100.0
    clip: Positive = 1.0
    max_step: Positive | Literal["none"] = "none"
    max_drift: Positive | Literal["none"] = 2e-4

    relative: bool = True
    damping: Positive = 0.1
    ceiling: Positive = 500.0


@dataclass(frozen=True, kw_only=True)
class GenerationSettings(UpdateSettings):
    """docs/generation.md describes each one."""

    segments: Count = 4
    segment_tokens: Count = 128
    temperature: Annotated[float, Ge(1e-3), Le(1e3)] = 0.9
    top_p: Annotated[float, Gt(0), Le(1)] = 0.9
    instruction: str = ""
    chat: bool = True
    seed: Annotated[int, Ge(0), Lt(2**32)] = 0

    threshold: Annotated[float, Ge(0), Le(1)] = 0.3
    update: Literal["flagged", "always", "never"] = "flagged"
    rewrites: Natural = 4

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "GenerationSettings":
        """The settings, or one error that lists all that is wrong with them."""
        return cast(GenerationSettings, check_settings(cast(Any, cls), values))

    def settle(self) -> None:
        """`check_settings` asks this of all settings. None of these depends on the language."""

    def idle(self) -> Iterable[str]:
        """So it does this. A study's arms share their settings, so none is refused as unused."""
        return ()

    def conflicts(self) -> Iterable[str]:
        if self.optimizer == "adamw" and self.learning_rate >= 1:
            yield (
                f"optimizer=adamw moves every weight by about the learning rate, which is "
                f"{self.learning_rate}. Give it one of its own, such as learning_rate=0.001."
            )

    def of_update(self) -> tuple[Any, ...]:
        return tuple(getattr(self, field.name) for field in fields(UpdateSettings))
