"""PyG transforms of a document graph: added nodes and edges, and the ablations."""

from graphs.transforms.drop_edges import DropEdges
from graphs.transforms.edge_weights import SetEdgeWeights
from graphs.transforms.lexicon import AddLexiconNodes
from graphs.transforms.mentions import LinkMentions
from graphs.transforms.names import NAMES, named
from graphs.transforms.negation import AddNegationEdges
from graphs.transforms.shuffle_edges import ShuffleEdges
from graphs.transforms.target_node import AddTargetNode

__all__ = [
    "NAMES",
    "AddLexiconNodes",
    "AddNegationEdges",
    "AddTargetNode",
    "DropEdges",
    "LinkMentions",
    "SetEdgeWeights",
    "ShuffleEdges",
    "named",
]
