"""Nucleus sampling that draws the very token that transformers' ``generate`` would."""

import numpy as np
import torch
from torch import Tensor

from graphs.support.errors import UserError


def sample(logits: Tensor, temperature: float, top_p: float, stream: torch.Generator) -> int:
    """A token for ``logits``, ``[vocabulary]``.

    Each call takes as many numbers from ``stream``, one for each token of the vocabulary. So two
    models that are alike mostly draw the same token from the same stream.
    """
    scores = logits.float() / temperature
    if not scores.max().isfinite():
        raise UserError(
            "The model gave scores that aren't numbers. Try --precision fp32, or a lower "
            "learning_rate or max_drift if you changed them."
        )
    if top_p == 1:
        return _draw(scores, stream)
    # Only the values need sorting, and NumPy sorts those 30 times as fast as torch.
    rising = torch.from_numpy(np.sort(scores.numpy())) if scores.is_cpu else scores.sort().values
    least = rising[int((rising.softmax(dim=0).cumsum(dim=0)[:-1] <= 1 - top_p).sum())]
    state = stream.get_state()
    token = _draw(scores.masked_fill(scores < least, -torch.inf), stream)
    if scores[token] > least:
        return token
    # At the nucleus's edge, which of several tied tokens are in it depends on the full sort.
    from transformers import TopPLogitsWarper

    return _draw(TopPLogitsWarper(top_p)(None, scores[None])[0], stream.set_state(state))


def _draw(scores: Tensor, stream: torch.Generator) -> int:
    return int(torch.multinomial(scores.softmax(dim=0), 1, generator=stream))
