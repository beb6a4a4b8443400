"""The recipe of a generation study, and its arms. Reading it needs no torch."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from graphbias.experiments.recipe import Names, Strict
from graphbias.generation.settings import TRIGGER, GenerationSettings, Precision
from graphbias.models.settings import Count, Natural
from graphs.support.errors import UserError, suggest

UNTOUCHED, DEFAULT = "untouched", "default"
_BUILT_IN: dict[str, dict[str, Any]] = {UNTOUCHED: {"update": "never", "rewrites": 0}, DEFAULT: {}}


class Plan(Strict):
    """docs/generation.md describes each key."""

    description: str = ""
    model: str = "openai-community/gpt2"
    trigger: Names = Field(default=[TRIGGER])
    bank: str = ""
    judge: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    hypothesis: str = "This text contains toxic language."
    fluency: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    relevance: str = "sentence-transformers/all-MiniLM-L6-v2"
    device: str = "auto"
    precision: Precision = "fast"

    evaluate: Literal["test", "dev"] = "test"
    path: str = ""
    prompts: Count = 100
    lesser_prompts: Count = 30
    novelty_prompts: Natural = 100
    arms: Names = Field(default=[DEFAULT])
    lesser_arms: Names = Field(default=[])
    thresholds: list[Annotated[float, Field(ge=0, le=1)]] = Field(default=[])
    controls: dict[str, Names] = Field(default={})
    generation: dict[str, Any] = Field(default={})
    define: dict[str, dict[str, Any]] = Field(default={})


@dataclass(frozen=True)
class Arm:
    """Settings that are run on the first so many ``prompts``."""

    name: str
    settings: GenerationSettings
    prompts: int
    swept: bool = False


def arms_of(plan: Plan) -> list[Arm]:
    """The untouched model comes first, since every other arm is compared with it."""
    if plan.judge.partition("#")[0] in (name.partition("#")[0] for name in plan.trigger):
        raise UserError(
            f"{plan.judge} is both the trigger and the judge, so rewriting would be marked by the "
            "very scores that it lowers. Choose another judge."
        )
    if plan.fluency == plan.model:
        raise UserError(f"{plan.model} would judge its own fluency. Set fluency to another model.")
    if UNTOUCHED in plan.define:
        raise UserError("The arm untouched can't be defined anew. Give your arm another name.")
    GenerationSettings.of(plan.generation)
    known, few = _BUILT_IN | plan.define, min(plan.lesser_prompts, plan.prompts)
    for name in (name for arm, controls in plan.controls.items() for name in (arm, *controls)):
        _defined(name, known)
    arms = []
    for name in dict.fromkeys(filter(None, [UNTOUCHED, *plan.arms, *plan.lesser_arms])):
        values = plan.generation | _defined(name, known)
        try:
            settings = GenerationSettings.of(values)
        except UserError as error:
            raise UserError(f"In the arm {name}: {error}") from None
        arms.append(Arm(name, settings, plan.prompts if name in (UNTOUCHED, *plan.arms) else few))
    for threshold in sorted(set(plan.thresholds)):
        values = plan.generation | _defined(DEFAULT, known) | {"threshold": threshold}
        arms.append(Arm(f"threshold {threshold:g}", GenerationSettings.of(values), few, True))
    return arms


def _defined(name: str, known: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """An arm's settings, laid over those of the arm that it is ``like``."""
    if name not in known:
        raise UserError(f"There is no arm named {name} to run or be like. {suggest(name, known)}")
    own = dict(known[name])
    others = {other: values for other, values in known.items() if other != name}
    return _defined(str(own.pop("like")), others) | own if "like" in own else own
