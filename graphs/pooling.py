"""From an encoder's word pieces to the parser's words, by overlap of character spans."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphs.corpus import positions_in
from graphs.support.errors import UserError


def align_pieces(word_spans: Any, piece_spans: Any) -> Tensor:
    """Every piece and word that share a character: ``[2, pairs]``, pieces in row 0, words in row 1.

    Args:
        word_spans: ``[words, 2]``, in order and not overlapping, as in ``graph["word"].span``.
        piece_spans: ``[pieces, 2]``, in any order and with repeats. An empty span, such as a
            special token's, matches nothing.
    """
    words, pieces = _as_spans(word_spans), _as_spans(piece_spans)
    if (words[1:, 0] < words[:-1, 1]).any():
        raise UserError("The word spans overlap or are out of order. Align one document at a time.")
    first = np.searchsorted(words[:, 1], pieces[:, 0], side="right")
    last = np.searchsorted(words[:, 0], pieces[:, 1], side="left")
    counts = np.where(pieces[:, 0] < pieces[:, 1], last - first, 0)
    piece = np.arange(len(pieces)).repeat(counts)
    return torch.from_numpy(np.stack([piece, first[piece] + positions_in(counts)]))


def pool_pieces(piece_states: Tensor, alignment: Tensor, num_words: int) -> Tensor:
    """The mean state of each word's pieces, or zeros for a word that has none.

    Shapes:
        piece_states: ``[pieces, ...]`` in, ``[num_words, ...]`` out.
    """
    piece, word = alignment.to(piece_states.device)
    # Half precision would overflow or lose digits in a long sum.
    states = piece_states.index_select(0, piece)
    states = states.to(torch.promote_types(states.dtype, torch.float32))
    sums = states.new_zeros(num_words, *states.shape[1:]).index_add_(0, word, states)
    counts = torch.bincount(word, minlength=num_words).clamp_(min=1)
    return (sums / counts.view(-1, *[1] * (sums.dim() - 1))).to(piece_states.dtype)


def _as_spans(spans: Any) -> np.ndarray:
    return np.asarray(spans.cpu() if isinstance(spans, Tensor) else spans, np.int64).reshape(-1, 2)
