import pytest

from graphs import CONTEXT, DEPENDENCY, PART_OF, REV_PART_OF, DocumentGraphBuilder, UserError
from graphs.transforms import NAMES, DropEdges, SetEdgeWeights, ShuffleEdges

KEPT = {PART_OF, REV_PART_OF, CONTEXT}


@pytest.fixture(scope="module")
def graph():
    texts = [["Old trams are not great at all.", "I love trams a lot."], "Buses are great."]
    builder = DocumentGraphBuilder(min_texts=1, transforms=NAMES)
    return builder.fit_transform(texts, ["trams", "buses"])[0]


def changed(before, after):
    assert before.edge_types == after.edge_types and after.validate()
    return {k for k in before.edge_types if not before[k].edge_index.equal(after[k].edge_index)}


def test_dropping_keeps_self_loops_and_the_documents_structure(graph):
    dropped = DropEdges()(graph)
    assert changed(graph, dropped) == set(graph.edge_types) - KEPT
    loops, words = dropped[DEPENDENCY], graph["word"]
    assert loops.edge_index.tolist() == [list(range(words.num_nodes))] * 2
    assert loops.in_target.equal(2 * words.in_target) and not loops.relation.any()
    assert dropped.num_edges == loops.num_edges + sum(graph[kind].num_edges for kind in KEPT)


@pytest.mark.parametrize(
    "given", ["mentions", ["rev_mentions"], ("word", "mentions", "stance_target")]
)
def test_a_named_type_brings_its_reverse(graph, given):
    assert {k[1] for k in changed(graph, DropEdges(given)(graph))} == {"mentions", "rev_mentions"}


def test_shuffling_moves_words_within_their_sentences(graph, same):
    shuffled = ShuffleEdges()(graph)
    assert same(shuffled, ShuffleEdges()(graph))
    assert {"dependency", "mentions", "negates"} <= {k[1] for k in changed(graph, shuffled)}
    assert not changed(graph, shuffled) & KEPT
    edges, sentence = shuffled[DEPENDENCY], graph[PART_OF].edge_index[1]
    assert sentence[edges.edge_index].equal(sentence[graph[DEPENDENCY].edge_index])
    assert edges.relation.equal(graph[DEPENDENCY].relation)
    assert edges.in_target.equal(graph["word"].in_target[edges.edge_index].sum(dim=0))
    assert shuffled["rev_mentions"].edge_index.equal(shuffled["mentions"].edge_index.flip(0))


def test_the_shuffle_is_the_one_that_stored_models_were_trained_with(doc):
    [graph] = DocumentGraphBuilder(transforms=ShuffleEdges()).transform([doc("a b c d e f")])
    edges = graph[DEPENDENCY]
    assert edges.edge_index[0, edges.direction == 0].tolist() == [2, 3, 4, 5, 1, 0]


def test_edge_weights(graph):
    edges = graph[DEPENDENCY]
    assert not edges.in_target.equal(edges.cross_target)
    expected = {
        "uniform": edges.in_target**0,
        "in-target": edges.in_target,
        "cross-target": edges.cross_target,
    }
    for choice, weights in expected.items():
        after = SetEdgeWeights(choice)(graph)[DEPENDENCY]
        assert after.in_target.equal(weights) and after.cross_target.equal(weights)


def test_mistakes_are_refused(graph):
    with pytest.raises(UserError, match="Did you mean dependency"):
        DropEdges("dependencies")(graph)
    with pytest.raises(UserError, match="nothing would change"):
        ShuffleEdges([])
    with pytest.raises(UserError, match="Did you mean in-target"):
        SetEdgeWeights("in_target")
