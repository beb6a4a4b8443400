"""Sampling many short replies in batches."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from graphbias.lm.likelihood import TREE_READERS
from graphbias.lm.model import LanguageModel
from graphbias.lm.prompting import batches, check_fits, padded, prompt_tokens
from graphbias.lm.vocabulary_head import VocabularyHead
from graphs.support.progress import track

TOP_K = 50
_TOKENS_A_BATCH = 6144
# A model's own generation settings would make models answer under different rules.
_PLAIN = {
    "do_sample": False,
    "num_beams": 1,
    "num_return_sequences": 1,
    "min_length": 0,
    "repetition_penalty": 1.0,
    "no_repeat_ngram_size": 0,
}
# A cache that grows is copied whole for every token. Models that obey a mask can have a fixed one.
_FIXED_CACHE = {"cache_implementation": "static", "disable_compile": True}


@torch.no_grad()
def sample_replies(
    lm: LanguageModel, prompts: Sequence[str], samples: int, max_tokens: int, seed: int
) -> list[list[str]]:
    """``samples`` replies to each prompt, from the likeliest 50 tokens at temperature 1.

    Each reply has random numbers of its own, so it doesn't depend on its batch.
    """
    from transformers import LogitsProcessorList

    rows = [row for row in prompt_tokens(lm, prompts) for _ in range(samples)]
    causal = lm.kind == "causal"
    check_fits(lm, rows, max_tokens if causal else 0)
    ends = lm.model.generation_config.eos_token_id
    ends = {*(ends if isinstance(ends, list) else [ends]), lm.tokenizer.eos_token_id} - {None}
    texts = [""] * len(rows)
    with track("Sampling", len(rows)) as advance, VocabularyHead(lm).standing_in():
        for places in batches([len(row) + max_tokens for row in rows], _TOKENS_A_BATCH):
            inputs = padded(lm, [rows[place] for place in places], "left" if causal else "right")
            streams = [np.random.default_rng([seed, *divmod(at, samples)]) for at in places]
            written = lm.model.generate(
                **inputs,
                **_PLAIN,
                **(_FIXED_CACHE if lm.model.config.model_type in TREE_READERS else {}),
                max_new_tokens=max_tokens,
                eos_token_id=sorted(ends) or None,
                pad_token_id=min(ends, default=0),
                logits_processor=LogitsProcessorList([partial(_draw, streams)]),
            )
            start = inputs["input_ids"].shape[1] if causal else 1
            for place, tokens in zip(places, written[:, start:].tolist(), strict=True):
                end = next((at for at, token in enumerate(tokens) if token in ends), None)
                texts[place] = lm.tokenizer.decode(tokens[:end], skip_special_tokens=True).strip()
            advance(len(places))
    return [texts[start : start + samples] for start in range(0, len(texts), samples)]


def _draw(streams: list[np.random.Generator], input_ids: Tensor, scores: Tensor) -> Tensor:
    """Scores whose largest is a sample (the Gumbel-max trick), with no pass over all tokens."""
    best = scores.topk(min(TOP_K, scores.shape[1]))
    noise = np.stack([stream.gumbel(size=best.values.shape[1]) for stream in streams])
    drawn = (best.values + torch.from_numpy(noise).to(scores)).argmax(dim=1, keepdim=True)
    return scores.scatter_(1, best.indices.gather(1, drawn), torch.inf)
