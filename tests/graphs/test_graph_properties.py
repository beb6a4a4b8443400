"""What holds for the graph of any text, tried on seeded random ones."""

import random

import networkx as nx
import pytest
from torch_geometric.data import Batch

from graphs import CONTEXT, DEPENDENCY, PART_OF, RELATIONS, REV_PART_OF, DocumentGraphBuilder
from tests.graphs.awkward import awkward_text


def pairs(edges):
    return list(map(tuple, edges.edge_index.T.tolist()))


@pytest.mark.parametrize("seed", range(8))
def test_the_invariants_of_a_graph(same, seed):
    chance = random.Random(seed)
    texts = [awkward_text(chance) for _ in range(12)]
    given = [[awkward_text(chance, 5) for _ in range(chance.randint(1, 5))] for _ in range(6)]
    documents = texts + given
    targets, labels = (chance.choices(some, k=18) for some in ("ab", ["favor", "against", "none"]))
    builder = DocumentGraphBuilder(
        min_texts=1 + seed % 2,
        context=chance.choice(["document", "window", "none"]),
        max_context=chance.choice([2, 128]),
    )
    graphs = builder.fit_transform(documents, targets, labels)
    for document, graph in zip(documents, graphs, strict=True):
        graph.validate()
        assert set(graph.edge_types) == {DEPENDENCY, PART_OF, REV_PART_OF, CONTEXT}
        assert graph[REV_PART_OF].edge_index.equal(graph[PART_OF].edge_index.flip(0))
        words, sentences = graph["word"], graph["sentence"]
        assert "".join("".join(words.text).split()) == "".join("".join(document).split())
        if isinstance(document, str):
            assert [document[start:end] for start, end in words.span.tolist()] == words.text
        else:
            assert sentences.num_nodes == len(document)
        for nodes in (words, sentences):
            assert (nodes.span.flatten().diff() >= 0).all()
        word, sentence = graph[PART_OF].edge_index
        assert word.tolist() == list(range(words.num_nodes))
        assert (sentences.span[sentence, 0] <= words.span[:, 0]).all()
        assert (words.span[:, 1] <= sentences.span[sentence, 1]).all()
        for kind, nodes in ((DEPENDENCY, words), (CONTEXT, sentences)):
            edges = pairs(graph[kind])
            assert len(set(edges)) == len(edges)
            # Past max_context, each sentence attends to the one window that it is central in.
            if kind == DEPENDENCY or nodes.num_nodes <= builder.max_context:
                assert set(edges) == {(b, a) for a, b in edges}
            assert sum(a == b for a, b in edges) == nodes.num_nodes
        edges = graph[DEPENDENCY]
        assert sentence[edges.edge_index[0]].equal(sentence[edges.edge_index[1]])
        links = [(a, b) for a, b in pairs(edges) if a < b]
        assert not links or nx.is_forest(nx.Graph(links))
        assert ((edges.relation >= 0) & (edges.relation < RELATIONS)).all()
        for weights in (edges.in_target, edges.cross_target):
            assert (weights.isfinite() & (weights >= 0)).all()
    batch = Batch.from_data_list(graphs)
    word, sentence = batch[PART_OF].edge_index
    assert batch["word"].batch[word].equal(batch["sentence"].batch[sentence])
    together = builder.transform(documents, targets)
    for document, target, graph in zip(documents, targets, together, strict=True):
        assert same(graph, builder.transform([document], [target])[0])
