"""Building and calling PyG's convolutions, and users' own, by the names of their arguments."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
import torch_geometric.nn
from torch import Tensor, nn

from graphbias.nn.edge_types import DEPENDENCY_TYPES, dependency_types
from graphs.support.errors import UserError, suggest

LayerFactory = Callable[..., nn.Module] | str
"""A PyG convolution or its name, or ``layer(channels)``, which makes a module."""

_GIVEN = ("edge_weight", "edge_attr", "edge_type")


def make_conv(layer: LayerFactory, channels: int) -> nn.Module:
    """A convolution from ``channels`` to ``channels``."""
    if isinstance(layer, str):
        if layer not in (names := torch_geometric.nn.conv.__all__):
            raise UserError(f"PyG has no convolution named {layer}. {suggest(layer, names)}")
        layer = getattr(torch_geometric.nn.conv, layer)
    assert callable(layer)
    parameters = inspect.signature(layer).parameters
    by_name = parameters.keys() & {"in_channels", "out_channels", "nn"}
    offered = dict.fromkeys(("in_channels", "out_channels"), channels)
    offered |= {"num_relations": DEPENDENCY_TYPES, "edge_dim": 1, "K": 2, "num_layers": 1}
    given: dict[str, Any] = {
        name: offered[name]
        for name, parameter in parameters.items()
        if name in offered and parameter.default in (parameter.empty, None)
    }
    if "nn" in parameters:
        given["nn"] = torch_geometric.nn.MLP([channels] * 3, norm=None)
    try:
        return layer(**given) if by_name else layer(channels)
    except TypeError as error:
        raise UserError(
            f"The layer {getattr(layer, '__name__', layer)} needs more than its width ({error}). "
            "Give a function, as in layer=lambda channels: MyConv(channels, channels, ...)."
        ) from error


def call_conv(conv: nn.Module, x: Tensor, edges: Any, weight: Tensor) -> Tensor:
    """``conv(x, edge_index)``, with whichever of the weights and the relations it takes."""
    kind: Any = type(conv)
    names, given = _edge_arguments(kind), {}
    if "edge_weight" in (names or ()):
        given["edge_weight"] = weight
    elif "edge_attr" in (names or ()) and _takes_one_feature(conv):
        given["edge_attr"] = weight[:, None] if _is_pygs(kind) else weight
    if "edge_type" in (names or ()):
        given["edge_type"] = dependency_types(edges)
    try:
        out = conv(x, edges.edge_index, *[weight] * (names is None), **given)
    except torch.OutOfMemoryError:
        raise
    except (TypeError, RuntimeError) as error:
        raise UserError(
            f"The layer {kind.__name__} can't be called on x, edge_index and the edges' weights "
            f"({error}). Wrap it in a module whose forward takes those three."
        ) from error
    if out.shape != x.shape:
        raise UserError(
            f"The layer {type(conv).__name__} turns {x.size(1)} channels into {out.size(-1)}. "
            "Keep the width, with concat=False if it has several heads."
        )
    return out


def _takes_one_feature(conv: nn.Module) -> bool:
    """PyG's layers have an ``edge_dim``, or ``dim``, that is None or 0 without edge features."""
    return bool(getattr(conv, "edge_dim", getattr(conv, "dim", True)))


@cache
def _edge_arguments(kind: type[nn.Module]) -> list[str] | None:
    """What ``forward`` takes after the edges. None if the weights go third, under another name."""
    names = list(inspect.signature(kind.forward).parameters)[1:]
    unnamed = "args" in names or (len(names) > 2 and names[2] not in (*_GIVEN, "size"))
    return None if unnamed and not _is_pygs(kind) else names


def _is_pygs(kind: type[nn.Module]) -> bool:
    return kind.forward.__module__.startswith("torch_geometric.nn.conv")
