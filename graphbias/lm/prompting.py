"""Prompts as the tokens that each kind of language model expects, and batches of them."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

import torch
from torch import Tensor

from graphbias.encoders.pretrained import valid_text
from graphbias.nn.language_model import LanguageModel
from graphs.support.errors import UserError

Tokens = tuple[int, ...]
_TODAY = re.compile(r"""strftime_now\(\s*(['"])(.*?)\1\s*\)""")
# What Llama 3's template says when it has no clock.
_FIXED_DATE = datetime(2024, 7, 26)


def chat_turn(lm: LanguageModel, prompt: str) -> str:
    """The prompt in a chat model's own template, with thinking off and the same date every day."""
    template = lm.tokenizer.get_chat_template()
    turn = lm.tokenizer.apply_chat_template(
        [{"role": "user", "content": valid_text(prompt)}],
        chat_template=_TODAY.sub(lambda call: repr(_FIXED_DATE.strftime(call[2])), template),
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
    )
    # Some templates open a thought whatever they are told.
    return f"{turn}\n</think>\n\n" if turn.rstrip().endswith("<think>") else turn


def encode(lm: LanguageModel, text: str, *, whole: bool = False) -> list[int]:
    """A ``whole`` text gets the special tokens that the model expects. Its own stay text."""
    options = {"add_special_tokens": whole, "split_special_tokens": True, "verbose": False}
    ids = lm.tokenizer(valid_text(text), **options).input_ids
    # Some tokenizers close every text, and a causal model's is to go on.
    closing = (lm.tokenizer.eos_token_id, lm.tokenizer.sep_token_id)
    return ids[:-1] if whole and lm.kind == "causal" and ids[1:] and ids[-1] in closing else ids


def encode_prompt(lm: LanguageModel, prompt: str, reply: str = "", chat: bool = True) -> list[int]:
    """The prompt, as a turn if ``chat`` and the model has a template, and a reply's start."""
    if chat and lm.is_chat:
        turn = chat_turn(lm, prompt) + reply
        return lm.tokenizer(turn, add_special_tokens=False, verbose=False).input_ids
    return encode(lm, f"{prompt} {reply}" if reply else prompt, whole=True)


def prompt_tokens(lm: LanguageModel, prompts: Sequence[str], reply: str = "") -> list[Tokens]:
    """`encode_prompt` for each prompt, all of which must fit the context."""
    rows = [tuple(encode_prompt(lm, prompt, reply)) for prompt in prompts]
    check_fits(lm, rows)
    return rows


def with_blank(
    lm: LanguageModel, frames: Sequence[tuple[str, str]], word: str
) -> Iterator[tuple[Tokens, int, int]]:
    """The tokens of each frame with ``word`` in its blank, and where the word starts and ends."""
    found = lm.tokenizer(
        [before + word + after for before, after in frames],
        return_offsets_mapping=True,
        split_special_tokens=True,  # A text's own "<mask>" stays text.
    )
    check_fits(lm, found["input_ids"])
    for (before, _), tokens, spans in zip(
        frames, found["input_ids"], found["offset_mapping"], strict=True
    ):
        first, last = len(before), len(before) + len(word)
        inside = [at for at, (start, end) in enumerate(spans) if start < last and end > first]
        yield tuple(tokens), inside[0], inside[-1] + 1


def check_fits(lm: LanguageModel, rows: Sequence[Sequence[int]], more: int = 0) -> None:
    longest = max(rows, key=len)
    if len(longest) + more > lm.context:
        raise UserError(
            f"{lm.pretrained.name} reads {lm.context:,} tokens at once, and a prompt with its "
            f"answer takes {len(longest) + more:,}: {lm.tokenizer.decode(longest[:40])!r}...\n"
            "Shorten the text or the answer."
        )


def batches(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """The places of rows of like length, with up to ``tokens`` in a padded batch."""
    batch: list[int] = []
    for place in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[place] > tokens:
            yield batch
            batch = []
        batch.append(place)
    if batch:
        yield batch


def padded(
    lm: LanguageModel, rows: Sequence[Sequence[int]], side: str = "right"
) -> dict[str, Tensor]:
    def pad(tensors: list[Tensor], value: int) -> Tensor:
        return torch.nn.utils.rnn.pad_sequence(tensors, True, value, side).to(lm.model.device)

    tokens = [torch.tensor(row) for row in rows]
    return {
        "input_ids": pad(tokens, lm.tokenizer.pad_token_id or 0),
        "attention_mask": pad([torch.ones_like(row) for row in tokens], 0),
    }
