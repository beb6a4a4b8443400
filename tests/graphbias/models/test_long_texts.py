import numpy as np
import pytest

from graphbias import BiasDetector, StanceClassifier
from graphbias.models import documents
from graphbias.models.documents import Document, in_parts
from graphbias.models.featurizer import Featurizer
from graphbias.nn.conv import aggregator

TEXT = "The budget is terrible. It starts in May.\n\n" * 60 + "It is a great idea 🙂.\n\n" * 40


@pytest.fixture
def small_parts(monkeypatch):
    """Parts of 1,000 bytes, and the sizes of the documents that were read."""
    sizes, examples = [], Featurizer._examples

    def spy(reader, some, *rest, **more):
        sizes.extend(len("".join(document.units).encode()) for document in some)
        return examples(reader, some, *rest, **more)

    monkeypatch.setattr(documents, "PART_BYTES", 1000)
    monkeypatch.setattr(Featurizer, "_examples", spy)
    return sizes


@pytest.mark.parametrize("content", [TEXT, [TEXT], ["Short.", TEXT, *["One more."] * 30]])
def test_parts_hold_every_word_and_each_row_counts_once(small_parts, content):
    whole = Document(content, list(range(1 if isinstance(content, str) else len(content))))
    parts = list(in_parts([whole]))
    assert (
        " ".join(t for part in parts for t in part.units).split() == " ".join(whole.units).split()
    )
    shares = [part.share for part in parts for _ in part.rows]
    assert np.bincount(documents.rows_of(parts), shares) == pytest.approx(1)


def test_a_long_text_is_read_in_parts_with_nearly_the_same_result(tiny, posts, request):
    model = StanceClassifier(**tiny | {"probe_c": 0.01}).fit(posts, posts["label"])
    rows = [("Yes.", "tolls"), (TEXT, "tolls")]
    whole = model.predict_proba(rows)
    sizes = request.getfixturevalue("small_parts")
    assert model.predict_proba(rows) == pytest.approx(whole, abs=0.05)
    model.fit([*rows, ("No.", "tolls")], ["favor", "favor", "against"])
    assert len(sizes) > 8 and max(sizes) <= 1000


def test_every_sentence_of_a_long_article_gets_its_prediction(tiny, sentences, small_parts):
    model = BiasDetector(**tiny, context="none").fit(
        sentences, sentences["label"], cues=sentences["cues"]
    )
    article = sentences[:60].assign(doc_id="one")
    in_six = model.predict_table(article)
    assert max(small_parts) <= 1000
    documents.PART_BYTES = 100_000
    whole = model.predict_table(article)
    assert in_six["p_biased"].tolist() == pytest.approx(whole["p_biased"].tolist(), abs=1e-4)
    assert in_six["predicted_cues"].tolist() == whole["predicted_cues"].tolist()


def test_attention_over_some_sentences_at_a_time_is_exact(tiny, sentences, monkeypatch):
    model = BiasDetector(**tiny, learning_rate=0.02).fit(sentences, sentences["label"])
    together = model.predict_proba(sentences)
    monkeypatch.setattr(aggregator, "_SENTENCES_AT_ONCE", 7)
    assert model.predict_proba(sentences) == pytest.approx(together, abs=1e-6)
