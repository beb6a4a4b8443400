"""Text to piece states, through the frozen part of an encoder and the cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphbias.nn.packed import can_pack, tile_rows
from graphbias.nn.precision import Precision, fastest_precision
from graphbias.nn.pretrained import Pretrained
from graphbias.nn.stacks import FrozenStack, PaddedStack, TopLayers
from graphs.support import progress
from graphs.support.cache import Cache
from graphs.support.errors import UserError

Pair = tuple[str, str | None]
"""A text, and the hypothesis that is read with it."""

_FORMAT = 1
_TEXTS_A_BLOCK = 1024
_TILES_A_BATCH = 8
_FP16_MAX = torch.finfo(torch.float16).max


@dataclass
class Pieces:
    """One text as an encoder reads it: one passage or, when it is long, overlapping passages.

    Attributes:
        x: a row a piece. States in fp16, or piece and segment ids when nothing is frozen.
        spans: each piece's characters in the text; empty for the hypothesis and special pieces.
        lengths: the number of pieces in each passage.
    """

    x: Tensor
    spans: np.ndarray
    lengths: list[int]

    def to_bytes(self) -> bytes:
        numbers = np.concatenate([[len(self.lengths)], self.lengths, self.spans.ravel()])
        return numbers.astype(np.int32).tobytes() + self.x.numpy().tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Pieces":
        passages = int(np.frombuffer(data, np.int32, 1)[0])
        lengths = np.frombuffer(data, np.int32, passages, 4).tolist()
        spans = np.frombuffer(data, np.int32, 2 * sum(lengths), 4 + 4 * passages).reshape(-1, 2)
        x = np.frombuffer(data, np.float16, offset=4 + 4 * passages + spans.nbytes)
        return cls(torch.from_numpy(x.reshape(len(spans), -1).copy()), spans.copy(), lengths)


@dataclass(frozen=True)
class Encoder:
    """A pretrained encoder, read after ``depth`` layers, of which the last ``tuned`` are trained.

    Its weights are loaded only when a text is missing from the cache.
    """

    pretrained: Pretrained
    depth: int
    tuned: int
    width: int
    max_length: int
    packs: bool
    precision: Precision
    device: torch.device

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

        ``with_first`` says that the first piece's state is read on its own.
        """
        config = _config(pretrained)
        depth = min(depth or config.num_hidden_layers, config.num_hidden_layers)
        tuned = depth if tuned is None else min(tuned, depth)
        packs = bool(can_pack(config))
        # RoBERTa's positions start at 2.
        max_length = min(max_length, getattr(config, "max_position_embeddings", 10**6) - 2)
        if not packs:
            precision = "fp32"
        precision = precision or fastest_precision(device, int8=pretrained.suits_int8(with_first))
        return cls(
            pretrained, depth, tuned, config.hidden_size, max_length, packs, precision, device
        )

    @property
    def has_frozen_part(self) -> bool:
        return self.tuned == 0 or (self.packs and self.tuned < self.depth)

    def trainable_part(self) -> nn.Module | None:
        """A new copy of the layers that training changes, which read what ``encode`` gives."""
        if not self.tuned:
            return None
        if not self.has_frozen_part:
            return PaddedStack(self.pretrained.model(), self.depth, self.tuned)
        start, bf16 = self.depth - self.tuned, self.precision == "bf16"
        return TopLayers(self.pretrained.model(), start, self.depth, self.max_length, bf16)

    def encode(self, pairs: Sequence[Pair], *, store: bool) -> list[Pieces]:
        """Each distinct pair is computed once, unless it is cached. ``store`` caches new ones."""
        if not self.has_frozen_part:
            return self._tokenize(pairs)
        cache = Cache(
            "states",
            _FORMAT,
            self.pretrained.revision,
            self.depth - self.tuned,
            self.max_length,
            self.precision,
            self.device.type,
        )
        distinct = sorted(dict.fromkeys(pairs), key=lambda pair: len(pair[0]))
        found: dict[Pair, Pieces] = {}
        for block in _blocks(distinct):
            keys = {ascii(pair): pair for pair in block}
            found |= {keys[k]: Pieces.from_bytes(data) for k, data in cache.get_many(keys).items()}
        missing = [pair for pair in distinct if pair not in found]
        if missing:
            with progress.track("Encoding", len(missing)) as advance:
                for block in _blocks(missing):
                    found |= zip(block, self._compute(block, advance), strict=True)
                    if store:
                        cache.put_many({ascii(pair): found[pair].to_bytes() for pair in block})
        return [found[pair] for pair in pairs]

    @torch.no_grad()
    def _compute(self, pairs: Sequence[Pair], advance: progress.Advance) -> list[Pieces]:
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

    def _tokenize(self, pairs: Sequence[Pair]) -> list[Pieces]:
        tokenizer = _tokenizer(self.pretrained)
        tokenizer.no_truncation()
        for hypothesis in {hypothesis for _, hypothesis in pairs}:
            if hypothesis and len(tokenizer.encode(_valid(hypothesis))) > self.max_length // 2:
                raise UserError(
                    f"The hypothesis {hypothesis[:80]!r} leaves too little room for the text in "
                    f"{self.max_length} pieces. Shorten the target, or check its column."
                )
        tokenizer.enable_truncation(
            self.max_length, stride=self.max_length // 8, strategy="only_first"
        )
        inputs = [(_valid(text), _valid(h)) if h else _valid(text) for text, h in pairs]
        return [_pieces([first, *first.overflowing]) for first in tokenizer.encode_batch(inputs)]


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


def _valid(text: str) -> str:
    """Tokenizers refuse half of a surrogate pair, which cut-off tweets hold."""
    return text.encode(errors="replace").decode()


def _pieces(passages: list[Any]) -> Pieces:
    ids = [pair for p in passages for pair in zip(p.ids, p.type_ids, strict=True)]
    spans = [
        span if sequence == 0 else (0, 0)
        for passage in passages
        for span, sequence in zip(passage.offsets, passage.sequence_ids, strict=True)
    ]
    x = torch.from_numpy(np.array(ids, dtype=np.int64).reshape(-1, 2))
    return Pieces(x, np.array(spans, dtype=np.int32).reshape(-1, 2), [len(p) for p in passages])


@lru_cache(maxsize=8)
def _config(pretrained: Pretrained) -> Any:
    return pretrained.config()


@lru_cache(maxsize=2)
def _tokenizer(pretrained: Pretrained) -> Any:
    tokenizer = pretrained.tokenizer().backend_tokenizer
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # A text that spells out </s> is still text.
    return tokenizer


@lru_cache(maxsize=1)
def _frozen_part(encoder: Encoder) -> nn.Module:
    model, depth = encoder.pretrained.model().to(encoder.device), encoder.depth - encoder.tuned
    if encoder.packs:
        return FrozenStack(model, depth, encoder.max_length, encoder.precision).eval()
    return PaddedStack(model, depth).eval()
