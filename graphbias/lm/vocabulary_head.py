"""A language model's last layer, in fp32 and at chosen positions alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from graphbias.nn.language_model import LanguageModel


class VocabularyHead:
    """Stands in for the model's own head while `standing_in` lasts.

    GPT-2's logits lie near -100, where bf16 has steps of 0.5: far too coarse for probabilities.
    """

    def __init__(self, lm: LanguageModel) -> None:
        self.model = lm.model
        # A few models name no head, or wrap it. They keep their own.
        head = lm.model.get_output_embeddings()
        self._head = head if type(head) is nn.Linear else None
        if self._head is not None:
            self._weight = head.weight.detach().float()
            self._bias = None if head.bias is None else head.bias.detach().float()

    @contextmanager
    def standing_in(self, spots: Any = ...) -> Iterator[list[Tensor]]:
        """``spots`` indexes the head's input. The list holds what it last picked."""
        states: list[Tensor] = []

        def take(_: Any, arguments: tuple[Tensor, ...]) -> Tensor:
            states[:] = [arguments[0][spots]]
            return arguments[0][:0]

        def give(*_: Any) -> Tensor:
            return nn.functional.linear(states[0].to(self._weight), self._weight, self._bias)

        head = self._head or nn.Identity()
        with head.register_forward_pre_hook(take), head.register_forward_hook(give):
            yield states

    def log_p(self, inputs: dict[str, Any], spots: list[tuple[int, int]]) -> Tensor:
        """``[spots, vocabulary]``, where a spot is a row and a position."""
        index = tuple(torch.tensor(spots).T[:, None])
        with self.standing_in(index) as states:
            logits = self.model(**inputs).logits
        return (logits if states else logits[index])[0].float().log_softmax(dim=-1).cpu()
