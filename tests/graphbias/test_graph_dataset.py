import numpy as np
import pytest
import torch
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.loader import DataLoader
from torch_geometric.nn import HeteroConv, HGTConv, SAGEConv, global_mean_pool, to_hetero
from torch_geometric.transforms import ToUndirected

from graphbias import GraphDataset, UserError
from graphbias.models.featurizer import Featurizer
from graphs import DEPENDENCY, PART_OF


@pytest.fixture(scope="module")
def make(tiny, tmp_path_factory):
    root = tmp_path_factory.mktemp("graphs")
    return lambda table, **more: GraphDataset(table, root, encoder=tiny["encoder"], **more)


@pytest.fixture(scope="module")
def dataset(make, posts):
    return make(posts[:72], transforms=["target", "lexicon"])


def test_graphs_have_states_on_every_node_and_their_rows_label(dataset, posts):
    assert (len(dataset), dataset.num_classes) == (72, 3)
    assert [dataset.classes[graph.y] for graph in dataset] == posts["label"][:72].tolist()
    graph = dataset[0]
    assert graph["word"].text == ["I", "think", "solar", "power", "is", "wonderful", "."]
    assert {x.size(1) for x in graph.x_dict.values()} == {32} and len(graph.x_dict) == 4
    assert graph["sentence"].x[0] == pytest.approx(graph["word"].x.mean(dim=0), abs=2e-3)
    assert graph["word"].x.std(dim=0).min() > 0
    assert ToUndirected()(graph)[DEPENDENCY].relation.max() == graph[DEPENDENCY].relation.max()


def test_hgt_learns_from_it(dataset):
    torch.manual_seed(0)
    conv, head = HGTConv(32, 16, dataset.metadata(), heads=2), torch.nn.Linear(16, 3)
    optimizer = torch.optim.Adam([*conv.parameters(), *head.parameters()], lr=0.03)
    batch = next(iter(DataLoader(dataset, batch_size=72)))
    for _ in range(40):
        words = conv(batch.x_dict, batch.edge_index_dict)["word"]
        logits = head(global_mean_pool(words, batch["word"].batch))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(logits, batch.y).backward()
        optimizer.step()
    assert (logits.argmax(dim=1) == batch.y).float().mean() > 0.9


class Sage(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = SAGEConv((-1, -1), 3)

    def forward(self, x, edge_index):
        return self.conv(x, edge_index)


class Classifier(torch.nn.Module):
    def __init__(self, edge_types):
        super().__init__()
        self.conv = HeteroConv({kind: SAGEConv(32, 3) for kind in edge_types})

    def forward(self, x_dict, edge_index_dict):
        return sum(x.sum(0, keepdim=True) for x in self.conv(x_dict, edge_index_dict).values())


def test_to_hetero_and_gnn_explainer_take_it_as_it_is(dataset):
    graph = dataset[0]
    out = to_hetero(Sage(), dataset.metadata())(graph.x_dict, graph.edge_index_dict)
    assert out["sentence"].shape == (1, 3)
    config = {"mode": "multiclass_classification", "task_level": "graph", "return_type": "raw"}
    model = Classifier(graph.edge_types)
    explainer = Explainer(model, GNNExplainer(epochs=3), "model", config, "object", "object")
    explanation = explainer(graph.x_dict, graph.edge_index_dict)
    assert explanation[DEPENDENCY].edge_mask.shape == graph[DEPENDENCY].relation.shape


def test_only_the_labels_of_training_rows_shape_a_graph(make, posts):
    def weights(rows):
        return torch.cat([graph[DEPENDENCY].in_target for graph in make(rows)]).tolist()

    rows = posts[:108].assign(split=np.where(posts.index[:108] < 84, "Training", "test"))
    other = rows["label"][::-1].tolist()
    tests_changed = rows.assign(label=rows["label"].where(rows.index < 84, other))
    assert make(rows).splits == {"train": [*range(84)], "test": [*range(84, 108)]}
    assert weights(rows) == weights(tests_changed) != weights(rows.assign(label=other))
    unsplit = rows.drop(columns="split")
    for whole in (unsplit, rows.assign(split="train")):
        assert weights(whole) == weights(whole.assign(label=other))


def test_it_is_built_once_for_a_table_and_its_settings(make, posts, tmp_path, monkeypatch):
    builds, read = [], Featurizer.fit_read
    monkeypatch.setattr(Featurizer, "fit_read", lambda *a: builds.append(1) or read(*a))
    posts[:7].to_csv(tmp_path / "posts.csv", index=False)
    first = make(posts[:7])
    assert make(tmp_path / "posts.csv")[6]["word"].x.equal(first[6]["word"].x) and len(builds) == 1
    make(posts[1:8]), make(posts[:7], depth=1)
    assert len(builds) == 3
    (first._folder / "2.safetensors").write_bytes(b"cut")
    with pytest.raises(UserError, match="damaged"):
        first[2]


def test_blank_texts_and_labels_keep_their_rows(make):
    dataset = make({"text": ["Fine.", "", "Bad."], "label": ["good", "bad", "NA"]})
    batch = next(iter(DataLoader(dataset, batch_size=3)))
    assert batch.y.tolist() == [1, 0, -100] and batch["word"].batch.tolist() == [0, 0, 2, 2]


def test_an_articles_labels_are_on_its_sentences(make, sentences):
    dataset = make(sentences[:12], task="bias")
    assert len(dataset) == 2 and dataset[1]["sentence"].row.tolist() == [*range(6, 12)]
    labels = [dataset.classes[y] for y in dataset[1]["sentence"].y]
    assert labels == sentences["label"][6:12].tolist()
    assert dataset[1][PART_OF].edge_index[1].max() == 5
    divided = make(sentences[:6].assign(split=["train"] * 4 + ["test"] * 2), task="bias")
    assert divided[divided.splits["test"][0]]["sentence"].row.tolist() == [4, 5]
