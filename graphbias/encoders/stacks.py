"""Parts of an encoder. Each maps packed tokens and their passages' lengths to token states."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence, unpack_sequence
from torch_geometric.nn import PositionalEncoding

from graphbias.encoders.packed import packed_layers, runs_of, tile_rows
from graphbias.encoders.precision import Precision
from graphs.support.errors import UserError

_LENGTH_STEP = 16


class FrozenStack(nn.Module):
    """The embeddings and the first ``depth`` layers, on the fast path.

    Shapes:
        x: token and segment ids, ``[tokens, 2]``.
    """

    def __init__(self, model: Any, depth: int, max_length: int, precision: Precision) -> None:
        super().__init__()
        self.embeddings: Any = model.embeddings
        layers = packed_layers(model, 0, depth, max_length)
        for layer in layers:
            layer.freeze(precision)
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        runs = runs_of(lengths)
        groups = x.split([count * length for count, length in runs])
        ids = [group.view(*run, 2) for group, run in zip(groups, runs, strict=True)]
        embedded = [self.embeddings(i[..., 0], token_type_ids=i[..., 1]) for i in ids]
        x = torch.cat([group.flatten(0, 1) for group in embedded])
        for layer in self.layers:
            x = layer(x, runs)
        return x


class TopLayers(nn.Module):
    """Layers ``start`` to ``stop``, trainable, over the cached states of the layers below."""

    def __init__(self, model: Any, start: int, stop: int, max_length: int, bf16: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(packed_layers(model, start, stop, max_length))
        self.bf16 = bf16

    def forward(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        sizes = torch.tensor(lengths, device=x.device)
        order = sizes.repeat_interleave(sizes).argsort(stable=True)
        x, runs = x[order].float(), runs_of(sorted(lengths))
        with torch.autocast(x.device.type, torch.bfloat16, enabled=self.bf16):
            for layer in self.layers:
                x = layer(x, runs)
        return x.float().index_select(0, order.argsort())


class PaddedStack(nn.Module):
    """Any encoder, through its own forward pass, which stops after ``depth`` layers.

    Args:
        tuned: how many of those layers, from the last, are trainable. With all of them, so are
            the embeddings.
        bf16: whether to compute in bf16. Trainable weights stay in fp32.
        last_first: whether a passage's last state takes the place of its first. In a decoder
            only the last token has seen the whole passage.

    Shapes:
        x: token and segment ids, ``[tokens, 2]``.
    """

    def __init__(self, model: Any, depth: int, tuned: int, bf16: bool, last_first: bool) -> None:
        super().__init__()
        self.model, self.depth, self.bf16, self.last_first = model, depth, bf16, last_first
        self.segments = getattr(model.config, "type_vocab_size", 0) > 1
        model.requires_grad_(tuned >= depth)
        if layers := own_layers(model):
            layers[depth - tuned : depth].requires_grad_(True)
            # The model's last norm is no part of an inner state, so the pass is broken off.
            for layer in layers[depth : depth + 1]:
                layer.register_forward_pre_hook(_stop, with_kwargs=True)
            if tuned < depth:  # A wholly tuned model is saved with all of its layers.
                del layers[depth + 1 :]
        elif 0 < tuned < depth:
            raise UserError(
                f"The layers of {model.name_or_path} share their weights, so the last {tuned} "
                "can't be tuned alone. Set tune_layers to 0 or all."
            )
        elif getattr(model.config, "num_hidden_groups", None) == 1:  # ALBERT repeats one layer.
            model.config.num_hidden_layers = depth

    def forward(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        passages = list(x.split(list(lengths)))
        if self.training or not self.bf16:
            return torch.cat(self._read(passages, len(passages), max(lengths)))
        # Kernels choose their order of summation by shape, and in bf16 that shows. So a passage's
        # own length decides the shape of its batch.
        limit = getattr(self.model.config, "max_position_embeddings", 10**6) - 2
        widths = [min(length + -length % _LENGTH_STEP, limit) for length in lengths]
        order = sorted(range(len(passages)), key=widths.__getitem__)
        found: dict[int, Tensor] = {}
        for width, group in groupby(order, key=widths.__getitem__):
            places, rows = list(group), max(1, tile_rows(x.device) // width)
            for start in range(0, len(places), rows):
                some = places[start : start + rows]
                found |= zip(
                    some, self._read([passages[i] for i in some], rows, width), strict=True
                )
        return torch.cat([found[place] for place in range(len(passages))])

    def _read(self, passages: list[Tensor], rows: int, width: int) -> list[Tensor]:
        """Each passage's states, from one batch of ``[rows, width]`` tokens."""
        batch = passages + passages[:1] * (rows - len(passages))
        ids = pad_sequence(batch, batch_first=True)
        ids = nn.functional.pad(ids, (0, 0, 0, width - ids.size(1)))
        mask = torch.arange(width) < torch.tensor([len(passage) for passage in batch])[:, None]
        inputs = {"input_ids": ids[..., 0], "attention_mask": mask.long().to(ids.device)}
        if self.segments:
            inputs["token_type_ids"] = ids[..., 1]
        try:
            mixed = self.bf16 and self.model.dtype == torch.float32
            with torch.autocast(ids.device.type, torch.bfloat16, enabled=mixed):
                states = self.model(**inputs, output_hidden_states=True).hidden_states[self.depth]
        except _DeepEnough as stopped:
            states = stopped.args[0]
        own = [row[: len(passage)].float() for row, passage in zip(states, passages, strict=False)]
        return [torch.cat([x[-1:], x[1:]]) for x in own] if self.last_first else own


def own_layers(model: Any) -> nn.ModuleList | None:
    """The model's list of layers. None where they share their weights, as ALBERT's do."""
    lists = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    return next((each for each in lists if len(each) == model.config.num_hidden_layers), None)


class _DeepEnough(Exception):
    """Carries the input of the first layer that isn't needed."""


def _stop(_: nn.Module, arguments: tuple[Tensor, ...], keywords: dict[str, Tensor]) -> None:
    raise _DeepEnough(arguments[0] if arguments else keywords["hidden_states"])


class BiLSTM(nn.Module):
    """The encoder of Liang et al. (2021): dropout on word vectors, then a BiLSTM."""

    def __init__(self, width: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, hidden // 2, bidirectional=True)

    def forward(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        passages = list(self.dropout(x.float()).split(list(lengths)))
        states, _ = self.lstm(pack_sequence(passages, enforce_sorted=False))
        return torch.cat(unpack_sequence(states))


class SelfAttention(nn.Module):
    """Dropout on word vectors, sinusoidal positions, and one Transformer layer over a passage."""

    def __init__(self, width: int, hidden: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Dropout(dropout), nn.Linear(width, hidden), nn.LayerNorm(hidden)
        )
        self.positions = PositionalEncoding(hidden)
        self.layer = nn.TransformerEncoderLayer(hidden, heads, 2 * hidden, 0.0, batch_first=True)

    def forward(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        x = pad_sequence(list(self.project(x.float()).split(list(lengths))), batch_first=True)
        places = torch.arange(x.size(1), device=x.device)
        mask = places < torch.tensor(lengths, device=x.device)[:, None]
        return self.layer(x + self.positions(places), src_key_padding_mask=~mask)[mask]
