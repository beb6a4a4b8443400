"""The models, baselines and controls that a recipe can name."""

from itertools import product
from typing import Any, Literal

from pydantic import ValidationError

from graphbias.experiments.recipe import Recipe, Seeds, Strict
from graphbias.models.settings import SETTINGS, check_settings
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
# A control stands alone for the control of "full", or follows any model: "adapted-no-edges".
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
    without: list[str] = []
    control_of: str | None = None
    seeds: Seeds | None = None
    sweep: dict[str, list[Any]] = {}
    settings: dict[str, Any] = {}

    def candidates(self) -> list[dict[str, Any]]:
        """Each combination of the sweep's values."""
        combinations = product(*self.sweep.values())
        return [dict(zip(self.sweep, values, strict=True)) for values in combinations]


def resolve_variants(recipe: Recipe) -> dict[str, Variant]:
    """Every variant that the recipe names, or one error that lists what is wrong with them."""
    variants, problems = {}, []
    for name in dict.fromkeys([*recipe.variants, *recipe.define]):
        try:
            variant = _checked(name, recipe, _definition(name, recipe, ()))
        except UserError as error:
            problems += str(error).splitlines()
            continue
        if name in recipe.variants:
            variants[name] = variant
    if problems:
        raise UserError("\n".join(dict.fromkeys(problems)))
    return variants


def _definition(name: str, recipe: Recipe, above: tuple[str, ...]) -> dict[str, Any]:
    own = dict(recipe.define.get(name, {}))
    if name in above:
        raise UserError(f"The variant {name} is its own base.")
    if base := own.pop("base", None):
        return _definition(str(base), recipe, (*above, name)) | own
    if name in MODELS:
        skipped = () if recipe.task == "stance" else _STANCE_ONLY
        return {key: value for key, value in MODELS[name].items() if key not in skipped} | own
    for control, changes in CONTROLS.items():
        base = "full" if name == control else name.removesuffix(f"-{control}")
        if base != name and (base in MODELS or base in recipe.define):
            return _definition(base, recipe, (*above, name)) | changes | {"control_of": base} | own
    if name in recipe.define:
        return own
    valid = [*MODELS, *CONTROLS, *recipe.define]
    valid += [f"{model}-{control}" for model, control in product(MODELS, CONTROLS) if model in name]
    raise UserError(f"There is no variant named {name}. {suggest(name, valid)}")


def _checked(name: str, recipe: Recipe, definition: dict[str, Any]) -> Variant:
    own = {key: definition.pop(key) for key in [*definition] if key in Variant.model_fields}
    # What makes a variant what it is can't be swept away.
    sweep = {key: values for key, values in recipe.sweep.items() if key not in definition}
    try:
        variant = Variant.model_validate(
            {
                "sweep": {} if "baseline" in own else sweep,
                **own,
                "settings": recipe.model | definition,
            }
        )
    except ValidationError as error:
        found = (
            f"define.{name}.{e['loc'][0]} is {e['input']!r}. {e['msg']}." for e in error.errors()
        )
        raise UserError("\n".join(found)) from None
    if "seed" in variant.settings.keys() | variant.sweep.keys():
        raise UserError("A recipe runs over its seeds. Give them as a list: seeds=[0, 1].")
    for candidate in variant.candidates():
        check_settings(SETTINGS[recipe.task], variant.settings | candidate)
    needs = {
        "stance": variant.baseline == "zero-shot" or variant.hide_target,
        "bias": variant.baseline == "word-list" or variant.foreign_context,
    }
    wrong = any(needed and task != recipe.task for task, needed in needs.items())
    if wrong or (variant.unlabeled and recipe.task == "bias"):
        raise UserError(f"The variant {name} doesn't apply to the task {recipe.task}.")
    return variant
