"""Which rows must stay on one side of a split."""

from collections.abc import Hashable, Iterable

import numpy as np

from graphs.support.near_copies import near_copies
from graphs.support.wording import folded, words


def normalise(text: str) -> str:
    """What duplicates share: a text without case, links, spacing, punctuation and ``RT @name:``.

    Emoji, emoticons, signs, question marks and vowel marks stay. So does a text that is all link.
    """
    return "".join(words(folded(text)) or text.casefold().split())


def split_groups(texts: Iterable[str], documents: Iterable[Hashable] | None = None) -> np.ndarray:
    """A group number for each row, in order of first appearance.

    Rows share a group when their texts are duplicates or `near_copies`, when they come from one
    document, or through a chain of such links.
    """
    texts = list(texts)
    distinct = list(dict.fromkeys(texts))
    duplicates = _numbered(map(normalise, distinct))
    pairs = np.array(list(near_copies(distinct)), dtype=np.int64).reshape(-1, 2)
    copies = _components(duplicates[pairs.T], len(distinct))[duplicates][_numbered(texts)]
    return _numbered(copies.tolist()) if documents is None else linked_groups(copies, documents)


def linked_groups(*keys: Iterable[Hashable]) -> np.ndarray:
    """A group number for each row, in order of first appearance.

    Each argument holds one value a row. Rows share a group when they have the same value in any
    argument, or through a chain of such links: ``linked_groups("aab", [1, 2, 2])`` is one group.
    """
    numbers = np.stack([_numbered(key) for key in keys])
    nodes = numbers + numbers.shape[1] * np.arange(len(keys))[:, None]
    ends = np.stack([np.tile(nodes[0], len(keys)), nodes.ravel()])
    return _numbered(_components(ends, nodes.size)[nodes[0]].tolist())


def _components(ends: np.ndarray, nodes: int) -> np.ndarray:
    """Each node's connected component. ``ends`` is ``[2, edges]``."""
    if not ends.size:
        return np.arange(nodes)
    from scipy.sparse import coo_array  # Slow to import, and `normalise` has no need of it.
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(nodes, nodes))
    return connected_components(links, directed=False)[1]


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int64)
