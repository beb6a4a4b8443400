import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import graphbias
from graphbias import BiasDetector, UserError
from graphbias.models.calibration import calibrate
from graphbias.models.sentence_labels import allowed_types, cue_spans
from graphs import CONTEXT


def fitted(tiny, rows, **changes):
    quick = {"channels": 32, "epochs": 8, "patience": 8, "learning_rate": 0.02, "dropout": 0.1}
    model = BiasDetector(**tiny | quick | {"alpha": 1.0, "dev_share": 0.25} | changes)
    return model.fit(rows, rows["label"], types=rows["type"], cues=rows["cues"])


@pytest.fixture(scope="module")
def model(tiny, sentences):
    return fitted(tiny, sentences[:192], epochs=16, patience=16, probe="none")


def test_it_finds_bias_all_four_types_and_the_cues_in_new_articles(model, sentences):
    test = sentences[192:].reset_index(drop=True)
    said = model.predict_table(test[["text", "doc_id"]])
    assert (said["prediction"] == test["label"]).mean() > 0.9
    assert set(said["predicted_type"]) == {"", "LL", "FR", "IN", "SR"}
    assert (said["predicted_type"] == test["type"]).mean() > 0.85
    assert (said["predicted_cues"] == test["cues"].str.join("; ")).mean() > 0.85


def test_a_type_with_no_example_is_never_predicted(tiny, sentences):
    partial = sentences["type"].replace({"SR": "", "FR": "ll+in"})
    model = fitted(tiny, sentences.assign(type=partial), epochs=2)
    assert set(model.predict_table(sentences)["predicted_type"]) == {"", "LL", "IN"}


def test_without_types_or_cues_it_predicts_none(tiny, sentences):
    leanings = ["left", "center", "right"] * 20
    model = BiasDetector(**tiny).fit(
        sentences["text"][:60], sentences["label"][:60], types=leanings
    )
    said = model.predict_table(sentences["text"][:60])
    assert "biased" in set(said["prediction"])
    assert set(said["predicted_type"]) | set(said["predicted_cues"]) == {""}


def test_an_article_changes_its_own_scores_and_no_others(model, sentences):
    rows = sentences[:18].copy()
    before = model.predict_proba(rows)[:, 0]
    rows.loc[7, "text"] = "Something else entirely, and at some length, is a disgraceful shambles."
    moved = np.abs(model.predict_proba(rows)[:, 0] / before - 1) > 1e-4
    assert not moved[:6].any()
    assert not moved[12:].any()
    assert moved[[6, 8, 9, 10, 11]].any()


def test_an_articles_rows_need_not_stand_together_and_empty_ones_stay(model, sentences):
    rows = sentences[:12]
    order = [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11]
    blank = pd.DataFrame({"doc_id": ["a0"], "text": [" "]})
    mixed = model.predict_proba(pd.concat([blank, rows.iloc[order]]))
    assert np.isnan(mixed[0]).all()
    assert mixed[1:] == pytest.approx(model.predict_proba(rows)[order], abs=1e-5)


def test_every_sentence_of_a_very_long_document_is_scored_over_linearly_many_edges(
    model, sentences
):
    rows = pd.DataFrame({"text": sentences["text"][:50].tolist() * 100, "doc_id": "long"})
    assert np.isfinite(model.predict_proba(rows)).all(axis=1).sum() == 5000
    graph = model.featurizer_.builder.transform([rows["text"].tolist()])[0]
    assert graph[CONTEXT].num_edges <= 128 * 5000


def test_it_reloads_with_its_threshold_types_and_cues(model, sentences, tmp_path):
    model.save(tmp_path / "model")
    loaded = graphbias.load(tmp_path / "model")
    pd.testing.assert_frame_equal(loaded.predict_table(sentences), model.predict_table(sentences))
    assert model.calibration_["slope"] != 1


@pytest.mark.parametrize("changes", [{"alpha": 0}, {"beta": 0}, {"gamma": 0}])
def test_each_term_of_the_loss_has_an_effect(tiny, sentences, changes):
    rows = sentences[:48]
    usual, other = (fitted(tiny, rows, epochs=2, **c).predict_proba(rows) for c in ({}, changes))
    assert not np.array_equal(usual, other)


def test_the_biased_label_is_found_or_asked_for(tiny, sentences):
    rows = sentences[:48]
    y = rows["label"].map({"biased": "slanted", "neutral": "fair"})
    with pytest.raises(UserError, match="biased=LABEL"):
        BiasDetector(**tiny).fit(rows, y)
    model = BiasDetector(**tiny, biased="slanted", threshold=1e-12).fit(rows, y)
    assert set(model.predict(rows)) == {"slanted"}
    assert model.predict_proba(rows)[y == "slanted", 1].mean() > 0.6
    with pytest.raises(UserError, match="two labels"):
        BiasDetector(**tiny).fit(rows, rows["type"].replace("", "no"))


def test_boilerplate_does_not_take_the_development_split_away(tiny, sentences):
    rows = sentences.copy()
    rows.loc[::6, ["text", "label"]] = "Subscribe today.", "neutral"
    assert "error" in BiasDetector(**tiny).fit(rows, rows["label"]).history_[0]


def test_added_rows_are_trained_on_and_never_judged_on(tiny, sentences, monkeypatch):
    seen = []
    monkeypatch.setattr(BiasDetector, "_calibrate", lambda _, rows, with_cues: seen.extend(rows))
    weights = np.where(sentences.index < 120, 1, 0.25)
    BiasDetector(**tiny).fit(
        sentences, sentences["label"], sample_weight=weights, added=weights < 1
    )
    assert {weight for row in seen for weight in row["unit"].weight.tolist()} == {1}


def test_calibration_recovers_a_planted_slope_and_shift():
    random = np.random.default_rng(0)
    scores = random.normal(scale=4, size=20000)
    found = calibrate(scores, random.random(20000) < expit(0.5 * scores - 1))
    assert [found["slope"], found["shift"]] == pytest.approx([0.5, -1], abs=0.05)
    assert 0.3 < found["threshold"] < 0.4


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["asian"], [(14, 19)]),
        ("['Asian', 'so-called']", [(14, 19), (21, 30)]),
        ("asian; so-called", [(14, 19), (21, 30)]),
        ("[[0, 9]]", [(0, 9)]),
        ("[]", []),
        ("", None),
        (float("nan"), None),
    ],
)
def test_cues_match_whole_words(cues, expected):
    assert cue_spans("Caucasian and Asian, so-called", cues) == expected


def test_types_may_be_named_doubled_or_missing():
    allowed = allowed_types(["Loaded language", "in+LL", None, ["SR"]])
    assert allowed.astype(int).tolist() == [[1, 0, 0, 0], [1, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1]]


def test_a_model_that_never_saw_an_article_reads_each_sentence_alone(tiny, sentences, tmp_path):
    BiasDetector(**tiny).fit(sentences["text"], sentences["label"]).save(tmp_path / "model")
    model, article = graphbias.load(tmp_path / "model"), sentences[:30].assign(doc_id="one")
    assert np.allclose(
        model.predict_proba(article), model.predict_proba(article["text"]), atol=1e-6
    )
