"""A node for the target of a stance."""

import re
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch_geometric.data import HeteroData
from torch_geometric.transforms import BaseTransform

from graphs.support.errors import UserError
from graphs.transforms.stores import set_edges

# Not "target": PyG's explanations keep that name for an attribute.
MENTIONS = ("word", "mentions", "stance_target")
ABOUT = ("sentence", "about", "stance_target")

_PARTS = re.compile(r"[\s#@_/,.:;!?()\"'’-]+|(?<=[a-z])(?=[A-Z])")
_FUNCTION_WORDS = """
    a an and are as at be by for from in is it of on or s should that the to with
    das dem den der des ein eine für im ist und von zu
"""
_NO_MENTION = {"", *_FUNCTION_WORDS.split()}


@dataclass
class AddTargetNode(BaseTransform):
    """Adds one ``stance_target`` node, linked both ways to its mentions and to every sentence.

    A mention is a word that matches one of the target's content words, in any case and with or
    without a plural s. Handles and hashtags are split at capitals, as in ``#HillaryClinton``.

    Args:
        prefix: words also match when so many first letters do, as "feminist" and "feminism".
    """

    prefix: int = 6

    def __post_init__(self) -> None:
        if not isinstance(self.prefix, int) or self.prefix < 1:
            raise UserError(f"prefix is {self.prefix!r}. Give a whole number, 1 or more.")

    def forward(self, data: HeteroData) -> HeteroData:
        target, prefix, words = data.target_text, self.prefix, data["word"].text
        stems = _stems(target, prefix) | _stems("".join(target.lower().split()), prefix)
        mentions = [row for row, word in enumerate(words) if stems & _stems(word, prefix)]
        node_id = torch.zeros(1, dtype=torch.long)
        data["stance_target"].update(
            {"num_nodes": 1, "text": [target], "node_id": node_id, "num_ids": 1}
        )
        set_edges(data, MENTIONS, ((word, 0) for word in mentions), both_ways=True)
        sentences = range(data["sentence"].num_nodes)
        set_edges(data, ABOUT, ((sentence, 0) for sentence in sentences), both_ways=True)
        return data


@lru_cache(maxsize=2**16)
def _stems(text: str, prefix: int) -> frozenset[str]:
    parts = {part.casefold() for part in _PARTS.split(text)} - _NO_MENTION
    return frozenset((part.removesuffix("s") if len(part) > 3 else part)[:prefix] for part in parts)
