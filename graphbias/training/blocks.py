"""Documents as packed blocks of tokens, with no padding, for continued pretraining."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphs.support.repeats import split_groups

# Up to 1,200 characters, ending with a sentence if it can, and else with a word.
_PASSAGE = re.compile(r".{1,1200}$|.{400,1200}[.!?。](?= )|.{1,1200}(?= )|.{1,1200}")
_PASSAGES_AT_ONCE = 256


def pack(
    documents: Sequence[str],
    tokenizer: Any,
    *,
    masked: bool,
    length: int,
    held_out: int,
    most: int | None,
    seed: int,
) -> tuple[Tensor, Tensor]:
    """Up to ``most`` blocks to train on, and ``held_out`` blocks, each ``[blocks, length]``.

    Passages are shuffled, so the first blocks are a fair sample of the corpus. No repeat of a
    held-out passage is trained on. Only as much text is tokenised as is needed.
    """
    passages = [
        passage.strip()
        for document in documents
        for passage in _PASSAGE.findall(" ".join(document.split()))
    ]
    order = np.random.default_rng(seed).permutation(len(passages))
    passages = [passages[place] for place in order]
    end = tokenizer.sep_token_id if tokenizer.sep_token_id is not None else tokenizer.eos_token_id
    between = [] if end is None else [end]
    opening, closing = _frame(tokenizer) if masked else ([], [])
    inner = length - len(opening) - len(closing)
    train: list[int] = []
    held: list[int] = []
    withheld = set()
    for group, ids in zip(split_groups(passages), _encoded(passages, tokenizer), strict=True):
        if len(held) < held_out * inner:
            held += ids + between
            withheld.add(group)
        elif most is not None and len(train) >= most * inner:
            break
        elif group not in withheld:
            train += ids + between

    def blocks(ids: list[int]) -> Tensor:
        body = torch.tensor(ids[: len(ids) // inner * inner], dtype=torch.long).view(-1, inner)
        before, after = (body.new_tensor(side).expand(len(body), -1) for side in (opening, closing))
        return torch.cat([before, body, after], dim=1)

    return blocks(train)[:most], blocks(held)[:held_out]


def _frame(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The special tokens that stand before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


def _encoded(passages: list[str], tokenizer: Any) -> Iterator[list[int]]:
    for start in range(0, len(passages), _PASSAGES_AT_ONCE):
        some = passages[start : start + _PASSAGES_AT_ONCE]
        yield from tokenizer(
            some, add_special_tokens=False, split_special_tokens=True, verbose=False
        )["input_ids"]
