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
    if documents is None or not len(by_text):
        return by_text
    from scipy.sparse import coo_array  # Slow to import, and `normalise` has no need of it.
    from scipy.sparse.csgraph import connected_components

    by_document = _numbered(documents) + by_text.max() + 1
    size = by_document.max() + 1
    links = coo_array((np.ones(len(by_text)), (by_text, by_document)), shape=(size, size))
    return _numbered(connected_components(links, directed=False)[1][by_text])


def _numbered(values: Iterable[Hashable]) -> np.ndarray:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.int64)
