from math import log

import pytest
import torch

from graphbias.nn.aggregator import AggregatorLayer
from graphbias.nn.heads import NEVER
from graphbias.nn.interactive import InteractiveBlock
from graphbias.nn.losses import agreement_loss, cue_loss, type_loss


def test_a_block_matches_values_worked_out_by_hand():
    block = InteractiveBlock(1)
    for layer, weight, bias in ((block.within, 2.0, -3.0), (block.across, 1.0, 0.5)):
        torch.nn.init.constant_(layer.linear.weight, weight)
        torch.nn.init.constant_(layer.linear.bias, bias)
    # Words 0 and 1 are linked, and word 2 has only its loop.
    edge_index = torch.tensor([[0, 1, 2, 0, 1], [0, 1, 2, 1, 0]])
    in_target, cross_target = torch.tensor([[2.0, 4, 1, 3, 3], [1, 1, 3, 2, 2]])
    # In-target: (2·1 + 3·4)/6 = 7/3, (4·4 + 3·1)/8 = 19/8 and 2/2 = 1. Then relu(2x − 3).
    first = [5 / 3, 7 / 4, 0]
    expected = [(first[0] + 2 * first[1]) / 4 + 0.5, (first[1] + 2 * first[0]) / 4 + 0.5, 0.5]
    out = block(torch.tensor([[1.0], [4], [2]]), edge_index, in_target, cross_target)
    assert out.flatten().tolist() == pytest.approx(expected)


def test_a_sentence_hears_only_those_that_it_has_an_edge_from():
    torch.manual_seed(0)
    layer, x = AggregatorLayer(8, 2, dropout=0), torch.randn(3, 8)
    edge_index = torch.tensor([[0, 1, 2, 0], [0, 1, 2, 1]])
    before, attention = layer(x, edge_index)
    x[0] = torch.randn(8)
    moved = (layer(x, edge_index)[0] != before).any(dim=1)
    assert moved.tolist() == [True, True, False]
    assert (attention[1] + attention[3]).item() == pytest.approx(1)


def test_a_type_label_is_a_set_of_allowed_types():
    logits = torch.tensor([0.1, 0.2, 0.3, 0.4]).log().expand(3, 4)
    allowed = torch.tensor([[0, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0]]).bool()
    assert type_loss(logits, allowed).tolist() == pytest.approx([-log(0.2), -log(0.4), 0])


def test_the_heads_agree_when_the_types_imply_the_same_probability_of_bias():
    types = torch.tensor([[0.0, log(2), NEVER, NEVER]]).expand(2, 4)  # Odds of 3 to 1.
    binary = torch.tensor([[0, log(3)], [0, 0]])
    expected = [0, 0.5 * log(0.5 / 0.25) + 0.5 * log(0.5 / 0.75)]
    assert agreement_loss(binary, types).tolist() == pytest.approx(expected, abs=1e-6)


def test_words_with_unknown_cues_cost_nothing():
    losses = cue_loss(torch.zeros(3), torch.tensor([1.0, 0, -1]))
    assert losses.tolist() == pytest.approx([log(2), log(2), 0])
