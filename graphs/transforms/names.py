"""Our transforms by name, for recipes, the command line and saved builders."""

from dataclasses import asdict
from typing import Any

from torch_geometric.transforms import BaseTransform

from graphs.support.errors import UserError, suggest
from graphs.transforms.drop_edges import DropEdges
from graphs.transforms.edge_weights import SetEdgeWeights
from graphs.transforms.lexicon import AddLexiconNodes
from graphs.transforms.mentions import LinkMentions
from graphs.transforms.negation import AddNegationEdges
from graphs.transforms.shuffle_edges import ShuffleEdges
from graphs.transforms.target_node import AddTargetNode

NAMES = {
    "target": AddTargetNode,
    "mentions": LinkMentions,
    "lexicon": AddLexiconNodes,
    "negation": AddNegationEdges,
}
_OURS = {kind.__name__: kind for kind in (*NAMES.values(), DropEdges, ShuffleEdges, SetEdgeWeights)}


def named(name: str) -> BaseTransform:
    """The transform that ``NAMES`` gives this name, with its defaults."""
    if name not in NAMES:
        raise UserError(f"There is no transform {name!r}. {suggest(str(name), NAMES)}")
    return NAMES[name]()


def describe(transform: Any) -> dict[str, Any]:
    """A transform as JSON. Only ours have parameters: any other is code, and is only named."""
    name = getattr(transform, "__name__", type(transform).__name__)
    ours = _OURS.get(name) is type(transform)
    return {"name": name, "parameters": asdict(transform) if ours else None}


def rebuild(description: dict[str, Any]) -> BaseTransform:
    """One of our transforms, from what ``describe`` gave."""
    return _OURS[description["name"]](**description["parameters"])
