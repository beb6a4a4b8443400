"""Text to token states, through the frozen part of an encoder and the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphbias.encoders.packed import can_pack, tile_rows
from graphbias.encoders.precision import Precision, explaining_full_memory, fastest_precision
from graphbias.encoders.pretrained import Pretrained, is_decoder, valid_text
from graphbias.encoders.stacks import FrozenStack, PaddedStack, TopLayers, own_layers
from graphs.support import progress
from graphs.support.cache import Cache
from graphs.support.errors import UserError
from graphs.support.source import package_digest

Pair = tuple[str, str | None]
"""A text, and the hypothesis that is read with it."""

_TEXTS_A_BLOCK = 1024
_TILES_A_BATCH = 8
_FP16_MAX = torch.finfo(torch.float16).max
# A tokenizer's truncation is its state, and threads share the tokenizer.
_TOKENIZING = Lock()


@dataclass
class Tokens:
    """One text as an encoder reads it: one passage or, when it is long, overlapping passages.

    Attributes:
        x: a row a token. States in fp16, or token and segment ids when nothing is frozen.
        spans: each token's characters in the text; empty for the hypothesis and special tokens.
        lengths: the number of tokens in each passage.
    """

    x: Tensor
    spans: np.ndarray
    lengths: list[int]

    def to_bytes(self) -> bytes:
        numbers = np.concatenate([[len(self.lengths)], self.lengths, self.spans.ravel()])
        return numbers.astype(np.int32).tobytes() + self.x.numpy().tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Tokens":
        passages = int(np.frombuffer(data, np.int32, 1)[0])
        lengths = np.frombuffer(data, np.int32, passages, 4).tolist()
        spans = np.frombuffer(data, np.int32, 2 * sum(lengths), 4 + 4 * passages).reshape(-1, 2)
        x = np.frombuffer(data, np.float16, offset=4 + 4 * passages + spans.nbytes)
        return cls(torch.from_numpy(x.reshape(len(spans), -1).copy()), spans.copy(), lengths)


@dataclass(frozen=True)
class Encoder:
    """A pretrained encoder, read after ``depth`` layers, of which the last ``tuned`` are trained.

    Its weights are loaded only when a text is missing from the cache.

    Attributes:
        prompted: for a decoder, whose tokens see only what is before them. The hypothesis comes
            before the text, and the last token's state stands in first place.
        format_2: it computes as it did for models of the formats 1 and 2. See `as_format_2`.
    """

    pretrained: Pretrained
    depth: int
    tuned: int
    width: int
    max_length: int
    packs: bool
    precision: Precision
    device: torch.device
    prompted: bool = False
    format_2: bool = False

    @classmethod
    def open(
        cls,
        pretrained: Pretrained,
        *,
        depth: int | None,
        tuned: int | None,
        max_length: int,
        precision: Precision | None,
        device: torch.device,
        with_first: bool = True,
    ) -> "Encoder":
        """``None`` means every layer for ``depth`` or ``tuned``, and the fastest ``precision``.

        ``with_first`` says that the first token's state is read on its own.
        """
        whole = _config(pretrained)
        config = whole if whole.is_encoder_decoder else whole.get_text_config()
        depth = min(depth or config.num_hidden_layers, config.num_hidden_layers)
        tuned = depth if tuned is None else min(tuned, depth)
        packs = bool(can_pack(config))
        # RoBERTa's positions start at 2.
        max_length = min(max_length, getattr(config, "max_position_embeddings", 10**6) - 2)
        if precision == "int8" and not packs:
            raise UserError(
                f"{pretrained.name} is a {config.model_type} model, and int8 is for BERT, RoBERTa "
                "and DeBERTa-v3. Set precision to auto, bf16 or fp32."
            )
        precision = precision or fastest_precision(device, int8=pretrained.suits_int8(with_first))
        width, prompted = config.hidden_size, not packs and is_decoder(whole)
        return cls(pretrained, depth, tuned, width, max_length, packs, precision, device, prompted)

    def as_format_2(self) -> "Encoder":
        """The encoder that a stored model of format 1 or 2 was trained on.

        There a decoder read the text first, a model's own forward pass always ran in fp32, and
        layers that share their weights were left frozen.
        """
        precision = self.precision if self.packs else "fp32"
        return replace(self, precision=precision, prompted=False, format_2=True)

    @property
    def has_frozen_part(self) -> bool:
        return self.tuned == 0 or (self.packs and self.tuned < self.depth)

    def trainable_part(self) -> nn.Module | None:
        """A new copy of the layers that training changes, which read what ``encode`` gives."""
        if not self.tuned:
            return None
        if not self.has_frozen_part:
            model, tuned = self.pretrained.model(), self.tuned
            if self.format_2 and tuned < self.depth and not own_layers(model):
                tuned = 0
            bf16 = self.precision == "bf16" and not self.format_2
            return PaddedStack(model, self.depth, tuned, bf16, self.prompted)
        start, bf16 = self.depth - self.tuned, self.precision == "bf16"
        return TopLayers(self.pretrained.model(), start, self.depth, self.max_length, bf16)

    def encode(self, pairs: Sequence[Pair], *, store: bool) -> list[Tokens]:
        """Each distinct pair is computed once, unless it is cached. ``store`` caches new ones."""
        if not self.has_frozen_part:
            return self._tokenize(pairs)
        cache = Cache(
            "states",
            package_digest(__package__),
            self.pretrained.revision,
            self.depth - self.tuned,
            self.max_length,
            self.precision,
            self.device.type,
            self.prompted,
        )
        distinct = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]))
        found: dict[Pair, Tokens] = {}
        for block in _blocks(distinct):
            keys = {ascii(pair): pair for pair in block}
            found |= {keys[k]: Tokens.from_bytes(data) for k, data in cache.get_many(keys).items()}
        missing = [pair for pair in distinct if pair not in found]
        if missing:
            with progress.track("Encoding", len(missing)) as advance:
                for block in _blocks(missing):
                    found |= zip(block, self._compute(block, advance), strict=True)
                    if store:
                        cache.put_many({ascii(pair): found[pair].to_bytes() for pair in block})
        return [found[pair] for pair in pairs]

    @torch.no_grad()
    @explaining_full_memory()
    def _compute(self, pairs: Sequence[Pair], advance: progress.Advance) -> list[Tokens]:
        stack, texts = _frozen_part(self), self._tokenize(pairs)
        # Each passage's ids, the place for its states, and whether it ends its text.
        passages: list[tuple[Tensor, Tensor, bool]] = []
        for text in texts:
            ids, text.x = text.x, torch.empty(len(text.x), self.width, dtype=torch.float16)
            last = [False] * (len(text.lengths) - 1) + [True]
            passages += zip(ids.split(text.lengths), text.x.split(text.lengths), last, strict=True)
        passages.sort(key=lambda passage: len(passage[0]))
        budget = _TILES_A_BATCH * tile_rows(self.device)
        for batch in batches_within([len(ids) for ids, _, _ in passages], budget):
            inputs, places, ends = zip(*passages[batch], strict=True)
            lengths = [len(ids) for ids in inputs]
            states = stack(torch.cat(inputs).to(self.device), lengths)
            # Fresh states are rounded like cached ones, so the cache never changes a result.
            states = states.clamp(-_FP16_MAX, _FP16_MAX).half().cpu()
            for place, values in zip(places, states.split(lengths), strict=True):
                place.copy_(values)
            advance(sum(ends))
        return texts

    def _tokenize(self, pairs: Sequence[Pair]) -> list[Tokens]:
        with _TOKENIZING:
            tokenizer, stride = _tokenizer(self.pretrained), self.max_length // 8
            tokenizer.no_truncation()
            for asked in {hypothesis for _, hypothesis in pairs}:
                if asked and len(tokenizer.encode(valid_text(asked))) > self.max_length // 2:
                    raise UserError(
                        f"The hypothesis {asked[:80]!r} leaves too little room for the text in "
                        f"{self.max_length} tokens. Shorten the target, or check its column."
                    )
            if self.prompted:
                return [self._prompt(text, hypothesis, stride) for text, hypothesis in pairs]
            tokenizer.enable_truncation(self.max_length, stride=stride, strategy="only_first")
            inputs = [(valid_text(t), valid_text(h)) if h else valid_text(t) for t, h in pairs]
            encoded = tokenizer.encode_batch(inputs)
        return [_tokens([first, *first.overflowing]) for first in encoded]

    def _prompt(self, text: str, hypothesis: str | None, stride: int) -> Tokens:
        """Each passage is a start token, the hypothesis on a line of its own, and the text."""
        tokenizer = _tokenizer(self.pretrained)
        before, after = _frame(self.pretrained)
        if hypothesis:
            line = valid_text(f"{hypothesis}\n")
            before = before + tokenizer.encode(line, add_special_tokens=False).ids
        first = tokenizer.encode(valid_text(text), add_special_tokens=False)
        first.truncate(self.max_length - len(before) - len(after), stride)
        passages = [first, *first.overflowing]
        ids = [(token, 0) for p in passages for token in (*before, *p.ids, *after)]
        lead, tail = [(0, 0)] * len(before), [(0, 0)] * len(after)
        spans = [span for p in passages for span in (*lead, *p.offsets, *tail)]
        lengths = [len(before) + len(p) + len(after) for p in passages]
        return Tokens(torch.tensor(ids), np.array(spans, dtype=np.int32), lengths)


def batches_within(sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Consecutive slices whose sizes sum to at most ``budget``, or that hold a single item."""
    start, total = 0, 0
    for position, size in enumerate(sizes):
        if total + size > budget and position > start:
            yield slice(start, position)
            start, total = position, 0
        total += size
    if start < len(sizes):
        yield slice(start, len(sizes))


