from math import exp, log
from types import SimpleNamespace

import pytest
import torch
from torch_geometric.data import Batch, HeteroData
from torch_geometric.nn import RGCNConv

from graphbias.nn.batches import WITHIN
from graphbias.nn.conv.aggregator import AggregatorLayer
from graphbias.nn.conv.interactive_block import InteractiveBlock
from graphbias.nn.conv.relational_conv import RelationalConv
from graphbias.nn.heads import NEVER
from graphbias.nn.losses import agreement_loss, cue_loss, type_loss
from graphbias.nn.models.tpdg import TPDG
from graphs import DEPENDENCY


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
    edges = SimpleNamespace(edge_index=edge_index, in_target=in_target, cross_target=cross_target)
    out = block(torch.tensor([[1.0], [4], [2]]), edges)
    assert out.flatten().tolist() == pytest.approx(expected)


def test_tpdgs_readout_matches_values_worked_out_by_hand():
    def document(states):
        """Words that are a token each, with only their loops, which weigh 1."""
        graph, loops = HeteroData(), torch.arange(len(states)).repeat(2, 1)
        graph["token"].x, graph["word"].num_nodes = torch.tensor(states), len(states)
        graph[WITHIN].edge_index, ones = loops, torch.ones(len(states))
        graph[DEPENDENCY].update({"edge_index": loops, "in_target": ones, "cross_target": ones})
        return graph

    network = TPDG(width=2, classes=2, layers=1)
    block = network.blocks[0]
    for layer, scale in ((block.within.linear, 2), (block.across.linear, 2), (network.classify, 1)):
        layer.weight.data, layer.bias.data = scale * torch.eye(2), torch.zeros(2)
    batch = Batch.from_data_list([document([[1.0, 0], [1, 2], [-1, 1]]), document([[3.0, -4]])])
    # Each layer gives relu(2x / (1 + 1)), so g = relu(h), and its sum over the words is (2, 3).
    # The scores h · (2, 3) are 2, 8 and 1. Their softmax pools h, and not g.
    alpha = [exp(score) / (exp(2) + exp(8) + exp(1)) for score in (2, 8, 1)]
    pooled = [alpha[0] + alpha[1] - alpha[2], 2 * alpha[1] + alpha[2]]
    output = network(batch["token"].x, None, batch)
    assert output.words.tolist() == pytest.approx([*alpha, 1])
    assert output.logits.flatten().tolist() == pytest.approx([*pooled, 3, -4])


def test_the_relational_convolution_equals_pygs():
    torch.manual_seed(0)
    ours, theirs = RelationalConv(4, relations=5, bases=3), RGCNConv(4, 4, 5, num_bases=3)
    theirs.comp.data, theirs.weight.data = ours.mix, ours.bases.weight.T.contiguous().view(3, 4, 4)
    theirs.root.data, theirs.bias.data = ours.root.weight.T, ours.root.bias
    graph = torch.randn(6, 4), torch.randint(6, (2, 40)), torch.randint(5, (40,))
    assert torch.allclose(ours(*graph), theirs(*graph), atol=1e-5)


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
