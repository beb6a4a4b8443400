"""The one network behind every classifier."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch

from graphbias.nn.batches import summarise, token_units
from graphbias.nn.branch import GraphPath
from graphbias.nn.heads import Output


class Network(nn.Module):
    """``logits = probe(summary of the states) + graph path(states)``.

    The probe is a linear classifier that is solved beforehand and then left alone. The graph path
    begins at zero, so training starts from the probe's solution. A training row's ``offset`` turns
    its probe logits into those of a probe that never saw it, as on the rows that come later.

    Args:
        top: the encoder's trainable part, if there is one.
        width: the size of the encoder's states.
        with_first: whether the probe reads the first piece's state beside the mean.
    """

    probe_weight: Tensor
    probe_bias: Tensor
    state_mean: Tensor
    state_scale: Tensor

    def __init__(
        self,
        top: nn.Module | None,
        graph_path: GraphPath | None,
        *,
        width: int,
        classes: int,
        with_first: bool,
    ) -> None:
        super().__init__()
        self.top, self.graph_path, self.with_first = top, graph_path, with_first
        self.register_buffer("probe_weight", torch.zeros((1 + with_first) * width, classes))
        self.register_buffer("probe_bias", torch.zeros(classes))
        self.register_buffer("state_mean", torch.zeros(width))
        self.register_buffer("state_scale", torch.ones(width))

    def states(self, batch: Batch) -> Tensor:
        x = batch["token"].x
        return x.float() if self.top is None else self.top(x, batch["passage"].length.tolist())

    def features(self, states: Tensor, batch: Batch) -> Tensor:
        """What the probe reads."""
        summary = summarise(states, batch, self.with_first)
        return summary - batch["unit"].anchor if "anchor" in batch["unit"] else summary

    def anchored(self, states: Tensor, batch: Batch) -> Tensor:
        """What the graph path reads, before it is standardised."""
        if "anchor" not in batch["unit"]:
            return states
        unit = token_units(batch)
        return states - batch["unit"].anchor[:, -states.size(1) :][unit]

    def forward(self, batch: Batch) -> Output:
        states = self.states(batch)
        prior = self.features(states, batch) @ self.probe_weight + self.probe_bias
        if "offset" in batch["unit"]:
            prior = prior + batch["unit"].offset
        if self.graph_path is None:
            return Output(prior, prior=prior)
        states = (self.anchored(states, batch) - self.state_mean) / self.state_scale
        output = self.graph_path(states, prior, batch)
        output.logits, output.prior = output.logits + prior, prior
        return output

    def trainable_state_dict(self) -> dict[str, Tensor]:
        """The state that fitting changes: all but what the pretrained encoder brings."""
        trained = {name for name, value in self.named_parameters() if value.requires_grad}
        state = self.state_dict()
        return {k: v for k, v in state.items() if k in trained or not k.startswith("top.")}

    def restore(self, learnt: dict[str, Tensor]) -> None:
        if differing := sorted(learnt.keys() ^ self.trainable_state_dict().keys()):
            raise KeyError(f"the weights don't fit the network at {differing[0]}")
        self.load_state_dict(learnt, strict=False)
