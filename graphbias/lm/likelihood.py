"""How likely a language model finds given words: in a blank, or as the start of its reply."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphbias.encoders.precision import explaining_full_memory
from graphbias.lm.prompting import Tokens, batches, padded, prompt_tokens, with_blank
from graphbias.lm.vocabulary_head import VocabularyHead
from graphbias.nn.language_model import LanguageModel
from graphs.support.errors import UserError
from graphs.support.progress import track

# These take their positions and their attention mask from the caller, and from nowhere else.
TREE_READERS = ("gpt2", "gpt_neox", "llama", "mistral", "olmo2", "phi", "qwen2", "qwen3")
_TREE_NODES = 384
_TOKENS_A_BATCH = 1024


@torch.no_grad()
@explaining_full_memory()
def blank_log_likelihoods(
    lm: LanguageModel, frames: Sequence[tuple[str, str]], words: Sequence[str]
) -> np.ndarray:
    """``[frames, words]`` for a masked model, where a frame is the text before and after a blank.

    A word of several tokens gets as many masks, which are filled from the left.
    """
    mask = lm.tokenizer.mask_token_id
    wanted: dict[tuple[Tokens, int], list[tuple[int, int, int]]] = {}
    for column, word in enumerate(words):
        for row, (tokens, start, end) in enumerate(with_blank(lm, frames, word)):
            _check_spelt(lm, word, tokens[start:end])
            for at in range(start, end):
                masked = (*tokens[:at], *[mask] * (end - at), *tokens[end:])
                wanted.setdefault((masked, at), []).append((row, column, tokens[at]))
    found, asked = np.zeros((len(frames), len(words))), list(wanted)
    for place, log_p in _fills(lm, asked):
        for row, column, token in wanted[asked[place]]:
            found[row, column] += float(log_p[token])
    return found


@torch.no_grad()
@explaining_full_memory()
def top_fills(
    lm: LanguageModel, frames: Sequence[tuple[str, str]], count: int
) -> list[list[tuple[str, float]]]:
    """The likeliest single tokens for each blank, with their probabilities."""
    mask = lm.tokenizer.mask_token_id
    asked = [
        ((*tokens[:start], mask, *tokens[end:]), start)
        for tokens, start, end in with_blank(lm, frames, "agree")
    ]
    fills: list[list[tuple[str, float]]] = [[] for _ in frames]
    for place, log_p in _fills(lm, asked):
        best = log_p.topk(min(count, len(log_p)))
        tokens = [lm.tokenizer.decode([token]).strip() for token in best.indices.tolist()]
        fills[place] = list(zip(tokens, best.values.exp().tolist(), strict=True))
    return fills


@torch.no_grad()
@explaining_full_memory()
def reply_log_likelihoods(
    lm: LanguageModel, prompts: Sequence[str], replies: Sequence[str]
) -> np.ndarray:
    """``[prompts, replies]``: that a causal or encoder-decoder model starts with each reply."""
    # For each text that an encoder reads, and each start of the decoder's: who needs which token.
    wanted: dict[Tokens, dict[Tokens, list[tuple[int, int, int]]]] = {}
    bare = prompt_tokens(lm, prompts)
    for column, reply in enumerate(replies):
        for row, (source, tokens, start) in enumerate(_continued(lm, prompts, bare, reply)):
            _check_spelt(lm, reply, tokens[start:])
            for at in range(start, len(tokens)):
                needs = wanted.setdefault(source, {}).setdefault(tokens[:at], [])
                needs.append((row, column, tokens[at]))
    found = np.zeros((len(prompts), len(replies)))
    window = getattr(lm.model.config, "sliding_window", None) or lm.context
    as_tree = lm.model.config.model_type in TREE_READERS and max(map(len, wanted[()])) <= window
    starts = {source: list(own) for source, own in wanted.items()}
    with track("Asking", sum(map(len, starts.values()))) as advance:
        for source, prefix, log_p in _trees(lm, starts[()]) if as_tree else _rows(lm, starts):
            for row, column, token in wanted[source][prefix]:
                found[row, column] += float(log_p[token])
            advance(1)
    return found


def _continued(
    lm: LanguageModel, prompts: Sequence[str], bare: list[Tokens], reply: str
) -> Iterator[tuple[Tokens, Tokens, int]]:
    """The encoder's tokens, the decoder's with the reply, and where the reply starts in those."""
    if lm.kind == "seq2seq":
        config = lm.model.generation_config
        opening = [config.decoder_start_token_id, config.forced_bos_token_id]
        lead = tuple(token for token in opening if token is not None)
        reply_ids = lm.tokenizer(text_target=reply, add_special_tokens=False)["input_ids"]
        yield from ((source, (*lead, *reply_ids), len(lead)) for source in bare)
        return
    for prompt, whole in zip(bare, prompt_tokens(lm, prompts, reply), strict=True):
        # The reply's first token may take in the prompt's last space.
        differing = (at for at, (a, b) in enumerate(zip(prompt, whole, strict=False)) if a != b)
        yield (), whole, next(differing, len(prompt))


def _fills(lm: LanguageModel, asked: list[tuple[Tokens, int]]) -> Iterator[tuple[int, Tensor]]:
    head = VocabularyHead(lm)
    with track("Asking", len(asked)) as advance:
        for places in batches([len(tokens) for tokens, _ in asked], _TOKENS_A_BATCH):
            inputs = padded(lm, [asked[place][0] for place in places])
            spots = [(row, asked[place][1]) for row, place in enumerate(places)]
            yield from zip(places, head.log_p(inputs, spots), strict=True)
            advance(len(places))


def _trees(lm: LanguageModel, prefixes: list[Tokens]) -> Iterator[tuple[Tokens, Tokens, Tensor]]:
    """Read many prefixes as one tree, in which what they share is computed once."""
    head, waiting = VocabularyHead(lm), sorted(prefixes, reverse=True)
    while waiting:
        nodes: dict[tuple[int, int], int] = {}  # by parent and token
        ends: dict[Tokens, int] = {}
        while waiting and (not ends or len(nodes) < _TREE_NODES + len(waiting[-1])):
            node = -1
            for token in (prefix := waiting.pop()):
                node = nodes.setdefault((node, token), len(nodes))
            ends[prefix] = node
        sees = np.eye(len(nodes), dtype=bool)
        for (parent, _), node in nodes.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        hidden = torch.zeros(sees.shape, dtype=lm.model.dtype)
        hidden.masked_fill_(torch.from_numpy(~sees), torch.finfo(hidden.dtype).min)
        inputs = {
            "input_ids": torch.tensor([[token for _, token in nodes]]),
            "position_ids": torch.from_numpy(sees.sum(axis=1) - 1)[None],
            "attention_mask": hidden[None, None],
        }
        inputs = {name: value.to(lm.model.device) for name, value in inputs.items()}
        log_p = head.log_p(inputs | {"use_cache": False}, [(0, node) for node in ends.values()])
        yield from (((), prefix, row) for prefix, row in zip(ends, log_p, strict=True))


def _rows(
    lm: LanguageModel, starts: dict[Tokens, list[Tokens]]
) -> Iterator[tuple[Tokens, Tokens, Tensor]]:
    """Read each prefix that no other extends. The shorter ones are read on the way."""
    head = VocabularyHead(lm)
    rows: list[tuple[Tokens, list[Tokens]]] = []
    for source, prefixes in starts.items():
        for number, prefix in enumerate(sorted(prefixes, reverse=True)):
            if number and rows[-1][1][0][: len(prefix)] == prefix:
                rows[-1][1].append(prefix)
            else:
                rows.append((source, [prefix]))
    for places in batches([len(source) + len(own[0]) for source, own in rows], _TOKENS_A_BATCH):
        chosen = [rows[place] for place in places]
        inputs: dict[str, Any] = padded(lm, [own[0] for _, own in chosen])
        if lm.kind == "seq2seq":
            sources = list(dict.fromkeys(source for source, _ in chosen))
            read, order = padded(lm, sources), [sources.index(source) for source, _ in chosen]
            inputs = {
                "decoder_input_ids": inputs["input_ids"],
                "encoder_outputs": (lm.model.get_encoder()(**read)[0][order],),
                "attention_mask": read["attention_mask"][order],
            }
        asked = [(row, prefix) for row, (_, own) in enumerate(chosen) for prefix in own]
        spots = [(row, len(prefix) - 1) for row, prefix in asked]
        log_p = head.log_p(inputs | {"use_cache": False}, spots)
        yield from ((chosen[row][0], p, x) for (row, p), x in zip(asked, log_p, strict=True))


def _check_spelt(lm: LanguageModel, text: str, tokens: Tokens) -> None:
    if not tokens or lm.tokenizer.unk_token_id in tokens:
        raise UserError(
            f"The tokenizer of {lm.pretrained.name} can't spell {text!r}, so the model can't give "
            "that answer. Choose a model that knows English."
        )
