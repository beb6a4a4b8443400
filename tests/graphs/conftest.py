import pytest
import spacy
import torch
from spacy.tokens import Doc


@pytest.fixture(scope="session")
def doc():
    """Makes a Doc of one sentence, in which each word is the head of the next."""
    vocab = spacy.blank("en").vocab

    def make(text):
        words = text.split()
        heads = [max(position - 1, 0) for position in range(len(words))]
        deps = ["dobj" if position else "ROOT" for position in range(len(words))]
        return Doc(vocab, words=words, heads=heads, deps=deps)

    return make


@pytest.fixture(scope="session")
def same():
    """Tells whether two graphs are equal in every attribute, exactly."""

    def plain(graph):
        return {
            (kind, name): (value.dtype, value.tolist()) if torch.is_tensor(value) else value
            for kind, store in graph.to_dict().items()
            for name, value in store.items()
        }

    return lambda first, second: plain(first) == plain(second)


@pytest.fixture
def tiny_nlp():
    """An untrained pipeline with a parser and two word vectors."""
    nlp = spacy.blank("en")
    nlp.vocab.set_vector("cat", torch.tensor([1.0, 2.0]).numpy())
    nlp.vocab.set_vector("dog", torch.tensor([3.0, 4.0]).numpy())
    nlp.add_pipe("parser").add_label("nsubj")
    nlp.initialize()
    nlp("cat")  # The first call resizes the model, and so changes its digest.
    return nlp
