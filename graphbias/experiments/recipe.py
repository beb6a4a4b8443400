"""A recipe: the data, the protocol and the variants of one experiment. Reading it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from graphbias.experiments.catalogue import find_recipe, read_toml
from graphbias.models.settings import SETTINGS, Count, Positive, merged, parse_assignments
from graphs.support.errors import UserError, suggest

# On the command line, a,b stands for ["a", "b"].
Names = Annotated[list[str], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)]
Paths = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1)]
Rows = Count | Literal["all"]
Role = Literal["text", "target", "label", "doc_id", "type", "group", "cues"]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Data(Strict):
    benchmark: Names = []
    path: Paths = []
    columns: dict[Role, str] = {}
    targets: Names = []
    added: dict[str, Annotated[Positive, Field(lt=1)]] = {}
    added_rows: Rows = "all"
    train_rows: Rows = "all"
    test_rows: Rows = "all"
    test_where: dict[str, str] = {}


class Protocol(Strict):
    name: Literal["pairs", "matrix", "leave-one-out", "in-target", "k-shot", "folds", "holdout"] = (
        "holdout"
    )
    pairs: list[Annotated[list[str], Field(min_length=2, max_length=2)]] = []
    rows: Literal["all", "published"] = "all"
    evaluate: Literal["test", "dev"] = "test"
    by: str | None = None
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 1
    shots: Count = 8
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.2


class Recipe(Strict):
    """docs/recipes.md describes each key. ``model`` and ``define`` are checked with the variants."""

    name: str
    description: str = ""
    task: Literal["stance", "text", "bias"] = "stance"
    metric: str | None = None
    seeds: Seeds = [0, 1, 2, 3, 4]
    variants: Names = ["full", "probe"]
    show: Annotated[int, Field(ge=0)] = 0
    tensorboard: bool = False
    data: Data = Data()
    protocol: Protocol = Protocol()
    model: dict[str, Any] = {}
    define: dict[str, dict[str, Any]] = {}
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}


def load_recipe(name: str | Path, changes: Sequence[str] | Mapping[str, Any] = ()) -> Recipe:
    """A recipe with ``changes`` laid over it, as ``key=value`` words or as nested dicts.

    A bare model setting, such as ``epochs=3``, stands for ``model.epochs=3``.
    """
    path = find_recipe(name)
    written = {"name": path.stem} | read_toml(path)
    changes = dict(changes) if isinstance(changes, Mapping) else parse_assignments(changes)
    settings = {field.name for kind in SETTINGS.values() for field in fields(kind)}
    bare = {key: changes.pop(key) for key in sorted(settings & changes.keys())}
    data, new_data = written.get("data"), changes.get("data")
    if isinstance(data, dict):
        if isinstance(files := data.get("path"), str | list):  # They lie beside the recipe.
            files = [files] if isinstance(files, str) else files
            data["path"] = [str(path.parent / Path(str(file)).expanduser()) for file in files]
        if isinstance(new_data, dict) and new_data.keys() & {"path", "benchmark"}:
            # Other data takes the place of the recipe's, and of what names its parts.
            written["data"] = {key: data[key] for key in data if key.endswith("_rows")}
            written["description"] = ""
    try:
        recipe = Recipe.model_validate(merged(merged(written, changes), {"model": bare}))
    except ValidationError as error:
        raise UserError(_explain(error, settings)) from None
    if bool(recipe.data.benchmark) == bool(recipe.data.path):
        raise UserError("A recipe needs either data.benchmark or data.path, and not both.")
    recipe.seeds = list(dict.fromkeys(recipe.seeds))
    return recipe


def _explain(error: ValidationError, settings: set[str]) -> str:
    tables: dict[str, Any] = {"data": Data, "protocol": Protocol}
    problems: dict[str, str] = {}
    for item in error.errors():
        place = [str(part) for part in item["loc"]]
        key = ".".join(place[: 2 if place[0] in tables else 1])
        if item["type"] == "extra_forbidden":
            valid = [
                f"{name}.{key}" for name, table in tables.items() for key in table.model_fields
            ]
            valid += [*Recipe.model_fields, *settings]
            problems[key] = f"A recipe has no key {key}. {suggest(key, valid)}"
        else:
            hint = f", as in {key}=[...]" if item["type"] == "list_type" else ""
            problems.setdefault(key, f"{key} is {item['input']!r}. {item['msg']}{hint}.")
    return "\n".join(problems.values())
