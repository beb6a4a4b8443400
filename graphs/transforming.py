"""A builder's list of transforms: checking, applying and storing it, without importing torch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphs.parsing.token_columns import checked_columns
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

Transform = Callable[["HeteroData"], "HeteroData"]


def as_transforms(given: Any) -> list[Transform]:
    """One transform or several, as a list. A str names one of ours."""
    if given is None:
        return []
    single = isinstance(given, str) or not isinstance(given, Iterable)
    transforms = []
    for transform in [given] if single else given:
        if isinstance(transform, str):
            from graphs.transforms import named

            transform = named(transform)
        if not callable(transform) or isinstance(transform, type):
            raise UserError(
                f"The transform {transform!r} can't be called on a graph. "
                "Give an instance, such as AddTargetNode(), or a function from graph to graph."
            )
        transforms.append(transform)
    return transforms


def needed_columns(transforms: Iterable[Any]) -> set[str]:
    """The token columns that the transforms ask for, those inside a ``Compose`` too."""
    names: set[str] = set()
    for transform in transforms:
        names.update(checked_columns(getattr(transform, "needs", ())))
        names.update(needed_columns(getattr(transform, "transforms", ())))
    return names


def apply_transforms(graphs: list[HeteroData], transforms: Sequence[Transform]) -> list[HeteroData]:
    """It changes the graphs in place."""
    for transform in transforms:
        # PyG's ``__call__`` only copies the graph for ``forward``, which costs more than most do.
        apply: Any = transform
        if hasattr(apply, "forward") and apply.__call__.__qualname__ == "BaseTransform.__call__":
            apply = apply.forward
        for row, graph in enumerate(graphs):
            try:
                graphs[row] = apply(graph)
            except (AttributeError, AssertionError, KeyError, TypeError) as error:
                raise UserError(
                    f"The transform {transform!r} failed ({error!r}). It is given a HeteroData "
                    "with word and sentence nodes, which many of PyG's own can't take."
                ) from error
            if graphs[row] is None:
                raise UserError(f"The transform {transform!r} returned None. Return the graph.")
    return graphs


def described(transforms: Sequence[Transform]) -> list[dict[str, Any]]:
    """Each transform's name and, for ours, its parameters."""
    if not transforms:
        return []
    from graphs.transforms.names import describe

    return list(map(describe, transforms))


def restored(saved: list[dict[str, Any]], given: Any, folder: Path) -> list[Transform]:
    """The saved transforms. ``given`` holds the user's own among them, or else the whole list."""
    own = as_transforms(given)
    missing = [entry["name"] for entry in saved if entry["parameters"] is None]
    names = [entry["name"] for entry in described(own)]
    if names == [entry["name"] for entry in saved]:
        return own
    if names != missing:
        whole = ", ".join(entry["name"] for entry in saved) or "none"
        problem = f"was given {', '.join(names)}" if names else "holds no code"
        fix = (
            f"Load it with transforms=[{', '.join(missing)}], as they were given"
            if missing
            else "Give none"
        )
        raise UserError(
            f"The graph builder in {folder} {problem}, and its transforms were: {whole}. {fix}."
        )
    from graphs.transforms.names import rebuild

    rest = iter(own)
    return [next(rest) if entry["parameters"] is None else rebuild(entry) for entry in saved]
