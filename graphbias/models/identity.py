"""Descriptions of estimators and users' code that change whenever a result could."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import fields
from functools import partial
from types import CodeType, FunctionType
from typing import Any
from uuid import uuid4

import torch
from torch_geometric.transforms import BaseTransform

from graphbias.models.featurizer import Featurizer
from graphbias.models.folders import find_model, read_description
from graphbias.nn.conv.any_conv import make_conv
from graphs.support.cache import fingerprint
from graphs.support.source import package_digest
from graphs.transforming import as_transforms

# Our packages that a fitted model and its predictions depend on.
_MODEL_SOURCE = (
    "graphs", "graphbias.data", "graphbias.encoders", "graphbias.evaluation", "graphbias.models",
    "graphbias.nn", "graphbias.training",
)  # fmt: skip


def source_digest(*more: str) -> str:
    """A digest of our model code and of the packages ``more``, for naming what they compute.

    Comments, docstrings, formatting and the place of the installation don't count.
    """
    return fingerprint([package_digest(package) for package in sorted({*_MODEL_SOURCE, *more})])


def describe(featurizer: Featurizer) -> dict[str, Any]:
    """The settings as plain values, with the encoder pinned."""
    settings = featurizer.settings
    values = {field.name: getattr(settings, field.name) for field in fields(settings)}
    if featurizer.encoder is not None:
        pinned = featurizer.encoder.pretrained
        values |= {"encoder": pinned.name, "revision": pinned.revision}
    if featurizer.table is not None:
        values |= {"vectors": featurizer.table.source, "revision": featurizer.table.revision}
    if callable(settings.layer):
        with torch.random.fork_rng(devices=[]):
            built = make_conv(settings.layer, settings.channels)
        parts = [settings.layer, repr(built), *(type(module) for module in built.modules())]
        values["layer"] = _signed(type(built).__name__, parts)
    if callable(settings.gnn):
        name = getattr(getattr(settings.gnn, "func", settings.gnn), "__name__", "gnn")
        values["gnn"] = _signed(name, settings.gnn)
    if settings.transforms:
        own = as_transforms(settings.transforms)
        values["transforms"] = [_signed(getattr(t, "__name__", type(t).__name__), t) for t in own]
    if settings.start is not None:
        saved = read_description(find_model(settings.start))
        values["start"] = _signed("model", [saved["weights_sha256"], saved["fitted"]])
    return values


def _signed(name: str, code: Any) -> str:
    return f"{name}@{fingerprint(plain(code))[:12]}"


def plain(value: Any) -> Any:
    """Any estimator or parameter as JSON. Code stands as a digest of the file that holds it."""
    if isinstance(value, partial):
        return plain([value.func, value.args, value.keywords])
    if inspect.isclass(value) or inspect.isfunction(value):
        closed = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        closed = [item for item in closed if item is not value]
        body = _body(value) if inspect.isfunction(value) else None
        return [value.__qualname__, _module_digest(value.__module__), plain(closed), body]
    if isinstance(value, CodeType):
        return [value.co_code.hex(), plain(value.co_consts), value.co_names]
    if hasattr(value, "get_params"):
        return plain([type(value), value.get_params(deep=False)])
    if isinstance(value, BaseTransform):
        return plain([type(value), vars(value)])  # A transform's repr hides its parameters.
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, set | frozenset):  # Their order differs from process to process.
        return sorted(map(repr, value))
    if hasattr(value, "to_dict"):  # A long table's repr leaves rows out.
        return plain(value.to_dict())
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _body(function: FunctionType) -> Any:
    """What tells two lambdas of one file apart: their code, defaults and the globals they name."""
    named = {
        name: plain(value) if inspect.isclass(value) else value
        for name in function.__code__.co_names
        if isinstance(value := function.__globals__.get(name), type | str | int | float)
    }
    return [plain([function.__code__, function.__defaults__, function.__kwdefaults__]), named]


def _module_digest(module: str) -> str:
    if module == "builtins":
        return ""
    try:
        return fingerprint(inspect.getsource(sys.modules[module]))
    except (OSError, TypeError, KeyError):
        return uuid4().hex  # Without the source, as in a notebook, nothing proves it unchanged.
