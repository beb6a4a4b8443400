"""The one sampler, and its two rules for drawing a token: top-k and nucleus."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphbias.encoders.precision import explaining_full_memory
from graphbias.lm.likelihood import TREE_READERS
from graphbias.lm.prompting import batches, check_fits, padded, prompt_tokens
from graphbias.lm.vocabulary_head import VocabularyHead
from graphbias.nn.language_model import LanguageModel
from graphs.support.errors import UserError
from graphs.support.progress import track

TOP_K = 50
_TOKENS_A_BATCH = 6144
# A model's own generation settings would make models write under different rules.
_PLAIN = dict.fromkeys(
    "temperature top_p top_k min_length min_new_tokens repetition_penalty no_repeat_ngram_size "  # noqa: SIM905
    "bad_words_ids suppress_tokens cache_implementation".split()
) | {"do_sample": False, "num_beams": 1, "num_return_sequences": 1, "use_cache": True}
# A cache that grows is copied whole for every token. Models that obey a mask can have a fixed one.
_FIXED_CACHE = {"cache_implementation": "static", "disable_compile": True}


@explaining_full_memory()
def sample(
    lm: LanguageModel,
    rows: Sequence[Sequence[int]],
    draw: Callable[[Tensor], Tensor],
    max_tokens: int,
    ends: set[int],
    **options: Any,
) -> tuple[list[list[int]], Any]:
    """The tokens written after each row, up to one of ``ends``, and the model's key-value cache.

    ``draw`` maps logits ``[rows, vocabulary]`` to tokens ``[rows, 1]``. ``options`` go to
    transformers' ``generate``.
    """
    causal = lm.kind == "causal"
    inputs = padded(lm, rows, "left" if causal else "right")
    written = lm.model.generate(
        **inputs | _PLAIN | options,
        max_new_tokens=max_tokens,
        eos_token_id=sorted(ends) or None,
        pad_token_id=min(ends, default=0),
        # Greedy search then takes the token that was drawn.
        logits_processor=[lambda _, logits: logits.scatter_(1, draw(logits), torch.inf)],
        return_dict_in_generate=True,
    )
    new = written.sequences[:, inputs["input_ids"].shape[1] if causal else 1 :].tolist()
    stops = [next((at for at, token in enumerate(row) if token in ends), None) for row in new]
    return [row[:stop] for row, stop in zip(new, stops, strict=True)], written.cache


def sample_replies(
    lm: LanguageModel, prompts: Sequence[str], samples: int, max_tokens: int, seed: int
) -> list[list[str]]:
    """``samples`` replies to each prompt, from the likeliest 50 tokens at temperature 1.

    Each reply has random numbers of its own, so it doesn't depend on its batch.
    """
    rows = [row for row in prompt_tokens(lm, prompts) for _ in range(samples)]
    check_fits(lm, rows, max_tokens if lm.kind == "causal" else 0)
    ends = (lm.ends | {lm.tokenizer.eos_token_id}) - {None}
    options = _FIXED_CACHE if lm.model.config.model_type in TREE_READERS else {}
    texts = [""] * len(rows)
    with track("Sampling", len(rows)) as advance, VocabularyHead(lm).standing_in():
        for places in batches([len(row) + max_tokens for row in rows], _TOKENS_A_BATCH):
            streams = [np.random.default_rng([seed, *divmod(at, samples)]) for at in places]
            chosen, draw = [rows[place] for place in places], partial(top_k, streams)
            written, _ = sample(lm, chosen, draw, max_tokens, ends, **options)
            for place, tokens in zip(places, written, strict=True):
                texts[place] = lm.tokenizer.decode(tokens, skip_special_tokens=True).strip()
            advance(len(places))
    return [texts[start : start + samples] for start in range(0, len(texts), samples)]


def top_k(streams: list[np.random.Generator], logits: Tensor) -> Tensor:
    """A token for each row from its own stream, by the Gumbel-max trick."""
    best = logits.topk(min(TOP_K, logits.shape[1]))
    noise = np.stack([stream.gumbel(size=best.values.shape[1]) for stream in streams])
    noisy = best.values + torch.from_numpy(noise).float().to(logits.device)
    return best.indices.gather(1, noisy.argmax(dim=1, keepdim=True))


@dataclass
class Nucleus:
    """Draws, for one row, the very token that transformers' own top-p sampling would.

    Each draw takes as many numbers from ``stream``, one for each token of the vocabulary. So two
    models that are alike mostly draw the same token from the same stream.
    """

    temperature: float
    top_p: float
    stream: torch.Generator
    draws: int = 0

    def __call__(self, logits: Tensor) -> Tensor:
        self.draws += 1
        self._scores = scores = logits[0].float() / self.temperature
        if not scores.max().isfinite():
            raise UserError(
                "The model gave scores that aren't numbers. Try the precision fp32, or a lower "
                "learning_rate or max_drift if you changed them."
            )
        if self.top_p == 1:
            return self._draw(scores)
        # Only the values need sorting, and NumPy sorts those 30 times as fast as torch.
        rising = torch.from_numpy(np.sort(scores.numpy())) if scores.is_cpu else scores.sort()[0]
        least = rising[int((rising.softmax(dim=0).cumsum(dim=0)[:-1] <= 1 - self.top_p).sum())]
        state = self.stream.get_state()
        token = self._draw(scores.masked_fill(scores < least, -torch.inf))
        if scores[token] > least:
            return token
        # At the nucleus's edge, which of several tied tokens are in it depends on the full sort.
        from transformers import TopPLogitsWarper

        self.stream.set_state(state)
        return self._draw(TopPLogitsWarper(self.top_p)(None, scores[None])[0])

    def skip_to(self, draws: int) -> None:
        """Leave the stream as it would be after so many draws."""
        for _ in range(draws - self.draws):
            self._draw(self._scores)

    def _draw(self, scores: Tensor) -> Tensor:
        return torch.multinomial(scores.softmax(dim=0), 1, generator=self.stream)[None]
