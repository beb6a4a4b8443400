import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier

from graphbias import BiasDetector, StanceClassifier, UserError
from graphbias.experiments.baselines import ForeignContext, ZeroShot
from graphbias.experiments.variants import ABLATIONS

BIAS_CONTROLS = ["no-context", "window", "other-article", "no-aggregator"]
BIAS_CONTROLS += ["no-type-head", "no-kl", "no-cue-head"]
# With a single target to train on, the two weights are the same.
WEIGHT_CONTROLS = ["in-target-only", "cross-target-only"]
STANCE_CONTROLS = [name for name in ABLATIONS if name not in BIAS_CONTROLS + WEIGHT_CONTROLS]


def scores(result, metric):
    return result.results().query("metric == @metric").set_index("variant")["value"]


def check_all_differ(result):
    shares = {c.variant: c.predictions().filter(regex="^p_").to_numpy() for c in result.cells}
    assert len({values.tobytes() for values in shares.values()}) == len(shares)


def test_each_stance_model_and_control_has_an_effect_and_none_reads_a_test_label(
    run, posts, predictions, tmp_path
):
    names = ["full", "adapted", "probe", "tfidf", "majority", "fine-tuned", *STANCE_CONTROLS]
    result = run(f"variants={names}", "define.fine-tuned.epochs=1")
    check_all_differ(result)
    assert scores(result, "accuracy")[["tfidf", "majority"]].tolist() == pytest.approx([1, 1 / 3])
    about = result.manifest["variants"]
    assert [name for name in about if about[name]["transductive"]] == ["adapted", "no-links"]

    tested, shuffled = posts["target"] == "road tolls", posts.copy()
    shuffled.loc[tested, "label"] = np.random.default_rng(0).permutation(posts["label"][tested])
    shuffled.to_csv(tmp_path / "shuffled.csv", index=False)
    again = run(f"variants={names[:4]}", f"data.path={tmp_path / 'shuffled.csv'}", out="again")
    for before, after in zip(predictions(result), predictions(again), strict=False):
        assert not before["label"].equals(after["label"])
        assert before.drop(columns="label").equals(after.drop(columns="label"))


def test_hiding_the_target_changes_the_hypothesis_and_nothing_else(run, posts, monkeypatch):
    models, fit = [], StanceClassifier._adapt
    monkeypatch.setattr(StanceClassifier, "_adapt", lambda *a: (models.append(a[0]), fit(*a)))
    run("variants=full,target-hidden")
    full, hidden = (model._documents(posts) for model in models)
    assert {document.hypothesis for document in hidden} == {"The author supports it."}
    # A target that training knew would get the GNN branch in full, and in-target weights.
    assert [document.target for document in hidden] == [document.target for document in full]
    assert [model.targets_ for model in models] == [["solar power"]] * 2


def test_an_ablation_that_the_data_leaves_idle_is_pointed_out(run, notes):
    run("variants=full,in-target-only,no-edges")
    idle = [note.split()[0] for note in notes if "predicts exactly as full" in note]
    assert idle == ["in-target-only"]


def test_each_of_the_two_weights_has_an_effect(run):
    check_all_differ(run("protocol.name=holdout", f"variants={['full', *WEIGHT_CONTROLS]}"))


def test_each_bias_control_has_an_effect(run, files):
    result = run(
        "task=bias",
        f"data.path={files / 'sentences.csv'}",
        "protocol.name=holdout",
        f"variants={['full', 'probe', 'word-list', *BIAS_CONTROLS]}",
    )
    check_all_differ(result)
    assert scores(result, "cue_f1")["word-list"] == 1
    for metric, control in (("cue_f1", "no-cue-head"), ("type_f1_LL", "no-type-head")):
        assert {"full", control} & set(scores(result, metric).index) == {"full"}


def test_types_that_are_spelt_out_are_scored_by_their_codes(run, sentences, tmp_path):
    spelt = sentences.drop(columns="cues").replace({"type": {"LL": "Loaded language"}})
    spelt.to_csv(tmp_path / "in.csv", index=False)
    changes = ["task=bias", f"data.path={tmp_path / 'in.csv'}", "protocol.name=holdout"]
    (cell,) = run(*changes, "variants=full").cells
    assert set(cell.predictions()["type"]) == {"", "LL", "FR", "IN", "SR"}


def test_the_text_task_is_shown_no_target(run):
    result = run("task=text", "variants=full,probe,tfidf")
    check_all_differ(result)
    assert "target" not in result.cells[0].predictions()


