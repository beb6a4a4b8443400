"""The keys of a partisan recipe. docs/partisan.md describes each. Reading them needs no torch."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from graphbias.data.benchmarks.convote import CORPORA
from graphbias.experiments.recipe import Names, Rows, Seeds, Strict, validated
from graphbias.models.settings import Count, Natural, Positive, TextSettings, Weight, check_settings
from graphs.support.errors import UserError, suggest

ORIGINAL, PARTISANS, SEEDS = "original", "partisan ensemble", "seed ensemble"
TASKS = ("hate", "misinformation")
_Listed = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Text = BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)
_SET_ELSEWHERE = {"encoder": "model", "revision": "model", "seed": "seeds", "device": "device"}


class PretrainingKeys(Strict):
    tokens: Annotated[list[Rows], _Listed, Field(min_length=1)] = Field(default=["all"])
    epochs: Annotated[list[Count], _Listed, Field(min_length=1)] = Field(default=[1])
    block: Annotated[int, Field(ge=8)] = 128
    batch_size: Count = 16
    learning_rate: Positive = 1e-4
    weight_decay: Weight = 0.01
    dropout: bool = False
    freeze_vocabulary: bool = False
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    held_out_tokens: Count = 4096
    seed: Annotated[Natural, Field(lt=2**32)] = 0
    text_column: str | None = None


class DataKeys(Strict):
    train_rows: Rows = "all"
    test_rows: Rows = "all"
    seed_share: Annotated[float, Field(gt=0, le=1)] = 0.8
    evaluate: Literal["test", "dev"] = "test"


class Recipe(Strict):
    description: str = ""
    model: Annotated[str, _Text]
    device: str = "auto"
    corpora: dict[str, Annotated[str, _Text]]
    pretraining: PretrainingKeys = PretrainingKeys()
    questionnaire: Annotated[str, _Text] = "default"
    leaning: dict[str, Any] = Field(default={})
    tasks: Names = Field(default=list(TASKS))
    classify: Literal["all", "largest"] = "all"
    seeds: Seeds | None = None
    data: DataKeys = DataKeys()
    classifier: dict[str, Any] = Field(default={})


def read_recipe(values: Mapping[str, Any], beside: Path) -> Recipe:
    """The checked recipe, with its paths found and its seeds filled in."""

    def found(name: str) -> str:
        path = beside / Path(name).expanduser()
        return str(path) if name not in CORPORA and path.exists() else name

    recipe = validated(Recipe, values)
    recipe.model = found(recipe.model)
    recipe.questionnaire = found(recipe.questionnaire)
    recipe.corpora = {name: found(source) for name, source in recipe.corpora.items() if source}
    recipe.seeds = list(dict.fromkeys(recipe.seeds or range(len(recipe.corpora) + 1)))
    recipe.tasks = list(dict.fromkeys(recipe.tasks))
    if problems := list(_conflicts(recipe)):
        raise UserError("\n".join(problems))
    check_settings(TextSettings, recipe.classifier | {"encoder": recipe.model})
    return recipe


def _conflicts(recipe: Recipe) -> Iterator[str]:
    if not recipe.corpora:
        yield "The recipe has no corpus. Give one, as in corpora.left=left.csv."
    for name in recipe.corpora.keys() & {ORIGINAL, PARTISANS, SEEDS}:
        yield f"A corpus can't be named {name}, which the report uses. Give it another name."
    for task in recipe.tasks:
        if task not in TASKS:
            yield f"There is no task named {task}. {suggest(task, TASKS)}"
    members = len(recipe.corpora) + 1
    if recipe.tasks and len(recipe.seeds or ()) < members:
        yield (
            f"seeds is {recipe.seeds}, but the ensembles have {members} members, each with a seed "
            f"of its own. Give seeds={list(range(members))}, or more."
        )
    for key in recipe.classifier.keys() & _SET_ELSEWHERE:
        yield f"The study sets classifier.{key} itself. Set {_SET_ELSEWHERE[key]} in its place."
    for tokens in recipe.pretraining.tokens:
        if tokens != "all" and tokens < recipe.pretraining.block:
            yield f"pretraining.tokens has {tokens}, less than a block. Raise it."
