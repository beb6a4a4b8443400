import numpy as np
import pytest

from graphs import TextWordGraph

TEXTS = [["Ban", "it", "!"], ["ban", "now", "!"], ["love", "wind"], ["love", "sun"]]


def test_only_shared_words_become_nodes():
    graph = TextWordGraph.of(TEXTS).to_pyg()
    assert graph["word"].text == ["ban", "love"]
    assert graph["text", "holds", "word"].edge_index.tolist() == [[0, 1, 2, 3], [0, 0, 1, 1]]
    assert graph["text", "holds", "word"].edge_weight.tolist() == pytest.approx([1] * 4)


def test_spreading_matches_values_worked_out_by_hand():
    graph, values = TextWordGraph.of(TEXTS), np.array([[5.0], [3], [1], [-1]])
    # From the mean of 2, they lie at 3, 1, -1 and -3, with a standard deviation of the root of 5.
    votes, half = graph.spread(values, strength=0.5), 5**0.5 / 2
    collected = [votes(words)[0] for words in (["BAN"], ["love"], ["ban", "love"], ["new"])]
    assert collected == pytest.approx([half, -half, 0, 0])


def test_texts_that_share_nothing_add_nothing():
    assert TextWordGraph.of([["a"], ["b"]]).spread(np.eye(2), 3)(["a"]).tolist() == [0, 0]
