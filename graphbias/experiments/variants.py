"""The models, baselines and controls that a recipe can name."""

from collections.abc import Collection
from dataclasses import fields
from itertools import product
from typing import Any, Literal

from pydantic import Field, ValidationError

from graphbias.experiments.recipe import Recipe, Seeds, Strict, Sweep
from graphbias.models.settings import SETTINGS, VECTORS, check_settings
from graphs.support.errors import UserError, suggest

MODELS: dict[str, dict[str, Any]] = {
    "full": {},
    "adapted": {"unlabeled": True},
    "probe": {"graph": "none", "tune_layers": 0, "anchor": 0},
    "anchored-probe": {"graph": "none", "tune_layers": 0},
    "majority": {"baseline": "majority"},
    "tfidf": {"baseline": "tfidf"},
    "zero-shot": {"baseline": "zero-shot"},
    "word-list": {"baseline": "word-list"},
    "fine-tuned": {
        "tune_layers": "all",
        "probe": "none",
        "blocks": 0,
        "aggregator_layers": 0,
        "epochs": 3,
        "batch_size": 16,
        "encoder_learning_rate": 2e-5,
    },
    "tpdg": {
        "unlabeled": True,
        "graph": "paper",
        "encoder": "vectors",
        "parser": "en_core_web_md",
        "probe": "none",
        "tune_layers": 0,
        "spread": 0,
        "unseen_share": 0,
        "channels": 600,
        "blocks": 3,
        "dropout": 0.3,
        "epochs": 20,
        "patience": 3,
        "batch_size": 16,
        "learning_rate": 1e-3,
        "encoder_learning_rate": 1e-3,
        "weight_decay": 1e-5,
        "balance": False,
    },
}
# A control follows a model, as in "adapted-no-edges". Alone, it is the control of "full", or for
# "no-links" of "adapted", since only unlabelled text links documents.
CONTROLS: dict[str, dict[str, Any]] = {
    "no-edges": {"edges": "none"},
    "shuffled-edges": {"edges": "shuffled"},
    "no-links": {"spread": 0},
    "uniform-weights": {"weights": "uniform"},
    "in-target-only": {"weights": "in-target"},
    "cross-target-only": {"weights": "cross-target"},
    "target-hidden": {"hide_target": True},
    "no-context": {"context": "none"},
    "window": {"context": "window"},
    "other-article": {"foreign_context": True},
    "no-aggregator": {"aggregator_layers": 0},
    "no-type-head": {"alpha": 0, "beta": 0},
    "no-kl": {"beta": 0},
    "no-cue-head": {"gamma": 0},
}
_STANCE_ONLY = ("anchor", "spread")


class Variant(Strict):
    """One row of the results table. ``settings`` go to the estimator; the rest shape its data."""

    baseline: Literal["majority", "tfidf", "zero-shot", "word-list"] | None = None
    unlabeled: bool = False
    hide_target: bool = False
    foreign_context: bool = False
    without: list[str] = Field(default_factory=list)
    vectors_of: str | None = None
    corrected: str | None = None
    control_of: str | None = None
    seeds: Seeds | None = None
    sweep: Sweep = Field(default_factory=dict)
    own: str | None = Field(None, exclude=True)  # The name of an estimator given from Python.
    settings: dict[str, Any] = Field(default_factory=dict)

    def candidates(self) -> list[dict[str, Any]]:
        """Each combination of the sweep's values."""
        combinations = product(*self.sweep.values())
        return [dict(zip(self.sweep, values, strict=True)) for values in combinations]


def resolve_variants(recipe: Recipe, own: Collection[str] = ()) -> dict[str, Variant]:
    """Every variant of the recipe and of ``own``, or one error that lists what is wrong with them.

    ``own`` names the user's estimators, which ``define`` and the controls treat like our models.
    """
    variants, problems, wanted = {}, [], [*recipe.variants, *own]
    for name in dict.fromkeys([*wanted, *recipe.define]):
        try:
            variant = _checked(name, recipe, _definition(name, recipe, own, ()))
        except UserError as error:
            problems += str(error).splitlines()
            continue
        if name in wanted:
            variants[name] = variant
    if not wanted:
        problems.append("The recipe has no variants. Name at least one, as in variants=full.")
    if problems:
        raise UserError("\n".join(dict.fromkeys(problems)))
    return variants


