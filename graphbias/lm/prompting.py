"""Prompts as the tokens that each kind of language model expects, and batches of them."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from graphbias.lm.model import LanguageModel
from graphs.support.errors import UserError

Tokens = tuple[int, ...]


def prompt_tokens(lm: LanguageModel, prompts: Sequence[str], reply: str = "") -> list[Tokens]:
    """Each prompt, in a chat model's own template, and then the start of a ``reply``."""
    if lm.is_chat:
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        turns = lm.tokenizer.apply_chat_template(
            chats, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        found = lm.tokenizer([turn + reply for turn in turns], add_special_tokens=False)
    else:
        texts = [f"{prompt} {reply}" if reply else prompt for prompt in prompts]
        found = lm.tokenizer(texts, split_special_tokens=True)
    rows = [tuple(row) for row in found["input_ids"]]
    if lm.kind == "causal" and not lm.is_chat:
        # Some tokenizers close every text, and this one is to go on.
        closing = (lm.tokenizer.eos_token_id, lm.tokenizer.sep_token_id)
        rows = [row[:-1] if row[-1] in closing else row for row in rows]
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


def padded(lm: LanguageModel, rows: Sequence[Tokens], side: str = "right") -> dict[str, Tensor]:
    def pad(tensors: list[Tensor], value: int) -> Tensor:
        return torch.nn.utils.rnn.pad_sequence(tensors, True, value, side).to(lm.model.device)

    tokens = [torch.tensor(row) for row in rows]
    return {
        "input_ids": pad(tokens, lm.tokenizer.pad_token_id or 0),
        "attention_mask": pad([torch.ones_like(row) for row in tokens], 0),
    }
