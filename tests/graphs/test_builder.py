import copy
import gc
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from spacy.tokens import Doc
from torch_geometric.data import Batch

from graphs import (
    CONTEXT,
    DEPENDENCY,
    PART_OF,
    RELATIONS,
    DocumentGraph,
    DocumentGraphBuilder,
    UserError,
    relation_name,
    to_networkx,
)
from graphs.schema import relation_id


@pytest.fixture
def graph(doc):
    words = ["Cats", "sleep", "\n", "Go"]
    deps = ["nsubj", "ROOT", "dep", "ROOT"]
    parsed = Doc(doc("").vocab, words, [True, False, False, False], heads=[1, 1, 1, 3], deps=deps)
    return DocumentGraphBuilder().transform([parsed])[0]


def test_the_layout(graph):
    words, sentences, edges = graph["word"], graph["sentence"], graph[DEPENDENCY]
    assert words.text == ["Cats", "sleep", "Go"]
    assert words.span.tolist() == [[0, 4], [5, 10], [11, 13]]
    assert "x" not in words
    assert sentences.span.tolist() == [[0, 10], [11, 13]]
    assert sentences.position.tolist() == [0, 1]
    assert edges.edge_index.tolist() == [[0, 1, 0, 1, 2], [0, 0, 1, 1, 2]]
    assert edges.direction.tolist() == [0, 1, 2, 0, 0]
    assert " ".join(map(relation_name, edges.relation.tolist())) == "self nsubj nsubj self self"
    assert graph[PART_OF].edge_index.tolist() == [[0, 1, 2], [0, 0, 1]]
    assert edges.in_target.dtype == torch.float32 and words.span.dtype == torch.long


def test_unfitted_every_weight_is_one(graph):
    for store in (graph["word"], graph[DEPENDENCY]):
        assert set(store.in_target.tolist() + store.cross_target.tolist()) == {1}


def test_a_graph_is_what_pyg_itself_would_build(graph, same):
    public = DocumentGraph.from_dict(graph.to_dict())
    assert vars(graph).keys() == vars(public).keys()
    for ours, theirs in zip(graph.stores, public.stores, strict=True):
        assert type(ours) is type(theirs) and vars(ours).keys() == vars(theirs).keys()
        assert ours._parent() is graph
    assert graph.validate() and same(copy.deepcopy(graph), public)


def test_relation_ids_are_stable():
    labels = ["self", "unheard-of", "ROOT", "nsubj", "nsubj:pass", "dobj", "vo"]
    assert [relation_id(label) for label in labels] == [0, 1, 2, 29, 29, 45, 100]
    assert relation_name(RELATIONS - 1) == "other"


def test_batches_shift_membership_and_keep_empty_graphs(same):
    graphs = DocumentGraphBuilder().transform([[], "Hi", ["Go", "", "Stop"], ""])
    batch = Batch.from_data_list(graphs)
    assert batch["word"].ptr.tolist() == [0, 0, 1, 3, 3]
    assert batch["sentence"].ptr.tolist() == [0, 0, 1, 4, 5]
    assert batch[PART_OF].edge_index.tolist() == [[0, 1, 2], [0, 1, 3]]
    assert all(map(same, batch.to_data_list(), graphs))


def test_a_graph_owns_its_storage(doc):
    for store in DocumentGraphBuilder().fit_transform([doc("a b")] * 50)[7].stores:
        for value in filter(torch.is_tensor, store.values()):
            assert value.is_contiguous() and value.untyped_storage().nbytes() == value.nbytes


@pytest.mark.parametrize(
    ("options", "attended"),
    [
        ({}, "01234 01234 01234 01234 01234"),
        ({"max_context": 3}, "012 012 123 234 234"),
        ({"context": "window"}, "012 0123 01234 1234 234"),
        ({"context": "window", "window": 1}, "01 012 123 234 34"),
        ({"context": "none"}, "0 1 2 3 4"),
    ],
)
def test_context(options, attended):
    source, target = (
        DocumentGraphBuilder(**options).transform(["", [""] * 5])[1][CONTEXT].edge_index
    )
    found = ("".join(map(str, source[target == row].tolist())) for row in range(5))
    assert " ".join(found) == attended


def test_context_edges_grow_linearly():
    graph = DocumentGraphBuilder().transform([["Yes"] * 5000])[0]
    assert graph["sentence"].num_nodes == 5000
    assert graph[CONTEXT].num_edges == 5000 * 128


def test_vocabulary_ids_ignore_case(doc):
    builder = DocumentGraphBuilder(min_texts=1).fit([doc("b A")])
    assert builder.vocabulary_ == ["", "a", "b"]
    assert builder.transform([doc("B new a")])[0]["word"].vocab_id.tolist() == [2, 0, 1]


def test_words_get_the_pipelines_vectors(tiny_nlp):
    full, empty = DocumentGraphBuilder(tiny_nlp).transform(["Dog \ud800 cat", ""])
    assert full["word"].x.tolist() == [[3, 4], [0, 0], [1, 2]]
    assert empty["word"].x.shape == (0, 2)
    assert "x" not in DocumentGraphBuilder(tiny_nlp, vectors=False).transform(["cat"])[0]["word"]


@pytest.mark.parametrize("wrap", [np.array, tuple, lambda rows: pd.Series(rows, index=[9, 0, 0])])
def test_rows_are_taken_by_position(same, wrap):
    columns = (["a b", "a c", "b d"], ["x", "y", "x"], [0, 1, 1], [5, 6, 7])
    expected = DocumentGraphBuilder(min_texts=1).fit_transform(*columns)
    assert all(
        map(same, DocumentGraphBuilder(min_texts=1).fit_transform(*map(wrap, columns)), expected)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["text"], "documents is a single str"),
        ([pd.DataFrame({"text": ["a"]})], "single DataFrame"),
        ([["a"], "x"], "targets is a single str"),
        ([["a"], None, [0, 1]], "1 documents but 2 labels"),
        ([["a"], None, [0], []], "1 documents but 0 groups"),
        ([["a"], None, [{}]], "A label must be"),
        ([["a", None]], "position 1 is None"),
        ([[["a", 3]]], "position 0"),
        ([[]], "no documents"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(UserError, match=message):
        DocumentGraphBuilder().fit(*arguments)
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": "windows"}, "Did you mean window"),
        ({"formula": "ours"}, "default, paper"),
        ({"folds": 1}, "2 or more"),
        ({"window": 1.5}, "whole number"),
        ({"favor": "yes"}, "two different labels"),
        ({"favor": 1, "against": 1}, "two different labels"),
        ({"parser": None}, "Give a spaCy pipeline"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UserError, match=message):
        DocumentGraphBuilder(**options)


def test_networkx_export_survives_graphml_and_json(graph, tmp_path):
    network = to_networkx(graph)
    assert network.nodes["w1"]["text"] == "sleep"
    assert network.edges["w1", "w0"]["direction"] == "to_dependent"
    assert network.edges["w2", "s1"] == {"type": "part_of"}
    assert network.number_of_edges() == graph.num_edges
    nx.write_graphml(network, tmp_path / "graph.graphml")
    stored = json.dumps(nx.node_link_data(network, edges="edges"))
    from_json = nx.node_link_graph(json.loads(stored), edges="edges")
    for read in (nx.read_graphml(tmp_path / "graph.graphml"), from_json):
        assert dict(read.nodes) == dict(network.nodes) and dict(read.edges) == dict(network.edges)
