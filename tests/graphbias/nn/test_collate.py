import torch
from torch_geometric.data import Batch

from graphbias.nn.collate import collate
from graphs import DocumentGraphBuilder
from graphs.transforms import NAMES


def test_a_batch_equals_pygs():
    texts = [
        "",
        "Tolls are not fair. I hate tolls, maybe.",
        "Yes",
        "It is great. No, it isn't.",
        "",
    ]
    graphs = DocumentGraphBuilder(transforms=list(NAMES)).transform(texts, ["tolls"] * 5)
    for number, graph in enumerate(graphs):
        graph.score, graph["word"].x = (
            torch.tensor(number / 2),
            torch.rand(graph["word"].num_nodes, 2),
        )
        graph["author"].x = torch.rand(number, 3)
    ours, theirs = collate(graphs, torch.device("cpu")), Batch.from_data_list(graphs)
    assert (ours.metadata(), ours.num_graphs) == (theirs.metadata(), 5)
    assert type(ours) is type(theirs)
    for mine, other in zip(ours.stores, theirs.stores, strict=True):
        assert set(mine) - {"num_nodes"} == set(other) - {"num_nodes"}
        for key, value in other.items():
            assert value.equal(mine[key]) if torch.is_tensor(value) else value == mine[key]
