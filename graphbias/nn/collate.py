"""Graphs to one batch, as PyG's ``Batch.from_data_list`` gives it, several times as fast.

PyG asks every graph how to shift each of its attributes, which for graphs as small as a tweet's
costs more than the network does. Here that is asked once a batch. A test holds the two equal.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Batch, HeteroData


def collate(graphs: Sequence[HeteroData], device: torch.device) -> Batch:
    """The graphs must all have the same types and attributes. The batch can't be split again."""
    first = graphs[0]
    batch = Batch(_base_cls=type(first))
    batch._num_graphs = len(graphs)
    starts = {}
    for name in first.node_types:
        stores = [graph._node_store_dict[name] for graph in graphs]
        counts = np.array([store._mapping.get("num_nodes") or store.num_nodes for store in stores])
        starts[name] = np.append(0, counts.cumsum())
        places = {"batch": np.arange(len(graphs)).repeat(counts), "ptr": starts[name]}
        batch[name].update(_joined(first, stores, device))
        batch[name].update({key: torch.from_numpy(v).to(device) for key, v in places.items()})
        batch[name].num_nodes = int(counts.sum())
    for kind in first.edge_types:
        stores = [graph._edge_store_dict[kind] for graph in graphs]
        joined = _joined(first, stores, device)
        shifts = np.stack([starts[kind[0]][:-1], starts[kind[2]][:-1]])
        for key in [key for key in joined if "index" in key]:
            counts = np.array([store._mapping[key].size(-1) for store in stores])
            joined[key] = joined[key] + torch.from_numpy(shifts.repeat(counts, 1)).to(device)
        batch[kind].update(joined)
    batch._global_store.update(_joined(first, [graph._global_store for graph in graphs], device))
    return batch


def _joined(first: HeteroData, stores: Sequence[Any], device: torch.device) -> dict[str, Any]:
    """Tensors end to end, numbers as a tensor, and anything else as a list by graph."""
    mappings, joined = [store._mapping for store in stores], {}
    for key, value in mappings[0].items():
        values: Any = [mapping[key] for mapping in mappings]
        if isinstance(value, Tensor) and value.dim():
            values = torch.cat(values, first.__cat_dim__(key, value, stores[0])).to(device)
        elif isinstance(value, Tensor | int | float):
            values = torch.tensor(values, device=device)
        joined[key] = values
    return joined
