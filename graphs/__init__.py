"""Text to graphs of word and sentence nodes, with pragmatics weights."""

from typing import TYPE_CHECKING

from graphs.schema import (
    CONTEXT,
    DEPENDENCY,
    PART_OF,
    RELATIONS,
    REV_PART_OF,
    Direction,
    relation_name,
)
from graphs.support.lazy import lazy_exports

if TYPE_CHECKING:
    from graphs.builder import DocumentGraphBuilder
    from graphs.document_graph import DocumentGraph
    from graphs.export import to_networkx
    from graphs.parsing.parse import Parse
    from graphs.parsing.parser import Parser
    from graphs.pooling import align_pieces, pool_pieces
    from graphs.support.errors import UserError
    from graphs.text_word import TextWordGraph

__all__ = [
    "CONTEXT",
    "DEPENDENCY",
    "PART_OF",
    "RELATIONS",
    "REV_PART_OF",
    "Direction",
    "DocumentGraph",
    "DocumentGraphBuilder",
    "Parse",
    "Parser",
    "TextWordGraph",
    "UserError",
    "align_pieces",
    "pool_pieces",
    "relation_name",
    "to_networkx",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "DocumentGraph": "graphs.document_graph",
        "DocumentGraphBuilder": "graphs.builder",
        "Parse": "graphs.parsing.parse",
        "Parser": "graphs.parsing.parser",
        "TextWordGraph": "graphs.text_word",
        "UserError": "graphs.support.errors",
        "align_pieces": "graphs.pooling",
        "pool_pieces": "graphs.pooling",
        "to_networkx": "graphs.export",
    },
)
