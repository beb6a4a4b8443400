import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_score

from graphbias import StanceClassifier, TextClassifier, UserError
from graphbias.models import classifiers
from graphbias.models.fitting import Fitting
from graphs import DEPENDENCY


@pytest.fixture(scope="module")
def model(tiny, posts):
    return StanceClassifier(**tiny).fit(posts[["text", "target"]], posts["label"])


def test_it_learns_and_the_gnn_has_a_say(model, posts):
    assert model.classes_.tolist() == ["against", "favor", "none"]
    assert model.score(posts, posts["label"]) > 0.8
    assert model.network_.branch.head.classify.weight.abs().sum() > 0


def test_a_row_gets_the_same_probabilities_alone_and_in_a_batch(model, posts):
    together = model.predict_proba(posts)
    for row in (0, 77, 215):
        assert model.predict_proba(posts[row : row + 1])[0] == pytest.approx(
            together[row], abs=1e-4
        )


def test_odd_texts_work_and_an_empty_one_keeps_its_row(model):
    texts = ["", "Yes", "🙂🙂", "It is awful. " * 400, None, "half \ud83d", "\u200b", " \n"]
    X = [(text, "a new target") for text in texts]
    blank = [True, False, False, False, True, False, False, True]
    assert [label is None for label in model.predict(X)] == blank
    assert np.isnan(model.predict_proba(X)).all(axis=1).tolist() == blank
    assert np.nansum(model.predict_proba(X)) == pytest.approx(5)
    assert model.predict_proba(X[:0]).shape == (0, 3)


def test_the_end_of_a_long_text_counts(model):
    start = "The budget goes to a vote. " * 40
    first, second = model.predict_proba(
        [(start + end, "x") for end in ("Great idea", "Awful idea")]
    )
    assert not np.allclose(first, second, atol=1e-6)


def test_labels_of_test_and_unlabelled_rows_change_nothing(tiny, posts):
    train, test = posts[:144], posts[144:]
    results = []
    for rows in (test, test.assign(label=test["label"].sample(frac=1, random_state=0).tolist())):
        model = StanceClassifier(**tiny).fit(train, train["label"], unlabeled=rows)
        graphs = model.featurizer_.builder.transform(rows["text"], rows["target"])
        weights = torch.cat([graph[DEPENDENCY].in_target for graph in graphs])
        results.append((weights.tolist(), model.votes_, model.predict_proba(rows).tolist()))
    assert results[0] == results[1]
    assert list(model.votes_) == ["school meals"]
    # What was learnt from the unlabelled rows is in the model, not in the batch.
    assert model.predict_proba(test[:1])[0] == pytest.approx(results[0][2][0], abs=1e-4)
    unlinked = StanceClassifier(**tiny, spread=0).fit(train, train["label"], unlabeled=test)
    assert not np.allclose(unlinked.predict_proba(test), results[0][2], atol=1e-3)


def test_a_gnn_from_one_target_has_a_tenth_of_its_say_on_another(tiny, posts):
    def odds(model, rows, transfer):
        return np.diff(np.log(model.set_params(transfer=transfer).predict_proba(rows)))

    for rows, share in ((72, 0.1), (144, 1)):
        model = StanceClassifier(**tiny, learning_rate=0.02).fit(
            posts[:rows], posts["label"][:rows]
        )
        none, usual, whole = (odds(model, posts[200:], transfer) for transfer in (0, "auto", 1))
        assert model.set_params(transfer="auto").gnn_weights(posts[::215]).tolist() == [1, share]
        assert np.abs(whole - none).max() > 0.01
        assert usual == pytest.approx(none + share * (whole - none), abs=1e-4)
        assert np.array_equal(odds(model, posts[:9], 0), odds(model, posts[:9], 1))


