"""Graphs with one part taken away, to show what that part is worth."""

import zlib

import torch
from torch_geometric.data import HeteroData

from graphbias.models.settings import Settings
from graphs import DEPENDENCY


def apply_controls(graph: HeteroData, settings: Settings) -> None:
    """Change a graph's edges and their weights as the ``edges`` and ``weights`` settings say."""
    edges = graph[DEPENDENCY]
    if settings.edges == "none":
        loops = edges.edge_index[0] == edges.edge_index[1]
        edges.update({name: value[..., loops] for name, value in edges.items()})
    elif settings.edges == "shuffled":
        # The same trees over each sentence's words in another order, seeded by the text alone.
        word = graph["word"]
        seed = zlib.crc32(ascii(word.text).encode())
        noise = torch.rand(word.num_nodes, generator=torch.Generator().manual_seed(seed))
        sentence = torch.bucketize(
            word.span[:, 0].contiguous(), graph["sentence"].span[:, 0].contiguous(), right=True
        )
        edges.edge_index = (sentence + noise.double()).argsort()[edges.edge_index]
        for name in ("in_target", "cross_target"):
            edges[name] = word[name][edges.edge_index].sum(dim=0)
    if settings.weights == "uniform":
        edges.in_target = edges.cross_target = torch.ones_like(edges.in_target)
    elif settings.weights == "in-target":
        edges.cross_target = edges.in_target
    elif settings.weights == "cross-target":
        edges.in_target = edges.cross_target
