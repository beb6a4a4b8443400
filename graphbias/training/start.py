"""Bringing a network to the probe's solution."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, HeteroData

from graphbias.nn.heads import NEVER
from graphbias.nn.network import Network
from graphbias.training.probe import fit_probe

_FEW_ROWS, _C_FOR_FEW_ROWS = 50, 3e-4


@torch.no_grad()
def measure_states(network: Network, batches: Iterable[Batch]) -> np.ndarray:
    """Set the mean and scale of the network's states, and give each unit's probe features."""
    features, count, sums = [], 0, torch.zeros(2, len(network.state_mean), dtype=torch.float64)
    for batch in batches:
        states = network.states(batch)
        features.append(network.features(states, batch).cpu())
        states = network.anchored(states, batch)
        sums += torch.stack([states.sum(dim=0), states.square().sum(dim=0)]).cpu()
        count += len(states)
    mean, square = sums / count
    network.state_mean.copy_(mean.float())
    network.state_scale.copy_((square - mean**2).clamp(min=1e-6).sqrt().float())
    return torch.cat(features).numpy()


def start_at_probe(
    network: Network,
    examples: Sequence[HeteroData],
    features: np.ndarray,
    folds: np.ndarray,
    c: float | None,
    share: float,
) -> None:
    """Solve the probe, and give each training unit the offset to its logits out of fold.

    The network gets ``share`` of the probe's logits.
    """
    y, weight = (torch.cat([e["unit"][key] for e in examples]).numpy() for key in ("y", "weight"))
    probe = fit_probe(features, y, weight, folds, c)
    network.probe_weight.copy_(torch.from_numpy(share * probe.weight).float())
    network.probe_bias.copy_(torch.from_numpy(share * probe.bias).float())
    offsets = probe.out_of_fold - (features @ probe.weight + probe.bias)
    give_units(examples, "offset", torch.from_numpy(share * offsets).float())


@torch.no_grad()
def continue_probe(
    network: Network,
    examples: Sequence[HeteroData],
    batches: Iterable[Batch],
    folds: np.ndarray,
) -> None:
    """Correct a trained network's probe on new rows, and give them their offsets out of fold.

    A class that the rows lack is left as it is, here and in the training that follows.
    """
    pairs = [(network.features(network.states(b), b), network(b).logits) for b in batches]
    features, logits = (torch.cat(part).float().cpu().numpy() for part in zip(*pairs, strict=True))
    y, weight = (torch.cat([e["unit"][key] for e in examples]).numpy() for key in ("y", "weight"))
    absent = NEVER * (np.bincount(y, weight, logits.shape[1]) == 0)
    # A few rows say too little about the features' scale, or about C.
    scale = np.resize(network.state_scale.cpu().numpy(), features.shape[1])
    features, c = features / scale, _C_FOR_FEW_ROWS if len(y) < _FEW_ROWS else None
    change = fit_probe(features, y, weight, folds, c, base=logits + absent)
    slopes = change.weight / scale[:, None]
    network.probe_weight += torch.from_numpy(slopes).to(network.probe_weight)
    network.probe_bias += torch.from_numpy(change.bias).to(network.probe_bias)
    offsets = change.out_of_fold - (features @ change.weight + change.bias) + absent
    give_units(examples, "offset", torch.from_numpy(offsets).float())


def give_units(examples: Sequence[HeteroData], name: str, values: Tensor) -> None:
    """Share out one value for each unit among the examples."""
    sizes = [example["unit"].num_nodes for example in examples]
    for example, part in zip(examples, values.split(sizes), strict=True):
        example["unit"][name] = part
