"""Words against the pieces that the encoder really makes of seeded random texts."""

import random
import unicodedata

import numpy as np
import pytest
import torch
from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer

from graphbias.encoders import encoder
from graphs import Parser, align_pieces, pool_pieces
from tests.graphs.awkward import awkward_text


@pytest.fixture(scope="module")
def texts():
    chance = random.Random(0)
    return [awkward_text(chance, 30) for _ in range(60)]


@pytest.mark.parametrize(("max_length", "hypothesis"), [(512, None), (32, "the cat")])
@pytest.mark.parametrize(
    "kind", [BertWordPieceTokenizer, ByteLevelBPETokenizer, SentencePieceUnigramTokenizer]
)
def test_each_word_gets_its_own_pieces(texts, monkeypatch, kind, max_length, hypothesis):
    tokenizer = kind()
    unknown = {"unk_token": "<unk>", "special_tokens": ["<unk>"]} if "Uni" in kind.__name__ else {}
    # Few texts, so that others hold characters that it never saw.
    taught = [*map(encoder.valid_text, texts[:4]), "the cat"]
    tokenizer.train_from_iterator(taught, vocab_size=300, show_progress=False, **unknown)
    monkeypatch.setattr(encoder, "_tokenizer", lambda pretrained: tokenizer)
    reader = encoder.Encoder(None, 1, 1, 8, max_length, False, "fp32", torch.device("cpu"))
    encoded = reader.encode([(text, hypothesis) for text in texts], store=False)
    assert any(len(pieces.lengths) > 1 for pieces in encoded) == (max_length == 32)
    for text, pieces, parse in zip(texts, encoded, Parser().parse(texts), strict=True):
        words, spans = np.reshape(parse.word_spans, (-1, 2)), pieces.spans
        alignment = align_pieces(words, spans)
        shared = np.minimum(spans[:, 1:], words[:, 1]) > np.maximum(spans[:, :1], words[:, 0])
        assert alignment.T.tolist() == np.argwhere(shared).tolist()
        assert spans.max(initial=0) <= len(text)
        pooled = pool_pieces(torch.ones(len(spans), 1), alignment, len(words))
        for (start, end), found in zip(words, pooled, strict=True):
            # Tokenizers drop controls, lone accents and the like. Such a word keeps its node.
            visible = any(unicodedata.category(c)[0] in "LNP" for c in text[start:end])
            assert found == 1 or not visible, ascii(text[start:end])
