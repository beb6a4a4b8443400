"""Every setting of the estimators, with its default. Reading them imports no torch."""

import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from annotated_types import Ge, Gt, Le, Lt
from pydantic import TypeAdapter, ValidationError

from graphbias.models.effects import unread
from graphbias.models.folders import find_model, read_description
from graphbias.models.languages import ANY, defaults_for, implied_language
from graphs.support.errors import UserError, suggest

Count = Annotated[int, Ge(1)]
Natural = Annotated[int, Ge(0)]
Share = Annotated[float, Ge(0), Lt(1)]
Positive = Annotated[float, Gt(0), Lt(1e9)]
Weight = Annotated[float, Ge(0), Lt(1e9)]
Balance = bool | Annotated[float, Ge(0), Le(1)]
ProbeShare = Annotated[float, Gt(0), Le(1)] | Literal["auto"]
Label = str | int | float | bool

REFUSED_IF_IDLE = (
    "gnn", "transforms", "layer", "edges", "weights", "aggregator_layers", "context", "window",
)  # fmt: skip
"""What `Settings.idle` looks at. A recipe keeps these from a variant that doesn't read them."""

VECTORS = "vectors"
"""The name of the papers' encoder: static word vectors under a BiLSTM, or under attention."""


@dataclass(kw_only=True, repr=False, eq=False)
class Settings:
    """What all the estimators share. docs/settings.md describes each one."""

    language: str = "auto"
    encoder: str = "auto"
    revision: str | None = None
    vectors: str | None = None
    sequence: Literal["lstm", "attention"] = "lstm"
    depth: Count | Literal["all"] = 10
    tune_layers: Natural | Literal["all"] = 0
    max_length: Annotated[int, Ge(32)] = 512
    precision: Literal["auto", "fp32", "bf16", "int8"] = "auto"
    device: str = "auto"

    probe: Literal["mean", "first+mean", "none"] = "mean"
    probe_c: Positive | Literal["auto"] = "auto"
    probe_share: ProbeShare = 1.0

    graph: Literal["default", "paper", "none"] = "default"
    gnn: Literal["interactive", "tpdg", "rgcn", "gat", "hgt"] | Callable[..., Any] = "interactive"
    transforms: list[str | Callable[..., Any]] | None = None
    parser: str = "auto"
    min_texts: Count = 5
    edges: Literal["dependency", "none", "shuffled"] = "dependency"
    weights: Literal["pragmatics", "uniform", "in-target", "cross-target"] = "pragmatics"
    unseen_share: Share = 0.3
    layer: str | Callable[..., Any] | None = None
    channels: Annotated[int, Ge(2)] = 64
    blocks: Natural = 2
    aggregator_layers: Natural = 1
    heads: Count = 4
    context: Literal["document", "window", "none"] = "document"
    window: Count = 2
    max_context: Count = 128
    dropout: Share = 0.3

    start: str | None = None
    epochs: Count = 8
    patience: Count = 2
    batch_size: Count = 32
    learning_rate: Positive = 1e-3
    encoder_learning_rate: Positive = 5e-5
    weight_decay: Weight = 0.01
    balance: Balance = True
    dev_share: Share = 0.15
    seed: Annotated[int, Ge(0), Lt(2**32)] = 0

    def anchor_share(self) -> float:
        return 0.0

    def settle(self) -> None:
        """Give each setting one spelling, and settle the language and what was left to it."""
        if self.graph == "paper" and self.gnn == Settings.gnn:
            self.graph, self.gnn = "default", "tpdg"
        if getattr(self.layer, "__module__", "").startswith("torch_geometric.nn.conv."):
            self.layer = getattr(self.layer, "__name__", self.layer)  # A name can be saved.
        if self.language == "auto":
            self.language = implied_language(self.encoder, self.parser, self.graph != "none")
        defaults = defaults_for(self.language)
        if self.encoder == "auto":
            self.encoder = defaults.text_encoder
        if self.parser == "auto":
            self.parser = defaults.parser or "auto"

    def idle(self) -> Iterable[str]:
        """What was set, and would change nothing."""
        for name, needs in unread(self, {}).items() if self.start is None else ():
            if name in REFUSED_IF_IDLE and getattr(self, name) != getattr(Settings, name):
                yield f"{name} would change nothing: it needs {needs}, and this model has none."

    def conflicts(self) -> Iterable[str]:
        """What is wrong with the settings taken together."""
        if self.language != ANY and not re.fullmatch("[a-z]{2}", self.language):
            yield f"language is {self.language!r}. Give a two-letter code, such as de, or any."
        elif self.parser == "auto" and self.graph != "none":
            yield (
                f"language={self.language} has no parser of its own. Install a spaCy pipeline for "
                "it and name it with parser=NAME, or set graph=none."
            )
        if self.graph == "paper":
            yield "graph=paper stands for gnn=tpdg, and gnn is another. Leave one out."
        if hasattr(self.gnn, "state_dict") and not isinstance(self.gnn, type):
            yield "gnn is a built module. Give its class, to be called as gnn(channels, metadata)."
        if self.encoder != VECTORS and (self.vectors or self.sequence != "lstm"):
            yield "vectors and sequence are for static word vectors: they need encoder=vectors."
        if self.sequence == "attention" and self.channels % 2:
            yield f"channels ({self.channels}) must be even for sequence=attention."
        if self.channels % self.heads:
            yield f"channels ({self.channels}) must be a multiple of heads ({self.heads})."
        if self.graph == "none" and self.probe == "none":
            yield "graph and probe are both none, which leaves nothing to classify with."
        if self.graph == "none" and self.tune_layers != 0:
            yield "tune_layers needs a graph to train with, and graph is none."
        if self.encoder == VECTORS and (self.probe != "none" or self.tune_layers != 0):
            yield "encoder=vectors is trained from scratch: it needs probe=none and tune_layers=0."


