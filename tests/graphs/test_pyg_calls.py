"""PyG's own transforms and methods, on our graphs."""

import io

import networkx as nx
import pytest
import torch
import torch_geometric.transforms as T
from torch_geometric.data import Batch
from torch_geometric.nn import SAGEConv, to_hetero

from graphs import DEPENDENCY, PART_OF, DocumentGraphBuilder, to_networkx
from graphs.transforms import NAMES

TEXTS = ["Cats do not chase big mice. Cats sleep.", "Dogs bark", ""]
COLUMNS = ("relation", "direction", "in_target", "cross_target")


def built(**options):
    builder = DocumentGraphBuilder(min_texts=1, **options)
    return builder.fit_transform(TEXTS, ["cats", "dogs", "cats"], ["favor", "against", None])


def rows(graph):
    edges = graph[DEPENDENCY]
    columns = (*edges.edge_index.tolist(), *(edges[name].tolist() for name in COLUMNS))
    return sorted(zip(*columns, strict=True))


def reloaded(graph):
    file = io.BytesIO()
    torch.save(graph, file)
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


@pytest.fixture(
    params=[
        lambda graphs: graphs[0],
        lambda graphs: graphs[2],
        lambda graphs: graphs[0].clone().to("cpu"),
        lambda graphs: reloaded(graphs[0]),
        lambda graphs: Batch.from_data_list(graphs),
        lambda graphs: Batch.from_data_list(graphs)[0],
    ]
)
def graph(request):
    return request.param(built())


@pytest.mark.parametrize("reduce", ["add", "mean", "max"])
def test_to_undirected_keeps_relations_directions_and_weights(graph, reduce):
    before = rows(graph)
    once = T.ToUndirected(reduce)(graph)
    assert rows(once) == rows(T.ToUndirected(reduce)(once)) == rows(graph) == before
    assert once.edge_types == graph.edge_types


def test_to_undirected_gives_a_tree_its_other_direction_back():
    graph = built()[0]
    tree = graph.edge_subgraph({DEPENDENCY: graph[DEPENDENCY].direction != 2})
    assert rows(T.ToUndirected()(tree)) == rows(graph)


def test_self_loops_come_and_go_with_their_attributes(graph):
    loops = [row for row in rows(graph) if row[0] == row[1]]
    others = [row for row in rows(graph) if row[0] != row[1]]
    for add in (T.AddSelfLoops(), T.AddSelfLoops("in_target")):
        added = rows(add(graph))
        assert [row[:4] for row in added] == sorted(row[:4] for row in others + 2 * loops)
    assert rows(T.AddRemainingSelfLoops()(graph)) == rows(graph)
    bare = T.RemoveSelfLoops()(graph)
    assert rows(bare) == others
    assert rows(T.AddSelfLoops()(bare)) == sorted(others + [(*r[:4], 1, 1) for r in loops])


def test_edges_can_still_be_filtered_by_hand():
    graph = built()[0]
    edges, expected = graph[DEPENDENCY], [row for row in rows(graph) if row[3] == 1]
    down = edges.direction == 1
    edges.edge_index = edges.edge_index[:, down]
    for name in COLUMNS:
        edges[name] = edges[name][down]
    assert rows(graph) == expected


@pytest.mark.parametrize(
    "subset", [torch.tensor([0, 3, 5]), torch.tensor([1, 0, 0, 1, 0, 1] + [0] * 4) > 0]
)
@pytest.mark.parametrize("through", [lambda graph: graph, lambda graph: graph.clone(), reloaded])
def test_subgraph(subset, through):
    graph = through(built(token_columns=["lemma"])[0])
    part = graph.subgraph({"word": subset})
    assert part["word"].text == ["Cats", "chase", "mice"]
    assert part["word"].lemma == ["cat", "chase", "mouse"]
    new = {0: 0, 3: 1, 5: 2}
    inside = [(new[a], new[b], *rest) for a, b, *rest in rows(graph) if {a, b} <= new.keys()]
    assert rows(part) == inside and len(inside) == 7
    assert part.validate() and part[PART_OF].edge_index.tolist() == [[0, 1, 2], [0, 0, 0]]


def test_to_homogeneous():
    graph = built(transforms=NAMES)[0]
    flat = graph.to_homogeneous()
    assert (flat.num_nodes, flat.num_edges) == (graph.num_nodes, graph.num_edges)
    assert flat.relation[flat.edge_type == 0].equal(graph[DEPENDENCY].relation)


@pytest.mark.parametrize("transforms", [(), NAMES])
def test_to_hetero_runs_on_a_batch(transforms):
    class Network(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = SAGEConv(4, 4), SAGEConv(4, 2)

        def forward(self, x, edge_index):
            return self.second(self.first(x, edge_index), edge_index)

    batch = Batch.from_data_list(built(transforms=transforms))
    x = {kind: torch.ones(count, 4) for kind, count in batch.num_nodes_dict.items()}
    out = to_hetero(Network(), batch.metadata())(x, batch.edge_index_dict)
    assert {kind: len(states) for kind, states in out.items()} == batch.num_nodes_dict


def test_networkx_gets_added_types_and_parallel_edges():
    graph = built(transforms=NAMES)[0]
    network = to_networkx(graph)
    assert isinstance(network, nx.MultiDiGraph)
    assert (len(network), network.number_of_edges()) == (graph.num_nodes, graph.num_edges)
    assert network.nodes["stance_target:0"] == {
        "type": "stance_target",
        "text": "cats",
        "node_id": 0,
    }
    assert {edge["type"] for edge in network["w2"]["w3"].values()} == {"dependency", "negates"}
