"""A causal language model as a story needs it: segments, and losses that have a gradient."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from graphbias.encoders.pretrained import Pretrained
from graphbias.generation.fast_layers import packing_for, speed_up
from graphbias.generation.settings import GenerationSettings, Precision
from graphbias.lm import prompting
from graphbias.lm.sampling import Nucleus, sample
from graphbias.nn.language_model import LanguageModel, kind_of
from graphs.support.errors import UserError, suggest


@dataclass(frozen=True)
class Draw:
    """Sampled tokens. ``cache``, if any, covers the history and all of them but the last."""

    tokens: list[int]
    ended: bool
    cache: Any
    stream: Tensor


class CausalModel:
    """The weights are frozen, and by default keep their stored type where the device has it."""

    def __init__(self, name: str, device: torch.device, precision: str = "stored") -> None:
        if precision not in get_args(Precision):
            raise UserError(
                f"There is no precision {precision}. {suggest(precision, get_args(Precision))}"
            )
        self.pretrained, self.device = check_causal(name), device
        self.lm = LanguageModel.open(name, device, "stored" if precision == "fast" else precision)
        self.model, self.tokenizer = self.lm.model.requires_grad_(False), self.lm.tokenizer
        self.context, self.ends = self.lm.context, self.lm.ends
        self.numerics = f"{device.type} {str(self.model.dtype).removeprefix('torch.')}"
        if precision == "fast" and (packing := packing_for(device)):
            speed_up(self.model, packing)
            self.numerics += f", linear layers in {packing}"
        self._takes = set(inspect.signature(self.model.forward).parameters)

    def encode(self, text: str, *, whole: bool = False) -> list[int]:
        return prompting.encode(self.lm, text, whole=whole)

    def encode_prompt(self, prompt: str, settings: GenerationSettings) -> list[int]:
        text = f"{settings.instruction}\n\n{prompt}" if settings.instruction else prompt
        return prompting.encode_prompt(self.lm, text, chat=settings.chat)

    def decode_after(self, before: Sequence[int], tokens: Sequence[int]) -> str:
        """What ``tokens`` add to the text. A character that spans tokens comes with its last."""
        before = list(before[-8:])
        options = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        old, new = (
            self.tokenizer.decode(ids, **options).rstrip("\ufffd")
            for ids in (before, [*before, *tokens])
        )
        return new[len(old) :]

    def window(self, prompt: list[int], story: list[int], reserve: int) -> list[int]:
        """The history, with room for ``reserve`` more tokens. A short prompt is never cut."""
        room = self.context - reserve
        if len(prompt) + len(story) <= room:
            return prompt + story
        kept = len(prompt) if len(prompt) <= room // 2 else min(1, room - 1)
        history = prompt + story
        return history[:kept] + history[len(history) - room + kept :]

    def draw(
        self, history: list[int], cache: Any, stream: torch.Generator, settings: GenerationSettings
    ) -> Draw:
        """A segment. ``cache``, which is used up, covers all of ``history`` but its last token."""
        nucleus, size = (
            Nucleus(settings.temperature, settings.top_p, stream),
            settings.segment_tokens,
        )
        [tokens], cache = sample(self.lm, [history], nucleus, size, self.ends, cache=cache)
        nucleus.skip_to(size)  # So that an early end never shifts the next segment's numbers.
        cache = cache if _is_attention_only(cache) else None
        return Draw(tokens, len(tokens) < size, cache, stream.get_state())

    def losses(
        self, history: list[int], places: Sequence[int], continuations: Sequence[list[int]]
    ) -> tuple[Tensor, Tensor]:
        """-log p of the history's tokens at ``places``, and of all tokens of the continuations.

        Each continuation follows the history directly, and they share one pass over it.
        """
        before = self._tensor([*(place - 1 for place in places), len(history) - 1])
        logits, cache = self._forward(self._tensor([history]), before)
        wanted = self._tensor([history[place] for place in places])
        own = functional.cross_entropy(logits[0, :-1].float(), wanted, reduction="none")
        if not continuations:
            return own, own[:0]
        rows = [self._tensor(tokens) for tokens in continuations]
        labels = pad_sequence(rows, batch_first=True, padding_value=-100)
        # Padding comes last, where no real token attends to it.
        inputs, width = labels.clamp(min=0), labels.size(1)
        if _is_attention_only(cache):
            cache.batch_repeat_interleave(len(rows))
            later = self._forward(inputs, width, cache)[0]
        else:
            inputs = torch.cat([self._tensor([history] * len(rows)), inputs], dim=1)
            later = self._forward(inputs, width)[0]
        logits = torch.cat([logits[:, -1:].expand(len(rows), 1, -1), later[:, :-1]], dim=1)
        real = labels >= 0
        return own, functional.cross_entropy(logits[real].float(), labels[real], reduction="none")

    def text_losses(self, text: str, after: str = "") -> Tensor:
        """-log p of each token of a text that has one before it, as far as the context reaches."""
        lead = self.encode(after, whole=True)[-(self.context // 2) :] if after else []
        tokens = (lead + self.encode(text, whole=not lead))[: self.context]
        places = range(max(len(lead), 1), len(tokens))
        return self.losses(tokens, places, [])[0] if places else torch.zeros(0)

    def _forward(self, ids: Tensor, keep: int | Tensor, cache: Any = None) -> tuple[Tensor, Any]:
        """The logits of the last ``keep`` places, or of those that it lists, and the new cache."""
        options = {"cache": cache, "use_cache": True, "logits_to_keep": keep}
        output = self.model(ids, **{key: options[key] for key in options.keys() & self._takes})
        logits = output.logits
        if "logits_to_keep" not in self._takes:
            logits = logits[:, -keep:] if isinstance(keep, int) else logits[:, keep]
        return logits, output.get("cache") if "cache" in self._takes else None

    def _tensor(self, values: Sequence[Any]) -> Tensor:
        return torch.tensor(values, dtype=torch.long, device=self.device)


def check_causal(name: str) -> Pretrained:
    """Refuse another kind of model before its weights are fetched."""
    pretrained = Pretrained.find(name)
    if (kind := kind_of(pretrained)) != "causal":
        described = "a masked" if kind == "masked" else "an encoder-decoder"
        raise UserError(
            f"{name} is {described} language model, and generation needs a causal one. "
            "Choose one such as openai-community/gpt2."
        )
    return pretrained


def _is_attention_only(cache: Any) -> bool:
    """Recurrent layers count no tokens, and change their state in place, which breaks gradients."""
    from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

    kinds = {type(layer) for layer in getattr(cache, "layers", ())}
    return bool(kinds) and kinds <= {DynamicLayer, DynamicSlidingWindowLayer}