def test_with_several_targets_a_held_out_one_chooses_the_epoch(tiny, posts, monkeypatch):
    trainings, run = [], Fitting.run

    def spy(fitting, network):
        history, development = run(fitting, network)
        held = {graph.target_text for graph in development}
        trainings.append((len(history), held, fitting.featurizer.builder.statistics_.targets))
        return history, development

    monkeypatch.setattr(Fitting, "run", spy)
    model = StanceClassifier(**tiny | {"epochs": 4}).fit(posts, posts["label"])
    (_, held, others), (epochs, none, every) = trainings
    assert len(held) == 1 and sorted([*held, *others]) == every == sorted(posts["target"].unique())
    assert not none and epochs == np.argmin([epoch["error"] for epoch in model.history_]) + 1
    model.set_params(validation="rows").fit(posts, posts["label"])
    assert len(trainings) == 3 and len(trainings[-1][1]) == 3
    # Where every author writes on every target, a held-out target would be no fair judge.
    model.set_params(validation="target").fit(posts, posts["label"], groups=posts.index % 24)
    assert len(trainings) == 4 and len(trainings[-1][1]) == 3


def test_a_target_with_labels_of_its_own_gets_no_votes(tiny, posts):
    model = StanceClassifier(**tiny).fit(posts[:80], posts["label"][:80], unlabeled=posts[:144])
    assert list(model.votes_) == ["road tolls"]


def test_unlabelled_rows_are_sampled_down(tiny, posts, monkeypatch):
    monkeypatch.setattr(classifiers, "MOST_UNLABELED", 5)
    extra = [(f"word{number}", "other") for number in range(30)]
    model = StanceClassifier(**tiny, min_texts=1).fit(
        posts[:24], posts["label"][:24], unlabeled=extra
    )
    assert sum(word.startswith("word") for word in model.featurizer_.builder.vocabulary_) == 5


def test_scikit_learn_can_validate_and_search(tiny, posts):
    X, y = posts[["text", "target"]], posts["label"]
    folds = {"cv": LeaveOneGroupOut(), "error_score": "raise"}
    scores = cross_val_score(StanceClassifier(**tiny), X, y, groups=posts["target"], **folds)
    assert len(scores) == 3
    assert scores.mean() > 0.4
    probe = StanceClassifier(**tiny, graph="none")
    search = GridSearchCV(probe, {"probe_c": np.array([1e-8, 1.0])}, cv=2, error_score="raise")
    assert search.fit(
        X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    ).best_params_ == {"probe_c": 1.0}


@pytest.mark.parametrize("labels", [[3, 7], [True, False], ["Pro ", "007"]])
def test_labels_come_back_as_they_were_given(tiny, posts, labels):
    y = [labels[0] if label == "favor" else labels[1] for label in posts["label"][:48]]
    said = TextClassifier(**tiny).fit(posts["text"][:48].tolist(), y).predict(posts["text"][:48])
    assert {(type(label), label) for label in said.tolist()} == {(type(x), x) for x in labels}


def test_fitting_leaves_the_callers_random_state_alone(tiny, posts):
    before = torch.get_rng_state()
    StanceClassifier(**tiny).fit(posts[:24], posts["label"][:24])
    assert torch.equal(torch.get_rng_state(), before)


def test_a_phrase_stands_for_its_target(tiny, posts, model):
    codes = {name: f"T{number}" for number, name in enumerate(posts["target"].unique())}
    coded = posts.assign(target=posts["target"].map(codes))
    named = StanceClassifier(**tiny, phrases={code: name for name, code in codes.items()})
    assert np.array_equal(
        named.fit(coded, posts["label"]).predict_proba(coded), model.predict_proba(posts)
    )


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([("a", "t"), ("b", "t")], ["x", "x"], "at least two classes"),
        ([("a", "t"), ("", "t")], ["x", "y"], "at least two classes"),
        ([("a", "t"), ("b", "t")], ["x", None], "no label in 1 row: 2"),
        ([("a", "t"), ("b", "")], ["x", "y"], "no target in 1 row: 2"),
        ([("a", "t"), ("b", "t")], ["x", 1], "mix text and numbers"),
        ([("a", "t"), ("b", "t")], ["x"], "2 rows, but y has 1"),
        (["a", "b"], ["x", "y"], "must hold: text, target"),
        (pd.DataFrame({"text": ["a"]}), ["x"], "one column for the target"),
    ],
)
def test_bad_rows_get_a_message(tiny, X, y, message):
    with pytest.raises(UserError, match=message):
        StanceClassifier(**tiny).fit(X, y)


def test_two_rows_are_enough(tiny):
    model = TextClassifier(**tiny).fit(["is wonderful", "must be stopped"], ["good", "bad"])
    assert model.predict(["is wonderful", "must be stopped"]).tolist() == ["good", "bad"]
