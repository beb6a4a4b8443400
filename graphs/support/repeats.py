"""Which rows must stay on one side of a split."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

import numpy as np

_NOISE = re.compile(r"https?://\S+|[\W_]+")


def normalise(text: str) -> str:
    """A text without letter case, links, spacing and punctuation, unless that leaves nothing."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _NOISE.sub("", text) or "".join(text.split())


def split_groups(texts: Iterable[str], documents: Iterable[Hashable] | None = None) -> np.ndarray:
    """A group number for each row, in order of first appearance.

    Rows share a group when their texts are the same after normalising, when they come from one
    document, or through a chain of such links.
    """
    by_text = _numbered(normalise(text) for text in texts)
    return by_text if documents is None else linked_groups(by_text, documents)


def linked_groups(*keys: Iterable[Hashable]) -> np.ndarray:
    """A group number for each row, in order of first appearance.

    Each argument holds one value a row. Rows share a group when they have the same value in any
    argument, or through a chain of such links: ``linked_groups("aab", [1, 2, 2])`` is one group.
    """
    from scipy.sparse import coo_array  # Slow to import, and `normalise` has no need of it.
    from scipy.sparse.csgraph import connected_components

    numbers = np.stack([_numbered(key) for key in keys])
    rows = numbers.shape[1]
    if not rows:
        return numbers[0]
    nodes = numbers + rows * np.arange(len(keys))[:, None]
    ends = np.tile(nodes[0], len(keys)), nodes.ravel()
    links = coo_array((np.ones(nodes.size), ends), shape=(nodes.size, nodes.size))
    return _numbered(connected_components(links, directed=False)[1][nodes[0]].tolist())


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int64)