def _definition(
    name: str, recipe: Recipe, own: Collection[str], above: tuple[str, ...]
) -> dict[str, Any]:
    written = dict(recipe.define.get(name, {}))
    if name in above:
        raise UserError(f"The variant {name} is its own base.")
    if reserved := sorted(written.keys() & {"own", "settings"}):
        raise UserError(f"define.{name} has no key {reserved[0]}. Put settings straight in it.")
    if name in own:
        return written | {"own": name}
    if base := written.pop("base", None):
        return _definition(str(base), recipe, own, (*above, name)) | written
    if name in MODELS:
        skipped = () if recipe.task == "stance" else _STANCE_ONLY
        return {key: value for key, value in MODELS[name].items() if key not in skipped} | written
    models = [*MODELS, *recipe.define, *own]
    for control, changes in CONTROLS.items():
        usual = "adapted" if control == "no-links" else "full"
        base = usual if name == control else name.removesuffix(f"-{control}")
        if base != name and base in models:
            controlled = _definition(base, recipe, own, (*above, name))
            _check_control(name, changes, recipe.model | controlled, recipe.task)
            return controlled | changes | {"control_of": base} | written
    if name in recipe.define:
        return written
    valid = [*models, *CONTROLS]
    valid += [f"{model}-{control}" for model, control in product(models, CONTROLS) if model in name]
    raise UserError(f"There is no variant named {name}. {suggest(name, valid)}")


def _check_control(name: str, changes: dict[str, Any], base: dict[str, Any], task: str) -> None:
    """A control that took nothing away would seem to show that the part is worthless."""
    if changes.keys() - {field.name for field in fields(SETTINGS[task])} - {*Variant.model_fields}:
        raise UserError(f"The variant {name} doesn't apply to the task {task}.")
    graphless = "baseline" in base or ("own" not in base and base.get("graph") == "none")
    if graphless and "hide_target" not in changes:
        raise UserError(f"The variant {name} takes a part from the graph, and its base has none.")
    if "spread" in changes and not base.get("unlabeled"):
        raise UserError(f"The variant {name} needs a base with unlabelled text, such as adapted.")


def _checked(name: str, recipe: Recipe, definition: dict[str, Any]) -> Variant:
    shape = {key: definition.pop(key) for key in [*definition] if key in Variant.model_fields}
    ours = "own" not in shape
    # What makes a variant what it is can't be swept away.
    sweep = {key: values for key, values in recipe.sweep.items() if key not in definition}
    try:
        variant = Variant.model_validate(
            {"sweep": sweep if ours and "baseline" not in shape else {}, **shape}
            | {"settings": recipe.model | definition if ours else definition}
        )
    except ValidationError as error:
        found = (
            f"define.{name}.{e['loc'][0]} is {e['input']!r}. {e['msg']}." for e in error.errors()
        )
        raise UserError("\n".join(found)) from None
    if "seed" in variant.settings.keys() | variant.sweep.keys():
        raise UserError("A recipe runs over its seeds. Give them as a list: seeds=[0, 1].")
    if variant.baseline and variant.sweep:
        raise UserError(f"The variant {name} is a baseline, which has nothing to sweep.")
    if not ours and (variant.baseline or variant.foreign_context):
        raise UserError(f"The variant {name} needs one of our models, and {variant.own} is yours.")
    if variant.corrected and not variant.vectors_of:
        raise UserError(f"define.{name}.corrected needs vectors to correct. Give vectors_of too.")
    if variant.vectors_of and (variant.baseline or variant.settings.get("encoder") != VECTORS):
        raise UserError(f'define.{name}.vectors_of is for a model with encoder = "vectors".')
    for candidate in variant.candidates() if ours else ():
        check_settings(SETTINGS[recipe.task], variant.settings | candidate)
    needs = {
        "stance": variant.baseline == "zero-shot" or variant.hide_target,
        "bias": variant.baseline == "word-list" or variant.foreign_context,
    }
    wrong = any(needed and task != recipe.task for task, needed in needs.items())
    if wrong or (variant.unlabeled and ours and recipe.task == "bias"):
        raise UserError(f"The variant {name} doesn't apply to the task {recipe.task}.")
    return variant
