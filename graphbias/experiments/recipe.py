"""A recipe: the data, protocol and variants of one experiment. Reading it needs no torch."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from graphbias.data.layout import Layout
from graphbias.experiments.catalogue import find_recipe, read_toml
from graphbias.models.settings import SETTINGS, Count, Positive, merged, parse_assignments
from graphs.support.errors import UserError, suggest

# On the command line, a,b stands for ["a", "b"].
Names = Annotated[list[str], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)]
Paths = Annotated[list[str], BeforeValidator(lambda v: _paths(v))]
Seeds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1)]
Rows = Count | Literal["all"]
Role = Literal["text", "target", "label", "doc_id", "type", "group", "cues", "split"]
Sweep = dict[str, Annotated[list[Any], Field(min_length=1)]]
# The keys of [protocol] that only some protocols read.
_READ_BY = {
    "pairs": ["pairs"],
    "by": ["folds", "holdout", "unseen"],
    "unseen": ["unseen"],
    "folds": ["folds"],
    "repeats": ["folds"],
    "shots": ["k-shot"],
}
FRAME = "(DataFrame)"
"""What stands for the path of data that was given from Python."""
CODE = "code=FILE"
"""How errors name that parameter. A front end puts its own spelling in its place."""

_FILE_KEYS = ("path", "train", "dev", "test")
_OWN_FILE_KEYS = (
    "labels", "blank_labels", "target", "target_separator", "label_columns", "features",
    *(field.name for field in fields(Layout)),
)  # fmt: skip


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


K = TypeVar("K", bound=Strict)


class Data(Strict):
    benchmark: Names = []
    path: Paths = []
    train: Paths = []
    dev: Paths = []
    test: Paths = []
    columns: dict[Role, str] = {}
    targets: Names = []
    added: dict[str, Annotated[Positive, Field(lt=1)]] = {}
    added_rows: Rows = "all"
    train_rows: Rows = "all"
    test_rows: Rows = "all"
    test_where: dict[str, str] = {}
    features: Names | None = None
    # As the commands' options of these names, for ``path``.
    labels: dict[str, str | int] = {}
    blank_labels: Literal["refuse", "skip"] = "refuse"
    target: str | None = None
    target_separator: str | None = None
    label_columns: dict[str, str] = {}
    no_header: bool = False
    column_names: Names = []
    header_row: Count | None = None
    separator: str | None = None
    encoding: str | None = None
    quotes: Literal["double", "none"] | None = None
    sheet: str | int | None = None

    @property
    def files(self) -> list[Path]:
        """The user's own files, in the order that their rows are numbered."""
        return [Path(file).expanduser() for key in _FILE_KEYS for file in getattr(self, key)]


class Protocol(Strict):
    name: Literal[
        "pairs", "matrix", "leave-one-out", "in-target", "k-shot", "folds", "holdout", "unseen"
    ] = "holdout"
    pairs: list[Annotated[list[str], Field(min_length=2, max_length=2)]] = []
    rows: Literal["all", "published"] = "all"
    evaluate: Literal["test", "dev"] = "test"
    by: str | None = None
    unseen: dict[str, list[str]] = {}
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 1
    shots: Count = 8
    test_share: Annotated[float, Field(gt=0, lt=1)] = 0.2


class Recipe(Strict):
    """docs/recipes.md describes each key. The variants check ``model`` and ``define``."""

    name: str
    description: str = ""
    task: Literal["stance", "text", "bias"] = "stance"
    metric: str | None = None
    seeds: Seeds = [0, 1, 2, 3, 4]
    variants: Names = ["full", "probe"]
    show: Annotated[int, Field(ge=0)] = 0
    tensorboard: bool = False
    save: bool = False
    data: Data = Data()
    protocol: Protocol = Protocol()
    model: dict[str, Any] = {}
    define: dict[str, dict[str, Any]] = {}
    sweep: Sweep = {}


def load_recipe(
    name: str | Path, changes: Sequence[str] | Mapping[str, Any] = (), has_frame: bool = False
) -> Recipe:
    """A recipe with ``changes`` laid over it, as ``key=value`` words or as nested dicts.

    A bare model setting, such as ``epochs=3``, stands for ``model.epochs=3``. With ``has_frame``, a
    DataFrame replaces the data as a new ``data.path`` would.
    """
    path = find_recipe(name)
    written = {"name": path.stem} | read_toml(path)
    changes = as_changes(changes)
    if has_frame:
        if other := sorted({"benchmark", *_FILE_KEYS} & {*changes.get("data", ())}):
            raise UserError(f"data is a DataFrame, and data.{other[0]} is set too. Leave one out.")
        changes = merged(changes, {"data": {"path": FRAME}})
    if "code" in written | changes:
        raise UserError(f"A recipe can't ask for code to be run. Give the file with {CODE}.")
    settings = {field.name for kind in SETTINGS.values() for field in fields(kind)}
    bare = {key: changes.pop(key) for key in sorted(settings & changes.keys())}
    data = written.get("data")
    for key in _FILE_KEYS:
        if isinstance(data, dict) and isinstance(files := _paths(data.get(key)), list):
            # They lie beside the recipe.
            data[key] = [str(path.parent / Path(str(file)).expanduser()) for file in files]
    _drop_replaced(written, changes)
    values = merged(merged(written, {"model": bare} if bare else {}), changes)
    recipe = validated(Recipe, values, settings)
    if problems := list(_conflicts(recipe)):
        raise UserError("\n".join(problems))
    recipe.seeds = list(dict.fromkeys(recipe.seeds))
    return recipe


