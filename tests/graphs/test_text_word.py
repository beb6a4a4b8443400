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
    # From the mean of 2, the texts with "ban" lie at 3 and 1: twice their mean is 4.
    votes = graph.spread(values, strength=2, steps=1)
    assert [votes(words)[0] for words in (["BAN"], ["love"], ["ban", "love"], ["new"])] == (
        pytest.approx([4, -4, 0, 0])
    )
    # A step later they lie at 7 and 5.
    assert graph.spread(values, strength=2, steps=2)(["ban"])[0] == pytest.approx(12)


def test_texts_that_share_nothing_add_nothing():
    assert TextWordGraph.of([["a"], ["b"]]).spread(np.eye(2), 3)(["a"]).tolist() == [0, 0]