def test_zero_shot_agrees_with_the_classifier_itself(run, tiny, posts):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    classifier = AutoModelForSequenceClassification.from_pretrained(tiny["encoder"])
    tokenizer = AutoTokenizer.from_pretrained(tiny["encoder"])
    texts = posts["text"][posts["target"] == "road tolls"].tolist()
    entailed = []
    for hypothesis in ("The author supports road tolls.", "The author is against road tolls."):
        batch = tokenizer(texts, [hypothesis] * len(texts), padding=True, return_tensors="pt")
        entailed.append(classifier(**batch).logits.softmax(dim=1)[:, 0].detach().numpy())

    def check(said, scores):
        top = np.sort(scores, axis=0)
        clear = top[-1] - top[-2] > 0.002  # States are rounded to half precision.
        expected = np.array(["favor", "against", "none"])[np.argmax(scores, axis=0)]
        assert (np.asarray(said) == expected)[clear].all()
        return set(expected[clear])

    (cell,) = run("variants=zero-shot", "precision=fp32", "depth=2", "tune_layers=1").cells
    assert check(cell.predictions()["prediction"], [*entailed, [0.5] * len(texts)])
    two = ZeroShot(tiny | {"precision": "fp32"}).fit(None, pd.Series(["favor", "against"]))
    said = two.predict(pd.DataFrame({"text": texts, "target": "road tolls"}))
    assert check(said, entailed) == {"favor", "against"}


def test_foreign_context_reads_another_article_in_place_of_its_own(tiny, sentences):
    def first_score(model, changed=None):
        rows = sentences[["doc_id", "text"]][:12].copy()
        if changed:
            rows.loc[changed, "text"] = "My aunt says school meals is wonderful."
        return model.predict_proba(rows)[0, 0]

    for kind, heard, unheard in ((BiasDetector, 3, 9), (ForeignContext, 9, 3)):
        model = kind(**tiny, dev_share=0.0, learning_rate=0.01)
        model.fit(sentences[:60], sentences["label"][:60])
        assert abs(first_score(model, heard) - first_score(model)) > 1e-6
        assert abs(first_score(model, unheard) - first_score(model)) < 1e-6


def test_the_example_puts_a_layer_and_an_estimator_in_one_table(tiny, tmp_path):
    example = runpy.run_path(str(Path(__file__).parents[3] / "examples" / "own_layer.py"))
    changes = ["seeds=[0]", "protocol.name=holdout", "data.train_rows=60"]
    result = example["compare"](tmp_path / "run", changes, **tiny)
    check_all_differ(result)
    assert set(result.results()["variant"]) == {"full", "mine", "mine-no-edges", "bayes"}
    assert result.manifest["variants"]["mine-no-edges"]["control_of"] == "mine"


class Spy(BaseEstimator):
    """Tells what it was given. It is right if ``honest``, by the words that the posts use."""

    fits = []  # noqa: RUF012

    def __init__(self, honest=True, random_state=None):
        self.honest, self.random_state = honest, random_state

    def fit(self, X, y, unlabeled=None):
        self.fits.append((self, X, unlabeled))
        self.known_ = dict(zip(X["text"].str[-6:], y, strict=True))
        return self

    def predict(self, X):
        # Good on the source's development rows exactly when it is bad on the test target.
        right = X["target"].eq("solar power") == self.honest
        return np.where(right, X["text"].str[-6:].map(self.known_), "none")


@pytest.fixture
def fits(monkeypatch):
    monkeypatch.setattr(Spy, "fits", [])
    return Spy.fits


def test_an_own_estimator_gets_the_seed_and_on_request_the_test_text(run, fits):
    own = {"plain": Spy(), "curious": Spy()}
    result = run("variants=[]", "seeds=[3]", "define.curious.unlabeled=true", variants=own)
    (model, X, nothing), (_, _, unlabeled) = fits
    assert (model.random_state, nothing) == (3, None)
    assert list(X.columns) == list(unlabeled.columns) == ["text", "target"]
    assert set(unlabeled["target"]) == {"road tolls"}
    assert [about["transductive"] for about in result.manifest["variants"].values()] == [
        False,
        True,
    ]


def test_a_sweep_chooses_on_development_rows_though_the_test_would_choose_otherwise(run, fits):
    changes = ["define.spy.sweep.honest=[false, true]", "define.spy.unlabeled=true"]
    result = run("variants=[]", *changes, variants={"spy": Spy()})
    assert result.cells[0].details()["chose"] == {"honest": True}
    assert scores(result, "accuracy")["spy"] == pytest.approx(1 / 3)
    *trials, (_, everything, _) = fits
    for _, X, development in trials:
        assert set(X["text"]) ^ set(development["text"]) == set(everything["text"])


def test_a_sweep_reaches_our_own_models(run, predictions):
    swept = run("variants=probe", "sweep.probe_c=[1e-8, 10.0]")
    chose = swept.cells[0].details()["chose"]
    fixed = run("variants=probe", f"probe_c={chose['probe_c']}", out="fixed")
    assert predictions(swept)[0].equals(predictions(fixed)[0])


@pytest.mark.parametrize(
    ("estimator", "change", "message"),
    [
        (torch.nn.Identity(), "show=0", "Give an instance"),
        (DummyClassifier(), "define.mine.unlabeled=true", "its fit takes none"),
        (DummyClassifier(), "variants=mine-no-edges", "has no setting edges"),
        (StanceClassifier(blocks=0), "variants=mine-no-edges", "would change nothing"),
        (StanceClassifier(), "task=text", "needs a target"),
    ],
)
def test_an_estimator_that_cannot_do_as_asked_is_refused(estimator, change, message, run):
    with pytest.raises(UserError, match=message):
        run("variants=[]", change, variants={"mine": estimator})
