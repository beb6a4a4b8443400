"""Development rows, weights and added data."""

import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

from graphbias import BiasDetector, StanceClassifier, TextClassifier, UserError
from graphbias.models.base import GraphEstimator


@pytest.fixture
def development(monkeypatch):
    """The labels and weights of the rows that chose the epoch."""
    found, train = [], GraphEstimator._train

    def spy(*arguments, **more):
        examples = train(*arguments, **more)
        found[:] = [(int(e["unit"].y), float(e["unit"].weight)) for e in examples]
        return examples

    monkeypatch.setattr(GraphEstimator, "_train", spy)
    return found


def test_development_rows_choose_the_epoch_and_are_not_trained_on(tiny, posts, development):
    train, dev = posts[:144], posts[144:180]
    settings = tiny | {"epochs": 1}
    paired = StanceClassifier(**settings).fit(train, train["label"], dev=(dev, dev["label"]))
    assert len(development) == 36
    assert "meals" not in paired.featurizer_.builder.vocabulary_
    masked = StanceClassifier(**settings).fit(
        posts[:180], posts["label"][:180], dev=posts.index[:180] >= 144
    )
    wrong = StanceClassifier(**settings).fit(train, train["label"], dev=(dev, dev["label"][::-1]))
    assert wrong.history_[0]["error"] != paired.history_[0]["error"]
    for other in (masked, wrong):
        assert np.array_equal(other.predict_proba(posts[180:]), paired.predict_proba(posts[180:]))


def test_articles_of_the_same_name_on_both_sides_stay_apart(tiny, sentences):
    train, dev = sentences[:120], sentences[120:].assign(doc_id=sentences["doc_id"][:120].tolist())
    model = BiasDetector(**tiny).fit(train, train["label"], dev=(dev, dev["label"]))
    apart = BiasDetector(**tiny).fit(sentences, sentences["label"], dev=sentences.index >= 120)
    assert model.calibration_ == apart.calibration_ != {"slope": 1, "shift": 0, "threshold": 0.5}


@pytest.mark.parametrize("kind", ["balanced", "continuous"])
def test_weights_leave_the_development_split_whole(tiny, posts, development, kind):
    rows = posts[(posts["label"] != "none") | (posts.index < 100)]
    weights = np.random.default_rng(0).random(len(rows))
    weights = compute_sample_weight(kind, rows["label"]) if kind == "balanced" else weights
    StanceClassifier(**tiny, validation="rows").fit(rows, rows["label"], sample_weight=weights)
    assert {label for label, _ in development} == {0, 1, 2}
    assert len(development) == pytest.approx(0.15 * len(rows), abs=3)


def test_a_row_of_no_weight_is_as_good_as_absent(tiny, posts):
    labels = posts["label"].where(posts.index < 144, "other")
    weighed = StanceClassifier(**tiny).fit(posts, labels, sample_weight=3.0 * (posts.index < 144))
    fewer = StanceClassifier(**tiny).fit(posts[:144], labels[:144])
    assert np.array_equal(weighed.predict_proba(posts), fewer.predict_proba(posts))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": [1, -1, 1, 1]}, "0 or more"),
        ({"sample_weight": [0] * 4}, "not always 0"),
        ({"sample_weight": ["heavy"] * 4}, "a number"),
        ({"added": [True] * 4}, "Every training row"),
        ({"dev": ["train", "dev"] * 2}, "True or False"),
        ({"dev": (["e"], ["z"])}, "No development row"),
        ({"dev": (["e"], ["x", "y"])}, "dev's X has 1 row"),
    ],
)
def test_bad_arguments_get_a_message(tiny, arguments, message):
    with pytest.raises(UserError, match=message):
        TextClassifier(**tiny).fit(list("abcd"), list("xyxy"), **arguments)