def as_changes(changes: Sequence[str] | Mapping[str, Any]) -> dict[str, Any]:
    """``key=value`` words, or nested dicts, as nested dicts."""
    changes = [changes] if isinstance(changes, str) else changes
    return dict(changes) if isinstance(changes, Mapping) else parse_assignments(changes)


def validated(kind: type[K], values: Mapping[str, Any], other_keys: Iterable[str] = ()) -> K:
    """A recipe of any kind, or one error that lists all that is wrong with it."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise UserError(_explain(error, kind, other_keys)) from None


def _paths(value: Any) -> Any:
    value = [value] if isinstance(value, str | Path) else value
    if not isinstance(value, list):
        return value
    return [str(item) if isinstance(item, Path) else item for item in value]


def _drop_replaced(written: dict[str, Any], changes: dict[str, Any]) -> None:
    """Other data, or another protocol, takes the place of the recipe's and of the keys about it."""

    def table(source: dict[str, Any], name: str) -> dict[str, Any]:
        return source[name] if isinstance(source.get(name), dict) else {}

    data, protocol = table(written, "data"), table(written, "protocol")
    new = table(changes, "data").keys() & {"path", "benchmark", "train"}
    if new and not (new == {"train"} and "train" in data):
        own_file = "benchmark" not in new
        kept = ["train_rows", "test_rows", *["columns", *_OWN_FILE_KEYS] * own_file]
        written["data"] = {key: data[key] for key in kept if key in data}
        written["description"] = ""
    old = protocol.get("name", Protocol().name)
    if table(changes, "protocol").get("name", old) != old:
        written["protocol"] = {key: protocol[key] for key in protocol if key not in _READ_BY}


def _conflicts(recipe: Recipe) -> Iterator[str]:
    data, protocol = recipe.data, recipe.protocol
    if sum(map(bool, [data.benchmark, data.path, data.train])) != 1:
        yield "A recipe needs either data.benchmark or data.path or data.train, and only one."
    if (data.dev or data.test) and not data.train:
        yield "data.dev and data.test go with data.train. Give the training file as data.train."
    sides = [{Path(file).resolve() for file in own} for own in (data.train, data.dev, data.test)]
    for one, other in combinations(sides, 2):
        for file in one & other:
            yield f"{file} is on two sides of the split. Give each side its own file."
    if data.added_rows != "all" and not data.added:
        yield "data.added_rows samples added data. Give data.added, or leave it out."
    if data.columns and not data.files:
        yield "data.columns names the columns of your own file. Give data.path, or leave it out."
    for key in _OWN_FILE_KEYS:
        if getattr(data, key) != getattr(Data(), key) and not data.files:
            yield f"data.{key} is about your own file. Give data.path, or leave it out."
    if both := sorted(data.added.keys() & data.benchmark):
        yield f"{both[0]} is in both data.benchmark and data.added. Leave one out."
    if protocol.name == "unseen" and not (protocol.by and protocol.unseen):
        yield "The protocol unseen needs protocol.by, and its values to test in protocol.unseen."
    for key, readers in _READ_BY.items():
        if key in protocol.model_fields_set and protocol.name not in readers:
            yield (
                f"protocol.{key} is for the protocol {' or '.join(readers)}, and this one is "
                f"{protocol.name}. Leave it out, or set protocol.name={readers[0]}."
            )


def _explain(error: ValidationError, kind: type[Strict], other_keys: Iterable[str]) -> str:
    tables = {
        name: field.annotation.model_fields
        for name, field in kind.model_fields.items()
        if isinstance(field.annotation, type) and issubclass(field.annotation, Strict)
    }
    problems: dict[str, str] = {}
    for item in error.errors():
        place = [str(part) for part in item["loc"]] or ["The recipe"]
        key = ".".join(place[: 2 if place[0] in tables else 1])
        if item["type"] == "extra_forbidden":
            key = ".".join(place)
            valid = [f"{name}.{key}" for name, table in tables.items() for key in table]
            valid += [*kind.model_fields, *other_keys]
            problems[key] = f"A recipe has no key {key}. {suggest(key, valid)}"
        elif item["type"] == "missing":
            problems[key] = f"The recipe needs {'.'.join(place)}."
        else:
            hint = f", as in {key}=[...]" if item["type"] == "list_type" else ""
            problems.setdefault(key, f"{key} is {item['input']!r}. {item['msg']}{hint}.")
    return "\n".join(problems.values())
