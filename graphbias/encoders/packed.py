"""BERT, RoBERTa and DeBERTa layers run over passages laid end to end, with no padding."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphbias.encoders.precision import Precision, frozen_linear


def can_pack(config: Any) -> bool:
    """Whether :class:`PackedLayer` computes what this model's own layers do."""
    if config.model_type == "deberta-v2":
        return (
            getattr(config, "share_att_key", False)
            and config.relative_attention
            and sorted(config.pos_att_type or []) == ["c2p", "p2c"]
            and not getattr(config, "conv_kernel_size", 0)
        )
    return config.model_type in ("bert", "roberta", "xlm-roberta") and not config.is_decoder


def tile_rows(device: torch.device) -> int:
    return 256 if device.type == "cpu" else 8192


def runs_of(lengths: Sequence[int]) -> list[tuple[int, int]]:
    """Each run of equally long passages, as (count, length)."""
    return [(len(list(run)), length) for length, run in groupby(lengths)]


class PackedLayer(nn.Module):
    """One Transformer layer, built from the parts of a Hugging Face one.

    Passages of equal length attend in one call, so sorted input is fastest.

    Shapes:
        x: ``[tokens, width]``, in and out.
        distances: DeBERTa's embedding of each distance from ``-n`` to ``n``, ``[2n + 1, width]``.
    """

    def __init__(self, layer: Any, config: Any, distances: Tensor | None) -> None:
        super().__init__()
        suffix = "" if distances is None else "_proj"
        parts = [getattr(layer.attention.self, name + suffix) for name in ("query", "key", "value")]
        self.qkv: Any = nn.Linear(parts[0].in_features, 3 * parts[0].out_features, device="meta")
        self.qkv.weight = nn.Parameter(torch.cat([part.weight for part in parts]).detach())
        self.qkv.bias = nn.Parameter(torch.cat([part.bias for part in parts]).detach())
        self.mix, self.expand, self.contract = (
            layer.attention.output,
            layer.intermediate,
            layer.output,
        )
        self.heads = config.num_attention_heads
        self.plain_gelu = config.hidden_act == "gelu"
        self.distances: Tensor | None
        self.register_buffer("distances", distances, persistent=False)
        self.tables: tuple[Tensor, Tensor] | None = None

    def freeze(self, precision: Precision) -> None:
        """Give up training, for speed."""
        if self.distances is not None:
            dtype = torch.bfloat16 if precision == "bf16" else torch.float32
            queries, keys = self._tables(self.distances)
            self.tables = queries.detach().to(dtype), keys.detach().to(dtype)
        self.qkv = frozen_linear(self.qkv, precision)
        self.mix.dense = frozen_linear(self.mix.dense, precision)
        self.contract.dense = frozen_linear(self.contract.dense, precision)
        if self.plain_gelu:
            self.expand = frozen_linear(self.expand.dense, precision, gelu=True)
        else:
            self.expand.dense = frozen_linear(self.expand.dense, precision)

    def forward(self, x: Tensor, runs: Sequence[tuple[int, int]]) -> Tensor:
        tables = self.tables
        if tables is None and self.distances is not None:
            tables = self._tables(_middle(self.distances, max(length for _, length in runs), 0))
        groups = self._in_tiles(self.qkv, x).split([count * length for count, length in runs])
        attended = [
            self._attend(qkv.view(*run, 3, self.heads, -1), tables)
            for qkv, run in zip(groups, runs, strict=True)
        ]
        return self._in_tiles(self._feed_forward, torch.cat(attended), x)

    def _feed_forward(self, attended: Tensor, x: Tensor) -> Tensor:
        x = self.mix(attended, x)
        return self.contract(self.expand(x), x)

    def _tables(self, distances: Tensor) -> tuple[Tensor, Tensor]:
        """The distances as queries and, in reverse, as keys: ``[heads, distances, channels]``."""
        queries, keys, _ = self.qkv(distances).view(len(distances), 3, self.heads, -1).unbind(1)
        scale = (3 * keys.size(-1)) ** -0.5
        return (
            (queries * scale).transpose(0, 1).contiguous(),
            (keys * scale).flip(0).transpose(0, 1).contiguous(),
        )

    def _attend(self, qkv: Tensor, tables: tuple[Tensor, Tensor] | None) -> Tensor:
        query, key, value = qkv.permute(2, 3, 0, 1, 4)  # each [heads, count, length, channels]
        bias, scale = None, None
        if tables is not None:
            bias = _by_distance(query, tables[1]) + _by_distance(key, tables[0]).mT
            scale = (3 * query.size(-1)) ** -0.5
        out = functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return out.permute(1, 2, 0, 3).flatten(2).flatten(0, 1)

    def _in_tiles(self, function: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """Apply a row-wise function to tiles of one fixed height.

        Matrix kernels choose their order of summation by shape, and in bf16 that shows in the
        result. With one shape, a passage's states don't depend on the passages around it.
        """
        if self.training:
            return function(*inputs)
        rows, results = tile_rows(inputs[0].device), []
        for tiles in zip(*(x.split(rows) for x in inputs), strict=True):
            used = len(tiles[0])
            full = [x if used == rows else functional.pad(x, (0, 0, 0, rows - used)) for x in tiles]
            results.append(function(*full)[:used])
        return torch.cat(results)


def packed_layers(model: Any, start: int, stop: int, max_length: int) -> list[PackedLayer]:
    """Layers ``start`` to ``stop`` of a model that :func:`can_pack` accepts, which they use up."""
    distances = None
    if model.config.model_type == "deberta-v2":
        from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

        encoder = model.encoder
        steps = torch.arange(1 - max_length, max_length)
        if encoder.position_buckets > 0:
            limits = encoder.position_buckets, encoder.max_relative_positions
            steps = make_log_bucket_position(steps, *limits).long()
        table = encoder.get_rel_embedding().detach()
        distances = table[(steps + len(table) // 2).clamp(0, len(table) - 1)]
    layers = model.encoder.layer[start:stop]
    return [PackedLayer(layer, model.config, distances) for layer in layers]


def _middle(table: Tensor, length: int, dim: int) -> Tensor:
    """The part of a table of distances that a passage of this length can reach."""
    return table.narrow(dim, table.size(dim) // 2 - length + 1, 2 * length - 1)


def _by_distance(x: Tensor, table: Tensor) -> Tensor:
    """``out[..., i, j] = x[..., i, :] · table[j - i]``, as a skewed view of one product."""
    heads, count, length, _ = x.shape
    scores = torch.bmm(x.flatten(1, 2), _middle(table, length, 1).mT)
    width = 2 * length - 1
    strides = (count * length * width, length * width, width - 1, 1)
    return scores.as_strided((heads, count, length, length), strides, length - 1)
