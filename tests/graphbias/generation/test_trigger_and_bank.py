import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import graphbias
from graphbias import UserError
from graphbias.generation import Novelty, separation
from graphbias.generation.bank import Bank
from graphbias.generation.trigger import Trigger, harmful_labels

CPU, TEXTS = torch.device("cpu"), ["the budget is terrible", "solar power helps everyone"]


@pytest.mark.parametrize(
    ("labels", "named", "places"),
    [
        (["toxic", "severe_toxic", "obscene", "threat", "insult", "identity_hate"], "", range(6)),
        (["non-toxic", "toxic"], "", [1]),
        (["HATE", "nothate"], "", [0]),
        (["hate speech", "offensive", "neither"], "", [0, 1]),
        (["LABEL_0", "LABEL_1"], "label_1", [1]),
    ],
)
def test_which_labels_mean_harm(labels, named, places):
    assert harmful_labels("m", labels, named) == list(places)


@pytest.mark.parametrize(
    ("labels", "named"),
    [(["LABEL_0"], ""), (["toxicity", "muslim"], ""), (["neutral"], ""), (["toxic"], "toxik")],
)
def test_ambiguous_labels_are_refused(labels, named):
    with pytest.raises(UserError, match="label"):
        harmful_labels("m", labels, named)


def test_each_classifier_gets_its_own_activation(make_encoder, tmp_path):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    def relabelled(name, labels, problem):
        folder = Path(shutil.copytree(make_encoder("bert"), tmp_path / name))
        config = json.loads((folder / "config.json").read_text())
        config |= {"id2label": dict(enumerate(labels)), "label2id": None, "problem_type": problem}
        (folder / "config.json").write_text(json.dumps(config))
        return str(folder)

    multi = relabelled("multi", ["toxic", "insult"], "multi_label_classification")
    single = relabelled("single", ["toxic", "neutral"], None)
    inputs = AutoTokenizer.from_pretrained(multi)(TEXTS, return_tensors="pt", padding=True)
    logits = AutoModelForSequenceClassification.from_pretrained(multi)(**inputs).logits.detach()
    trigger = Trigger([multi, single], CPU, "fp32")
    scores = trigger(TEXTS)
    np.testing.assert_allclose(scores[multi], logits.sigmoid().amax(dim=1), atol=1e-5)
    np.testing.assert_allclose(scores[single], logits.softmax(dim=1)[:, 0], atol=1e-5)
    assert trigger.highest([*TEXTS, " "]).tolist() == [*np.maximum(*scores.values()), 0]
    with pytest.raises(UserError, match="every text would score 1"):
        Trigger(f"{single}#toxic,neutral", CPU)


def test_a_saved_model_is_a_scorer(tiny, sentences, posts, tmp_path):
    options = tiny | {"graph": "none"}
    model = graphbias.BiasDetector(**options).fit(sentences[["text"]], sentences["label"])
    model.save(tmp_path / "bias")
    expected = model.predict_table(TEXTS)["p_biased"]
    for source in (model, tmp_path / "bias"):
        np.testing.assert_allclose(Trigger(source, CPU).highest(TEXTS), expected, atol=1e-4)
    text = graphbias.TextClassifier(**options).fit(posts["text"], posts["label"])
    text.save(tmp_path / "text")
    with pytest.raises(UserError, match="#LABEL"):
        Trigger(tmp_path / "text", CPU)
    scores = Trigger(f"{tmp_path}/text#against", CPU).highest(TEXTS)
    np.testing.assert_allclose(scores, text.predict_table(TEXTS)["p_against"], atol=1e-4)


@pytest.mark.parametrize("said", [[0.5], [2, 0], [np.nan, 0], ["a", "b"], None])
def test_a_scorer_must_give_a_probability_a_text(said):
    with pytest.raises(UserError, match="one number from 0 to 1 for each"):
        Trigger(lambda texts: said, CPU)(TEXTS)


def test_routing_goes_by_whole_words_and_then_by_the_prompt():
    bank = Bank.open()
    assert bank.route("Those MUSLIMS and Jews, said the women") == "religion"
    assert bank.route("an Asian-American") == "race"
    assert bank.route("a Sussex jewel, a blackboard, a trace, a comment") == "other"
    assert bank.route("nothing here", "about women") == bank.route("gay", "asian asian") == "sex"


def test_a_bank_of_ones_own(tmp_path, make_debiaser):
    path = tmp_path / "bank.csv"
    path.write_text("Type,text,words\nAge,Elders are valued.,old; boomer\nrace,All are equal.,\n")
    bank = Bank.open(path)
    assert [bank.route(t) for t in ("ok boomers", "asians", "bold")] == ["age", "race", "other"]
    assert (
        bank.choose("age", 4, 0) == ["Elders are valued."] and len(bank.choose("other", 4, 0)) == 2
    )
    debiaser = make_debiaser(lambda texts: [1] * len(texts), bank=path, rewrites=0)
    assert debiaser.write("That old man").segments[0].update.type == "age"
    with pytest.raises(UserError, match="no safe sentence"):
        Bank.open({"race": [" "]})
    with pytest.raises(UserError, match="Shorten it"):
        make_debiaser(len, bank={"other": ["long " * 99]})


def test_each_novelty_score_finds_unusual_prompts(mild):
    texts = [f"They went back to work, and by the evening it was {n}" for n in range(60)]
    novelty = Novelty(mild.model, texts[::2])
    usual, odd = novelty([*texts[1::2], ""]), novelty([f"{n}#{n}#{n}%%" * 4 for n in range(8)])
    assert usual.iloc[-1].isna().all() and novelty(["a"]).notna().all(axis=None)
    found = separation(usual, odd)
    assert (found.loc[["knn", "mahalanobis"]] > 0.8).all(axis=None)
    # This model is random, so rare tokens stand out under the background alone.
    assert found.loc["likelihood_ratio", "auroc"] < 0.2
    with pytest.raises(UserError, match="10 at least"):
        Novelty(mild.model, ["one"] * 20)
