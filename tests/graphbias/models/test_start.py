"""Continuing from a saved model."""

import numpy as np
import pytest

import graphbias
from graphbias import BiasDetector, StanceClassifier, TextClassifier, UserError


@pytest.fixture(scope="module")
def saved(tiny, posts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("start") / "model"
    StanceClassifier(**tiny, transforms="target").fit(posts[:144], posts["label"][:144]).save(
        folder
    )
    return folder


def test_a_few_labels_keep_what_the_start_model_knew(tiny, saved, posts, tmp_path):
    few, rest = posts[144:150].query("label != 'none'"), posts[:144]
    model = StanceClassifier(start=saved).fit(few, few["label"].str.upper())
    assert model.classes_.tolist() == ["against", "favor", "none"]
    assert (model.predict(rest) == graphbias.load(saved).predict(rest)).mean() > 0.85
    assert StanceClassifier(**tiny).fit(few, few["label"]).score(rest, rest["label"]) < 0.67
    model.save(tmp_path / "model")
    loaded = graphbias.load(tmp_path / "model")
    assert loaded.start is None and len(loaded.seen_) == 150
    assert np.array_equal(loaded.predict_proba(rest), model.predict_proba(rest))


def test_many_labels_overrule_it(saved, posts):
    rows = posts[:144]
    swapped = rows["label"].replace({"favor": "against", "against": "favor"})
    assert graphbias.load(saved).score(rows, swapped) < 0.4
    model = (
        graphbias.load(saved)
        .set_params(start=saved, epochs=8, learning_rate=0.02)
        .fit(rows, swapped)
    )
    assert model.score(rows, swapped) > 0.7


def test_wording_votes_and_the_weight_on_new_targets_are_inherited(tiny, posts, tmp_path):
    coded = posts.replace({"target": {"solar power": "SP1"}})
    first = StanceClassifier(**tiny, phrases={"SP1": "solar power"})
    first.fit(coded[:72], coded["label"][:72], unlabeled=coded[144:]).save(tmp_path / "model")
    model = StanceClassifier(start=tmp_path / "model").fit(coded[:9], coded["label"][:9])
    assert np.array_equal(model.predict_proba(coded[:9]), model.predict_proba(posts[:9]))
    assert model.gnn_weights(posts[100:101]).tolist() == [0.1]
    assert "wonderful" in model.votes_["school meals"]


def test_rare_words_of_the_start_model_are_not_handed_on(tiny, posts, tmp_path):
    rows = posts[:144].assign(text=["My tinnitus is back.", *posts["text"][1:144]])
    StanceClassifier(**tiny, min_texts=1).fit(rows, rows["label"]).save(tmp_path / "model")
    model = StanceClassifier(start=tmp_path / "model").fit(posts[72:], posts["label"][72:])
    words = model.featurizer_.builder.vocabulary_
    assert "tinnitus" not in words and {"tolls", "meals"} <= set(words)


def test_a_bias_model_keeps_its_types_cues_and_threshold(tiny, sentences, tmp_path):
    first = BiasDetector(**tiny | {"dev_share": 0.3})
    first.fit(sentences, sentences["label"], types=sentences["type"], cues=sentences["cues"])
    first.save(tmp_path / "model")
    model = BiasDetector(start=tmp_path / "model").fit(sentences[:12], sentences["label"][:12])
    for name in ("types_", "calibration_", "cue_calibration_"):
        assert getattr(model, name) == getattr(first, name)
    assert model.score(sentences, sentences["label"]) > 0.9


@pytest.mark.parametrize(
    ("kind", "settings", "labels", "message"),
    [
        (StanceClassifier, {"channels": 16}, ["favor"], "the start model has 8"),
        (StanceClassifier, {}, ["pro"], "not among the labels: against, favor, none"),
        (TextClassifier, {}, ["favor"], "start is a stance model"),
    ],
)
def test_what_does_not_fit_the_start_model_is_refused(
    saved, posts, kind, settings, labels, message
):
    with pytest.raises(UserError, match=message):
        kind(start=saved, **settings).fit(posts[:1], labels)
