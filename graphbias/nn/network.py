"""The one network behind every classifier."""

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy
from torch_geometric.data import Batch

from graphbias.nn.batches import summarise, token_units
from graphbias.nn.heads import Output
from graphs import DEPENDENCY


class Network(nn.Module):
    """``logits = probe(summary of the states) + GNN branch(states)``.

    The probe is a linear classifier that is solved beforehand and then left alone. The GNN branch
    begins at zero, so training starts from the probe's solution. A training row's ``offset`` turns
    its probe logits into those of a probe that never saw it, as on the rows that come later.

    Args:
        top: the encoder's trainable part, if there is one.
        width: the size of the encoder's states.
        with_first: whether the probe reads the first token's state beside the mean.
        unseen_share: the share of training documents that are read as if their target were new,
            which gives their in-target edges the cross-target weights.
    """

    probe_weight: Tensor
    probe_bias: Tensor
    state_mean: Tensor
    state_scale: Tensor

    def __init__(
        self,
        top: nn.Module | None,
        branch: nn.Module | None,
        *,
        width: int,
        classes: int,
        with_first: bool,
        unseen_share: float = 0.0,
    ) -> None:
        super().__init__()
        self.top, self.branch, self.with_first = top, branch, with_first
        self.unseen_share = unseen_share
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
        """What the GNN branch reads, before it is standardised."""
        if "anchor" not in batch["unit"]:
            return states
        unit = token_units(batch)
        return states - batch["unit"].anchor[:, -states.size(1) :][unit]

    def forward(self, batch: Batch) -> Output:
        states = self.states(batch)
        probe_logits = self.features(states, batch) @ self.probe_weight + self.probe_bias
        if "offset" in batch["unit"]:
            probe_logits = probe_logits + batch["unit"].offset
        if self.branch is None:
            return Output(probe_logits, probe_logits=probe_logits)
        states = (self.anchored(states, batch) - self.state_mean) / self.state_scale
        if self.training and self.unseen_share:
            self._hide_targets(batch)
        output = self.branch(states, probe_logits, batch)
        output.logits, output.probe_logits = output.logits + probe_logits, probe_logits
        return output

    def _hide_targets(self, batch: Batch) -> None:
        edges, document = batch[DEPENDENCY], batch["word"].batch
        unseen = torch.rand(batch.num_graphs, device=document.device) < self.unseen_share
        of_edge = unseen[document[edges.edge_index[0]]]
        edges.in_target = torch.where(of_edge, edges.cross_target, edges.in_target)

    def trainable_state_dict(self) -> dict[str, Tensor]:
        """The state that fitting changes: all but what the pretrained encoder brings."""
        trained = {name for name, value in self.named_parameters() if value.requires_grad}
        # A layer of width -1 has no weights until it is called, or restored.
        state = {name: value for name, value in self.state_dict().items() if not is_lazy(value)}
        return {k: v for k, v in state.items() if k in trained or not k.startswith("top.")}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.load_state_dict(state, strict=False)
        if differing := sorted(state.keys() ^ self.trainable_state_dict().keys()):
            raise KeyError(f"the weights don't fit the network at {differing[0]}")
