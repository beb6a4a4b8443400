"""Your own typed GNN over your own node type: compared with its ablations, saved and loaded.

python examples/own_network.py
graphbias compare runs/own-network
"""

import torch
from torch_geometric.nn import HeteroConv, SAGEConv
from torch_geometric.transforms import BaseTransform

import graphbias


class AddVerbNode(BaseTransform):
    """Adds a node that joins all the verbs of a text, however far apart they are."""

    needs = ("pos",)

    def forward(self, graph):
        verbs = torch.tensor([pos == "VERB" for pos in graph["word"].pos]).nonzero().flatten()
        hub = torch.zeros_like(verbs)
        graph["verbs"].num_nodes = 1
        graph["word", "is_in", "verbs"].edge_index = torch.stack([verbs, hub])
        graph["verbs", "has", "word"].edge_index = torch.stack([hub, verbs])
        return graph


class TypedSAGE(torch.nn.Module):
    """Two residual layers of GraphSAGE, with weights of their own for each edge type."""

    def __init__(self, channels, metadata):
        super().__init__()
        self.layers = torch.nn.ModuleList(
            HeteroConv({kind: SAGEConv(channels, channels) for kind in metadata[1]})
            for _ in range(2)
        )

    def forward(self, x_dict, batch):
        for layer in self.layers:
            messages = layer(x_dict, batch.edge_index_dict)
            x_dict = {kind: x + messages[kind].relu() for kind, x in x_dict.items()}
        return x_dict


def compare(out, changes=(), **settings):
    """The run, and the first model of yours that it saved."""
    own = {"gnn": TypedSAGE, "transforms": [AddVerbNode()]}
    mine = graphbias.StanceClassifier(**own, **settings)
    shared = [f"{key}={value}" for key, value in settings.items()]
    table = "variants=full,mine,mine-no-edges,mine-shuffled-edges,mine-no-context"
    changes = [table, "save=true", *shared, *changes]
    run = graphbias.run("quickstart", changes, variants={"mine": mine}, out=out)
    return run, graphbias.load(min(run.folder.glob("models/*-mine-seed*")), **own)


if __name__ == "__main__":
    _, model = compare("runs/own-network", ["seeds=[0]"], transfer=1.0)
    print(model.predict([("Trams beat sitting in traffic.", "public transport")]))  # noqa: T201
