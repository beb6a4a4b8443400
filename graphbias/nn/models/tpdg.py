"""``gnn="tpdg"``."""

from typing import Any

from torch import Tensor, nn
from torch_geometric.utils import scatter, softmax

from graphbias.nn.batches import word_states
from graphbias.nn.conv.any_conv import LayerFactory
from graphbias.nn.conv.interactive_block import InteractiveBlock
from graphbias.nn.heads import Output
from graphs import DEPENDENCY


class TPDG(nn.Module):
    """The network of Liang et al. (2021) as published, from the encoder's states ``h`` on.

    ``g = blocks(h)``, ``alpha = softmax over t of sum_i h_t . g_i``, and the logits are
    ``W sum_t alpha_t h_t + b``. So the graph only chooses which encoder states are pooled. There
    is no projection, skip connection or sentence node.

    Shapes:
        states: ``[tokens, width]``.
    """

    def __init__(
        self, width: int, classes: int, layers: int = 3, conv: LayerFactory | None = None
    ) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(InteractiveBlock(width, conv) for _ in range(layers))
        self.classify = nn.Linear(width, classes)

    def forward(self, states: Tensor, probe_logits: Tensor, batch: Any) -> Output:
        g = h = word_states(states, batch)
        for block in self.blocks:
            g = block(g, batch[DEPENDENCY])
        document, count = batch["word"].batch, batch.num_graphs
        scores = (h * scatter(g, document, dim_size=count)[document]).sum(dim=1)
        alpha = softmax(scores, document, num_nodes=count)
        return Output(self.classify(scatter(alpha[:, None] * h, document, dim_size=count)), alpha)
