"""The models, baselines and ablations that a recipe can name."""

from collections.abc import Mapping
from dataclasses import fields
from itertools import product
from typing import Any, Literal

from pydantic import Field, ValidationError

from graphbias.experiments.recipe import CODE, Recipe, Seeds, Strict, Sweep
from graphbias.models.effects import unread
from graphbias.models.settings import REFUSED_IF_IDLE, SETTINGS, VECTORS, check_settings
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
        "gnn": "tpdg",
        "min_texts": 1,  # In the paper's formula, a word that was dropped weighs nothing.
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
# An ablation follows a model, as in "adapted-no-edges". Alone, it is the ablation of "full", or for
# "no-links" of "adapted", since only unlabelled text links documents.
ABLATIONS: dict[str, dict[str, Any]] = {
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
_FOR_NEW_TARGETS = ("transfer", "spread")


class Variant(Strict):
    """One row of the results table. ``settings`` go to the estimator; the rest shape its data.

    ``control_of`` names the variant that this one is an ablation of.
    """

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

    def has_user_code(self) -> bool:
        """Whether its estimator, or a part of it, is the user's own."""
        values = [v for one in self.candidates() for v in (self.settings | one).values()]
        parts = (part for v in values for part in (v if isinstance(v, list) else [v]))
        return self.own is not None or (not self.baseline and any(map(callable, parts)))

    def candidates(self) -> list[dict[str, Any]]:
        """Each combination of the sweep's values."""
        combinations = product(*self.sweep.values())
        return [dict(zip(self.sweep, values, strict=True)) for values in combinations]


def resolve_variants(
    recipe: Recipe, own: Mapping[str, Any] | None = None, named: Mapping[str, Any] | None = None
) -> dict[str, Variant]:
    """Every variant of the recipe and of ``own``, or one error that lists what is wrong with them.

    ``own`` holds the user's estimators, which ``define`` and the ablations treat like our models.
    So does ``named``, whose estimators run only if the recipe lists them.
    """
    variants, problems, wanted = {}, [], [*recipe.variants, *(own or ())]
    own = {**(named or {}), **(own or {})}
    for name in dict.fromkeys([*wanted, *recipe.define]):
        try:
            variant = _checked(name, recipe, _definition(name, recipe, own, ()))
            _check_effects(name, variant, recipe, own)
        except UserError as error:
            problems += str(error).splitlines()
            continue
        if name in wanted:
            variants[name] = variant
    if not wanted:
        problems.append("The recipe has no variants. Name at least one, as in variants=full.")
    for key in recipe.sweep if not problems else ():
        if not any(key in variant.sweep for variant in variants.values()):
            problems.append(
                f"sweep.{key} would change nothing: every variant fixes {key} or doesn't read it. "
                "Leave it out, or add a variant that does."
            )
    if problems:
        raise UserError("\n".join(dict.fromkeys(problems)))
    return variants


def _settled(kind: Any, values: Mapping[str, Any]) -> Any:
    """Checked settings. `_check_effects` deals with those that change nothing."""
    return check_settings(kind, values, allow_idle=True)


def unread_settings(recipe: Recipe, variants: Mapping[str, Variant]) -> list[str]:
    """The keys of ``[model]`` that none of the variants reads."""
    kind, idle = SETTINGS[recipe.task], set(recipe.model)
    for name, variant in variants.items():
        for candidate in variant.candidates() if variant.own is None else ():
            fixed = _definition(name, recipe, {}, ())
            lacking = unread(_settled(kind, variant.settings | candidate), dict(variant))
            idle &= {*lacking, *fixed, *candidate}
    return sorted(idle)


def _definition(
    name: str, recipe: Recipe, own: Mapping[str, Any], above: tuple[str, ...]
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
    for ablation, changes in ABLATIONS.items():
        usual = "adapted" if ablation == "no-links" else "full"
        base = usual if name == ablation else name.removesuffix(f"-{ablation}")
        if base != name and base in models:
            whole = _definition(base, recipe, own, (*above, name))
            _check_ablation(name, changes, whole, recipe, own)
            return whole | changes | {"control_of": base} | written
    if name in recipe.define:
        return written
    valid = [*models, *ABLATIONS]
    valid += [
        f"{model}-{ablation}" for model, ablation in product(models, ABLATIONS) if model in name
    ]
    hint = f"\nIf it is a class of yours, give its file with {CODE}." * name[:1].isupper()
    raise UserError(f"There is no variant named {name}. {suggest(name, valid)}{hint}")


def _check_ablation(
    name: str, changes: dict[str, Any], base: dict[str, Any], recipe: Recipe, own: Mapping[str, Any]
) -> None:
    """An ablation must change something that its base reads."""
    kind = SETTINGS[recipe.task]
    if changes.keys() - {field.name for field in fields(kind)} - {*Variant.model_fields}:
        raise UserError(f"The variant {name} doesn't apply to the task {recipe.task}.")
    shape = {key: value for key, value in base.items() if key in Variant.model_fields}
    given = {key: value for key, value in base.items() if key not in shape}
    inherited = _inherited(shape.get("own"), recipe, own)
    if inherited is None:
        return
    settings = _settled(kind, inherited | given)
    lacking, before = unread(settings, shape), vars(settings) | shape
    swept = shape.get("sweep", {} if "own" in shape else recipe.sweep)
    changed = [key for key, value in changes.items() if before.get(key) != value or key in swept]
    if not changed or set(changed) <= lacking.keys():
        key = changed[0] if changed else next(iter(changes))
        cause = f"its base has {key}={changes[key]} already"
        if key in lacking:
            cause = f"{key} needs {lacking[key]}, and its base has none"
        raise UserError(f"The variant {name} would change nothing: {cause}. Leave it out.")


def _inherited(name: str | None, recipe: Recipe, own: Mapping[str, Any]) -> dict[str, Any] | None:
    """The settings under a definition's own, or None for an estimator that we can't see into."""
    if name is None:
        return recipe.model
    kind = type(own[name])
    ours = kind.__module__.startswith("graphbias.") and issubclass(kind, SETTINGS[recipe.task])
    return own[name].get_params(deep=False) if ours else None


def _check_effects(name: str, variant: Variant, recipe: Recipe, own: Mapping[str, Any]) -> None:
    """Refuse a key of ``define`` that the variant doesn't read, and spare it such of ``sweep``."""
    inherited = _inherited(variant.own, recipe, own)
    if inherited is None:
        return
    kind, shape = SETTINGS[recipe.task], variant.model_dump()
    every = [_settled(kind, inherited | variant.settings | c) for c in variant.candidates()]
    first, *others = (unread(settings, shape) for settings in every)
    lacking = {key: needs for key, needs in first.items() if all(key in o for o in others)}
    written = recipe.define.get(name, {})
    for key in [*written, *written.get("sweep", {})]:
        if key in lacking and written.get(key) is not False:
            raise UserError(
                f"define.{name} sets {key}, which would change nothing: it needs {lacking[key]}, "
                f"and {name} has none. Leave it out."
            )
    for key in variant.sweep.keys() & _FOR_NEW_TARGETS:
        raise UserError(
            f"A sweep over {key} would change nothing: {key} acts on new targets, and a sweep "
            "chooses on those of training. Define a variant for each value, and compare them "
            "with protocol.evaluate=dev."
        )
    variant.sweep = {key: values for key, values in variant.sweep.items() if key not in lacking}
    for key in lacking.keys() & REFUSED_IF_IDLE:
        variant.settings.pop(key, None)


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
        _settled(SETTINGS[recipe.task], variant.settings | candidate)
    needs = {
        "stance": variant.baseline == "zero-shot" or variant.hide_target,
        "bias": variant.baseline == "word-list" or variant.foreign_context,
    }
    wrong = any(needed and task != recipe.task for task, needed in needs.items())
    if wrong or (variant.unlabeled and ours and recipe.task == "bias"):
        raise UserError(f"The variant {name} doesn't apply to the task {recipe.task}.")
    return variant