def _blocks(pairs: list[Pair]) -> Iterator[list[Pair]]:
    return (pairs[i : i + _TEXTS_A_BLOCK] for i in range(0, len(pairs), _TEXTS_A_BLOCK))


def _tokens(passages: list[Any]) -> Tokens:
    ids = [pair for p in passages for pair in zip(p.ids, p.type_ids, strict=True)]
    spans = [
        span if sequence == 0 else (0, 0)
        for passage in passages
        for span, sequence in zip(passage.offsets, passage.sequence_ids, strict=True)
    ]
    x = torch.from_numpy(np.array(ids, dtype=np.int64).reshape(-1, 2))
    return Tokens(x, np.array(spans, dtype=np.int32).reshape(-1, 2), [len(p) for p in passages])


@lru_cache(maxsize=8)
def _config(pretrained: Pretrained) -> Any:
    return pretrained.config()


@lru_cache(maxsize=2)
def _tokenizer(pretrained: Pretrained) -> Any:
    tokenizer = pretrained.tokenizer().backend_tokenizer
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A text that spells out </s> is still text.
    return tokenizer


@lru_cache(maxsize=2)
def _frame(pretrained: Pretrained) -> tuple[list[int], list[int]]:
    """The tokens around a decoder's passage: its tokenizer's own, or a start and a line break.

    The start is there to be overwritten, and takes the outsized state of a decoder's first token.
    """
    tokenizer, encode = pretrained.tokenizer(), _tokenizer(pretrained).encode
    framed = encode("a")
    start, stop = framed.sequence_ids.index(0), len(framed) - framed.sequence_ids[::-1].index(0)
    starts = [t for t in (tokenizer.bos_token_id, tokenizer.eos_token_id, 0) if t is not None]
    line_break = encode("\n", add_special_tokens=False).ids
    return framed.ids[:start] or starts[:1], framed.ids[stop:] or line_break


@lru_cache(maxsize=1)
def _frozen_part(encoder: Encoder) -> nn.Module:
    depth, bf16 = encoder.depth - encoder.tuned, encoder.precision == "bf16"
    if encoder.packs:
        model = encoder.pretrained.model().to(encoder.device)
        return FrozenStack(model, depth, encoder.max_length, encoder.precision).eval()
    model = encoder.pretrained.model(torch.bfloat16 if bf16 else torch.float32)
    return PaddedStack(model, depth, 0, bf16, encoder.prompted).to(encoder.device).eval()