@dataclass(kw_only=True, repr=False, eq=False)
class TextSettings(Settings):
    probe_share: ProbeShare = "auto"
    balance: Balance = 0.5


@dataclass(kw_only=True, repr=False, eq=False)
class StanceSettings(Settings):
    depth: Count | Literal["all"] = "all"
    probe: Literal["mean", "first+mean", "none"] = "first+mean"
    probe_c: Positive | Literal["auto"] = 0.001
    hypothesis: str = "auto"
    anchors: list[str] | None = None
    anchor: Annotated[float, Ge(0), Le(1)] | Literal["auto"] = "auto"
    transfer: Annotated[float, Ge(0), Le(1)] | Literal["auto"] = "auto"
    spread: Weight = 0.25
    validation: Literal["target", "rows"] = "target"
    phrases: dict[str, str] | None = None
    favor: Label | None = None
    against: Label | None = None

    def settle(self) -> None:
        chosen = self.encoder != "auto"
        super().settle()
        defaults = defaults_for(self.language)
        if not chosen:
            self.encoder = defaults.stance_encoder
        if self.hypothesis == "auto":
            self.hypothesis = defaults.hypothesis
        self.anchors = self.anchors or list(defaults.anchors)

    def anchor_share(self) -> float:
        usable = self.tune_layers == 0 and self.probe != "none"
        return 0.5 * usable if self.anchor == "auto" else self.anchor

    def conflicts(self) -> Iterable[str]:
        yield from super().conflicts()
        if "{target}" not in self.hypothesis:
            yield f"hypothesis is {self.hypothesis!r}. Put {{target}} where the target belongs."
        if self.anchor not in ("auto", 0) and (self.tune_layers != 0 or self.probe == "none"):
            yield "anchor corrects a probe on a frozen encoder: it needs one, and tune_layers=0."
        if (self.favor is None) != (self.against is None):
            yield "favor and against go together: name both labels, or neither."


@dataclass(kw_only=True, repr=False, eq=False)
class BiasSettings(Settings):
    balance: Balance = False
    biased: Label | None = None
    alpha: Weight = 0.3
    beta: Weight = 0.1
    gamma: Weight = 1.0
    threshold: Annotated[float, Gt(0), Lt(1)] | Literal["auto"] = "auto"

    def conflicts(self) -> Iterable[str]:
        yield from super().conflicts()
        if self.gnn == "tpdg":
            yield "gnn=tpdg, or graph=paper, has no sentence nodes to label. Choose another gnn."


