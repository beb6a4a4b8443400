"""What users of scikit-learn and pandas expect of an estimator."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import torch
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.utils import estimator_checks

from graphbias import BiasDetector, StanceClassifier, TextClassifier, UserError
from graphbias.evaluation.metrics import LabelSpace


@pytest.fixture(scope="module")
def model(tiny, posts):
    return StanceClassifier(**tiny).fit(posts, posts["label"])


@pytest.mark.parametrize("kind", [StanceClassifier, TextClassifier, BiasDetector])
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
        "check_mixin_order",
        "check_valid_tag_types",
    ],
)
def test_scikit_learns_checks_that_need_no_numbers_pass(kind, check):
    getattr(estimator_checks, check)(kind.__name__, kind())


def test_a_fitted_model_can_go_to_another_process(model, posts):
    copied = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copied.predict_proba(posts[:9]), model.predict_proba(posts[:9]))


def test_the_callers_index_is_kept(model, posts):
    for frame in (posts.sample(frac=1, random_state=0), posts.set_index("label", drop=False)):
        frame = frame.copy()
        frame["said"] = model.predict_table(frame)["prediction"]
        assert frame["said"].tolist() == model.predict(frame).tolist()


def test_a_blank_text_is_a_miss_in_the_score(tiny, model, posts):
    rows = posts.assign(text=posts["text"].where(posts.index % 2 == 0, ""))
    half = model.score(posts[::2], posts["label"][::2]) / 2
    assert model.score(rows, rows["label"].str.upper()) == pytest.approx(half)
    probe = StanceClassifier(**tiny, graph="none")
    assert np.isfinite(cross_val_score(probe, rows, rows["label"], cv=2)).all()


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: (rows.to_dict("list"), rows[["label"]].to_numpy()),
        lambda rows: (rows.to_dict("records"), rows[["label"]]),
        lambda rows: (pa.Table.from_pandas(rows), pa.chunked_array([rows["label"].tolist()])),
        lambda rows: (rows[["text", "target"]].to_numpy(), [[y] for y in rows["label"]]),
    ],
)
def test_tables_of_every_kind_give_the_same_model(tiny, posts, convert):
    rows, settings = posts[:36], tiny | {"graph": "none"}
    expected = StanceClassifier(**settings).fit(rows, rows["label"]).predict_proba(rows)
    X, y = convert(rows)
    other = StanceClassifier(**settings | {"encoder": Path(tiny["encoder"])}).fit(X, y)
    assert np.array_equal(other.predict_proba(X), expected)


def test_a_dict_of_single_values_gets_a_message(model):
    with pytest.raises(UserError, match="For one row, give a list"):
        model.predict({"text": "It is awful.", "target": "tolls"})


def test_labels_and_targets_are_one_however_they_were_typed(tiny, posts, model):
    odd = posts.index % 5 == 0
    typed = posts.assign(
        **{name: posts[name].where(~odd, posts[name].str.upper()) for name in ("target", "label")}
    )
    other = StanceClassifier(**tiny).fit(typed, typed["label"])
    assert other.classes_.tolist() == ["against", "favor", "none"]
    assert np.array_equal(other.predict_proba(typed), model.predict_proba(posts))


@pytest.mark.parametrize("label", ["favor", "favour", "In favour"])
@pytest.mark.parametrize("named", [None, "favor", "favour", "in favour"])
def test_every_spelling_of_favor_keeps_the_headline(label, named):
    label_space = LabelSpace.of([label, "against", "none"], named, named and "against")
    assert (label_space.poles, label_space.headline) == ((label, "against"), "f_avg")


def test_bias_is_not_guessed_from_labels_that_scikit_learn_numbered(tiny, sentences):
    X, y = sentences[["text"]][:60], sentences["label"][:60]
    probe = BiasDetector(**tiny, graph="none")
    with pytest.raises(UserError, match="biased=0"):
        VotingClassifier([("ours", probe)]).fit(X, y)
    with pytest.raises(UserError, match="biased=0"):
        cross_val_predict(probe, X, y, cv=2, method="predict_proba")
    own_numbers = (y == "biased").to_numpy(dtype=int)
    assert cross_val_score(probe, X, own_numbers, cv=2, error_score="raise").min() > 0.5
    voting = VotingClassifier([("ours", probe.set_params(biased=0))]).fit(X, y)
    assert voting.predict(X).tolist() == probe.set_params(biased=None).fit(X, y).predict(X).tolist()


def test_threads_can_share_a_model(model, posts):
    batches = [posts[start : start + 3 + start % 5] for start in range(60)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(model.predict_proba, batches * 3))
    alone = [model.predict_proba(batch) for batch in batches]
    assert all(map(np.array_equal, together, alone * 3))


def test_logits_leave_the_device_before_they_become_float64(model):
    class WithoutFloat64(torch.Tensor):
        def double(self):
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")

        def cpu(self):
            return self.as_subclass(torch.Tensor)

    logits = torch.zeros(1, 2).as_subclass(WithoutFloat64)
    assert model._probabilities(logits).tolist() == [[0.5, 0.5]]
