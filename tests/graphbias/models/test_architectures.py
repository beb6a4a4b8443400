"""Named GNNs, users' own, and PyG's convolutions, on the estimators."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
import torch
import torch_geometric.nn as pyg
from torch_geometric.transforms import BaseTransform, VirtualNode

import graphbias
from graphbias import BiasDetector, StanceClassifier, UserError
from graphbias.models.identity import plain
from graphbias.nn.conv.any_conv import call_conv, make_conv
from graphs import DEPENDENCY, DocumentGraphBuilder
from graphs.transforms import DropEdges

ALL = ["target", "mentions", "lexicon", "negation"]


class AddLength(BaseTransform):
    """A node with features of its own."""

    def __init__(self, scale=0.1):
        self.scale = scale

    def forward(self, data):
        words = torch.arange(data["word"].num_nodes)
        data["length"].x = torch.tensor([[self.scale * len(words)]])
        data["length", "of", "word"].edge_index = torch.stack([0 * words, words])
        return data


class Lazy(torch.nn.Module):
    """PyG's usual way to write it: widths of -1, and the graph's own ``edge_index_dict``."""

    def __init__(self, channels, metadata):
        super().__init__()
        self.conv = pyg.HeteroConv({kind: pyg.SAGEConv((-1, -1), channels) for kind in metadata[1]})
        self.metadata, self.never_called = metadata, pyg.Linear(-1, 2)

    def forward(self, x_dict, batch):
        assert batch.metadata() == self.metadata and list(x_dict) == self.metadata[0]
        assert not {"y", "cue", "weight", "types"} & set(batch.keys())
        return self.conv(x_dict, batch.edge_index_dict)


@pytest.mark.parametrize("gnn", ["interactive", "rgcn", "gat", "hgt"])
def test_each_architecture_reads_added_types_and_is_saved_whole(tiny, posts, tmp_path, gnn):
    rows = posts[:72].assign(text=posts["text"][:72] + " It is not a great plan.")
    settings = tiny | {"gnn": gnn, "transforms": ALL, "learning_rate": 0.02}
    model = StanceClassifier(**settings).fit(rows, rows["label"])
    odd = [("Yes", "tolls"), ("🙂", "tolls"), ("\u200b", "x"), *rows[["text", "target"]].values[:5]]
    together = model.predict_proba([tuple(row) for row in odd])
    alone = np.vstack([model.predict_proba([tuple(row)]) for row in odd])
    assert together == pytest.approx(alone, abs=1e-4)
    model.save(tmp_path / "model")
    loaded = graphbias.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(rows), model.predict_proba(rows))
    loaded.featurizer_.builder.transforms.append(DropEdges(["mentions", "in_category"]))
    assert not np.allclose(loaded.predict_proba(rows), model.predict_proba(rows), atol=1e-6)


@pytest.mark.parametrize("gnn", ["rgcn", "hgt", Lazy])
def test_any_gnn_can_label_sentences_and_mark_cues(tiny, sentences, gnn):
    model = BiasDetector(**tiny | {"epochs": 5}, gnn=gnn, learning_rate=0.02, batch_size=16)
    model.fit(sentences, sentences["label"], cues=sentences["cues"], types=sentences["type"])
    assert model.score(sentences, sentences["label"]) > 0.9
    assert "shambles" in " ".join(model.predict_table(sentences)["predicted_cues"])


def test_a_users_gnn_and_transform_must_be_given_again(tiny, posts, tmp_path):
    own = {"gnn": Lazy, "transforms": ["negation", AddLength()]}
    model = StanceClassifier(**tiny, **own).fit(posts[:48], posts["label"][:48])
    model.save(tmp_path / "model")
    with pytest.raises(UserError, match="the gnn Lazy"):
        graphbias.load(tmp_path / "model")
    with pytest.raises(UserError, match=r"transforms=\[AddLength\]"):
        graphbias.load(tmp_path / "model", gnn=Lazy)
    with pytest.raises(UserError, match="don't fit the module"):
        graphbias.load(tmp_path / "model", **own | {"gnn": lambda *_: torch.nn.Linear(1, 1)})
    loaded = graphbias.load(tmp_path / "model", **own)
    assert np.array_equal(loaded.predict_proba(posts), model.predict_proba(posts))


def test_a_transforms_parameters_are_part_of_its_identity():
    assert plain(AddLength(1)) == plain(AddLength(1)) != plain(AddLength(2))


def test_lambdas_of_one_file_differ_in_identity():
    scaled = [plain(lambda x, k=k: k * x) for k in (1, 2)]
    assert len({str(one) for one in [*scaled, plain(lambda x: -x), plain(lambda x: x.T)]}) == 4


@pytest.mark.parametrize("nodes", ["word", "sentence"])
def test_the_default_gnn_reads_a_transforms_features(tiny, posts, nodes):
    value = [1.0]

    def add_features(graph):
        graph[nodes].x = torch.full((graph[nodes].num_nodes, 1), value[0])
        return graph

    model = StanceClassifier(**tiny, transforms=add_features).fit(posts[:48], posts["label"][:48])
    before, value[0] = model.predict_proba(posts[:9]), 50.0
    assert not np.allclose(model.predict_proba(posts[:9]), before, atol=1e-4)


class Homogeneous(torch.nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.conv = pyg.SAGEConv(channels, channels)

    def forward(self, x, edge_index):
        return self.conv(x, edge_index)


def test_to_hetero_makes_a_gnn(tiny, posts):
    model = StanceClassifier(**tiny, gnn=lambda c, types: pyg.to_hetero(Homogeneous(c), types))
    assert model.fit(posts[:72], posts["label"][:72]).score(posts[:72], posts["label"][:72]) > 0.8


class Returns(torch.nn.Module):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def forward(self, x_dict, batch):
        return self.change(x_dict)


def only_on_long_texts(graph):
    return AddLength()(graph) if graph["word"].num_nodes > 7 else graph


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"gnn": lambda *_: Returns(lambda x: x["word"])}, "must return a dict"),
        ({"gnn": lambda *_: Returns(lambda x: {"word": x["word"][:, :2]})}, "Keep the shape"),
        ({"gnn": lambda *_: None}, "Return a torch.nn.Module"),
        ({"gnn": Homogeneous}, "made as gnn"),
        ({"transforms": VirtualNode()}, "VirtualNode.. failed"),
        ({"layer": pyg.APPNP}, "needs more than its width"),
        ({"layer": pyg.EdgeConv}, "Wrap it in a module"),
        ({"gnn": "sage"}, "gnn is 'sage'"),
        ({"transforms": [only_on_long_texts]}, "Only some graphs have the type"),
        ({"layer": "GCNconv"}, "Did you mean GCNConv"),
        ({"layer": pyg.PNAConv}, "needs more than its width"),
        ({"layer": lambda width: pyg.GATConv(width, width, heads=2)}, "concat=False"),
    ],
)
def test_mistakes_get_a_message(tiny, posts, settings, message):
    with pytest.raises(UserError, match=message):
        StanceClassifier(**tiny | settings).fit(posts[:48], posts["label"][:48])


class Unnamed(torch.nn.Module):
    def forward(self, h, edges, w):
        return h * w.mean()


@pytest.mark.parametrize(
    ("layer", "reads_weights"),
    [
        (pyg.GCNConv, True),
        ("GraphConv", True),
        (pyg.GATv2Conv, True),
        (pyg.TransformerConv, True),
        (pyg.ChebConv, True),
        (pyg.GINEConv, True),
        (lambda _: Unnamed(), True),
        (pyg.SAGEConv, False),
        (lambda width: pyg.SAGEConv(width, width), False),
        (lambda width: pyg.TransformerConv(width, width), False),
        (pyg.GINConv, False),
        (pyg.CGConv, False),
        (pyg.FastRGCNConv, False),
    ],
)
def test_pygs_convolutions_get_their_arguments_by_name(layer, reads_weights):
    torch.manual_seed(0)
    graph = DocumentGraphBuilder().transform(["Tolls are not a fair tax."])[0]
    edges = graph[DEPENDENCY]
    conv, x, weights = make_conv(layer, 4), torch.randn(7, 4), torch.rand(2, edges.num_edges)
    first, second = (call_conv(conv, x, edges, weight) for weight in weights)
    assert first.shape == x.shape and first.equal(second) != reads_weights


def test_a_convolution_of_pygs_is_saved_by_its_name(tiny, posts, tmp_path):
    model = StanceClassifier(**tiny, layer=pyg.GATConv).fit(posts[:24], posts["label"][:24])
    model.save(tmp_path / "model")
    loaded = graphbias.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(posts[:5]), model.predict_proba(posts[:5]))


def test_only_a_gnn_that_reads_edge_types_learns_a_task_planted_in_them(tiny):
    """Each text comes in both classes, which differ in the relation on its edges alone."""
    names = ["budget", "tax", "bridge", "bill", "route", "plan"]
    texts = [" ".join(words) for words in permutations(names, 3)]
    # The tiny encoder knows neither Greek letter, so the target reaches no state.
    rows = pd.DataFrame(product(texts, "αβ"), columns=["text", "target"])
    rows["label"] = rows["target"]
    train, test = rows[:160], rows[160:]

    def plant(graph):
        edges = graph[DEPENDENCY]
        edges.relation = torch.where(edges.direction > 0, 5 + (graph.target_text == "β"), 0)
        return graph

    def accuracy(**changes):
        settings = tiny | {"epochs": 8, "learning_rate": 0.02, "batch_size": 16, "dev_share": 0}
        model = StanceClassifier(**settings | changes, transforms=[plant])
        return model.fit(train, train["label"]).score(test, test["label"])

    assert accuracy(gnn="rgcn") > 0.95
    assert accuracy(gnn="rgcn", edges="none") == 0.5
    assert accuracy(gnn="interactive", weights="uniform") == 0.5