SETTINGS: dict[str, type[Settings]] = {
    "stance": StanceSettings,
    "text": TextSettings,
    "bias": BiasSettings,
}
# With ``start``, these are the new training's own. So are the second kind, where they are given.
_OF_TRAINING = (
    "start", "device", "precision", "transforms", "epochs", "patience", "batch_size",
    "learning_rate", "encoder_learning_rate", "weight_decay", "balance", "dev_share", "seed",
    "validation", "spread", "alpha", "beta", "gamma",
)  # fmt: skip
_OF_WORDING = ("language", "hypothesis", "phrases", "transfer", "threshold", "encoder")
S = TypeVar("S", bound=Settings)


def check_settings(kind: type[S], values: Mapping[str, Any], allow_idle: bool = False) -> S:
    """The settings with the language's defaults filled in, or one error for all that is wrong.

    Unless ``allow_idle``, as for a model that is fitted already, one that changes nothing is wrong.
    """
    types: dict[str, Any] = {field.name: field.type for field in fields(kind)}
    checked, problems = {}, []
    for name, value in values.items():
        if name not in types:
            problems.append(f"There is no setting named {name}. {suggest(name, types)}")
            continue
        try:
            plain = value.item() if hasattr(value, "item") else value  # Searches give NumPy's.
            plain = os.fspath(plain) if isinstance(plain, os.PathLike) else plain
            plain = _listed(plain) if name == "transforms" else plain
            checked[name] = _adapter(types[name]).validate_python(plain, strict=True)
        except ValidationError as error:
            wanted = ", or ".join(e["msg"].removeprefix("Input should ") for e in error.errors())
            problems.append(f"{name} is {value!r}. It should {wanted}.")
    if checked.get("start") is not None:
        problems += _inherit(kind, checked)
    settings = kind(**checked)
    settings.settle()
    if problems := problems or [*settings.conflicts(), *([] if allow_idle else settings.idle())]:
        raise UserError("\n".join(problems))
    return settings


def _listed(transforms: Any) -> Any:
    """One transform, a tuple of them or ``target,lexicon``, as a list."""
    if isinstance(transforms, str):
        return [name.strip() for name in transforms.split(",")]
    return (
        list(transforms) or None
        if isinstance(transforms, list | tuple)
        else transforms and [transforms]
    )


def _inherit(kind: type[Settings], values: dict[str, Any]) -> list[str]:
    """Take the encoder, the graph and the network from the model ``start``. Gives the conflicts."""
    saved = read_description(find_model(values["start"]))
    if SETTINGS[saved["kind"]] is not kind:
        return [f"start is a {saved['kind']} model. Start from one of the kind that you train."]
    problems = []
    for name, fixed in saved["settings"].items():
        given = values.get(name, getattr(kind, name))
        is_default = given == getattr(kind, name)
        if name in _OF_TRAINING or (name in ("gnn", "layer") and "@" in str(fixed)):
            continue
        if name == "min_texts":  # It only ever rises, as it keeps a model fit for sharing.
            values[name] = max(given, fixed)
        elif is_default or (name not in _OF_WORDING and given == fixed):
            values[name] = fixed
        elif name not in _OF_WORDING:
            problems.append(
                f"{name} is {given!r}, and the start model has {fixed!r}. Leave it out."
            )
    return problems


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """``key=value`` words as nested dicts. A value is read as TOML, or else taken as it stands."""
    values: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"{assignment!r} is not a setting. Write it as key=value.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = {"true": True, "false": False}.get(text.lower(), text)
        # Targets may hold dots, so nothing after "phrases." is split.
        before, phrases, target = key.strip().partition("phrases.")
        for part in reversed([*(before + phrases).rstrip(".").split("."), *filter(None, [target])]):
            value = {part: value}
        values = merged(values, value)
    return values


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """``base`` with ``changes`` laid over it, table by table."""
    result = dict(base)
    for key, value in changes.items():
        tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if tables else value
    return result


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)
