import numpy as np
import pytest
import torch
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

from graphs import Parser, UserError, align_pieces, pool_pieces

TEXT = "I don't  think #NoWay's at https://t.co/x1?a=b 😀👍🏽 café can't"


def overlaps(words, pieces):
    return [
        [piece, word]
        for piece, span in enumerate(pieces)
        for word, other in enumerate(words)
        if set(range(*span)) & set(range(*other))
    ]


@pytest.mark.parametrize(
    "kind", [BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer]
)
def test_every_word_gets_the_pieces_that_overlap_it(kind):
    tokenizer = kind()
    tokenizer.train_from_iterator([TEXT, "don't think"] * 3, vocab_size=280, show_progress=False)
    pieces = tokenizer.encode(TEXT).offsets
    words = Parser().parse([TEXT])[0].word_spans
    alignment = align_pieces(words, pieces)
    assert alignment.T.tolist() == overlaps(words, pieces)
    assert set(alignment[1].tolist()) == set(range(len(words)))


@pytest.mark.parametrize("seed", range(10))
def test_pieces_may_be_empty_repeated_and_out_of_order(seed):
    chance = np.random.default_rng(seed)
    starts = np.arange(seed) * 3
    words = np.stack([starts, starts + chance.integers(1, 4, seed)], axis=1)
    starts = chance.integers(0, 30, 40)
    pieces = np.stack([starts, starts + chance.integers(0, 6, 40)], axis=1)
    assert align_pieces(torch.from_numpy(words), pieces).T.tolist() == overlaps(words, pieces)


def test_the_words_of_a_whole_batch_are_refused():
    with pytest.raises(UserError, match="one document at a time"):
        align_pieces([(0, 3), (4, 6), (0, 2)], [(0, 3)])


def test_pooling_takes_the_mean_and_keeps_words_without_pieces():
    states = torch.tensor([[9.0], [1.0], [3.0]], requires_grad=True)
    alignment = align_pieces([(0, 2), (2, 3), (4, 5)], [(0, 0), (0, 1), (1, 3)])
    pooled = pool_pieces(states, alignment, 3)
    assert pooled.tolist() == [[2], [3], [0]]
    pooled.sum().backward()
    assert states.grad.tolist() == [[0], [0.5], [1.5]]
    assert pool_pieces(states[:0], align_pieces([(0, 1)], []), 1).tolist() == [[0]]


def test_half_precision_does_not_overflow():
    states = torch.full((2, 1), 60000, dtype=torch.float16)
    assert torch.equal(pool_pieces(states, torch.tensor([[0, 1], [0, 0]]), 1), states[:1])
