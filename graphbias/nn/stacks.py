"""Parts of an encoder. Each maps packed pieces and their passages' lengths to piece states."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_sequence, unpack_sequence
from torch_geometric.nn import PositionalEncoding

from graphbias.nn.packed import packed_layers, runs_of
from graphbias.nn.precision import Precision


class FrozenStack(nn.Module):
    """The embeddings and the first ``depth`` layers, on the fast path.

    Shapes:
        x: piece and segment ids, ``[pieces, 2]``.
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
    """Any encoder, through its own forward pass in fp32, read after ``depth`` layers.

    The last ``tuned`` of those layers are trainable; with all of them, so are the embeddings.

    Shapes:
        x: piece and segment ids, ``[pieces, 2]``.
    """

    def __init__(self, model: Any, depth: int, tuned: int = 0) -> None:
        super().__init__()
        self.model, self.depth = model, depth
        self.segments = getattr(model.config, "type_vocab_size", 0) > 1
        model.requires_grad_(tuned >= depth)
        for module in model.modules():
            if isinstance(module, nn.ModuleList) and len(module) == model.config.num_hidden_layers:
                module[depth - tuned : depth].requires_grad_(True)
                break

    def forward(self, x: Tensor, lengths: Sequence[int]) -> Tensor:
        ids = pad_sequence(list(x.split(list(lengths))), batch_first=True)
        mask = (torch.arange(ids.size(1)) < torch.tensor(lengths)[:, None]).to(x.device)
        inputs = {"input_ids": ids[..., 0], "attention_mask": mask.long()}
        if self.segments:
            inputs["token_type_ids"] = ids[..., 1]
        return self.model(**inputs, output_hidden_states=True).hidden_states[self.depth][mask]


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
