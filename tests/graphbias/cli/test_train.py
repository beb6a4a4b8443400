import json
from pathlib import Path

import pytest

import graphbias
from graphbias.models.seen import digest

QUICK = ["graph=none", "--held-out", "0"]


@pytest.mark.parametrize("kind", ["stance", "text", "bias"])
def test_training_prints_held_out_scores_and_saves_a_model(kind, trained):
    folder, result = trained(kind)
    loaded = graphbias.load(folder)
    assert loaded.kind == kind
    assert all(label in result.stdout for label in loaded.classes_)
    assert "always " in result.stdout  # The majority baseline.
    assert "text from 'text'" in result.stderr
    assert "held-out rows" in result.stderr


def test_a_bias_model_learns_the_types_and_cues_of_its_file(model):
    loaded = graphbias.load(model("bias"))
    assert loaded.types_ == ["LL", "FR", "IN", "SR"]
    assert loaded.cue_calibration_ is not None


def test_a_type_column_of_other_values_is_not_taken_for_types(cli, here, sentences, tiny_words):
    sentences[["text", "label"]].assign(type="left")[:40].to_csv("in.csv", index=False)
    result = cli("train", "bias", "in.csv", *tiny_words, "--held-out", 0, "--out", "m")
    assert "isn't taken for bias types" in result.stderr
    assert graphbias.load("m").types_ == []


def test_options_choose_the_columns_the_seed_and_the_settings(cli, here, posts, tiny_words):
    renamed = posts.set_axis(["said", "about", "verdict"], axis=1)
    renamed[:100].to_csv("a.csv", index=False)
    renamed[100:].to_json("b.jsonl", orient="records", lines=True)
    columns = ["--text-column", "said", "--target-column", "about", "--label-column", "verdict"]
    result = cli(
        "train", "stance", "a.csv", "b.jsonl", *tiny_words, *QUICK, *columns, "--seed=7", "--out=m"
    )
    settings = json.loads(Path("m/model.json").read_text())["settings"]
    assert (settings["seed"], settings["graph"]) == (7, "none")
    assert "all 216 rows" in result.stderr
    assert result.stdout == ""


def test_held_out_rows_are_whole_groups_that_the_scored_model_never_saw(
    cli, here, posts, tiny_words, monkeypatch
):
    fitted, fit = [], graphbias.TextClassifier.fit

    def spy(self, X, y, **options):
        fitted.append(X["group"].value_counts())
        return fit(self, X, y, **options)

    monkeypatch.setattr(graphbias.TextClassifier, "fit", spy)
    posts.assign(author=posts.index // 18).to_csv("in.csv", index=False)
    options = ["--group-column", "author", "--held-out", 0.5, "--out", "m"]
    cli("train", "text", "in.csv", *tiny_words, "graph=none", *options)
    assert [counts.tolist() for counts in fitted] == [[18] * 6, [18] * 12]


def test_unlabeled_text_enters_the_model(cli, here, posts, tiny_words):
    new = posts["target"] == "road tolls"
    posts[~new].to_csv("in.csv", index=False)
    posts[new][["text", "target"]].to_csv("new.csv", index=False)
    options = ["--unlabeled", "new.csv", "--held-out", 0, "--out", "m"]
    cli("train", "stance", "in.csv", *tiny_words, *options)
    assert "road tolls" in graphbias.load("m").featurizer_.builder.statistics_.targets


GOOD = "text,target,label\ngood,tolls,favor\nbad,tolls,against\n"


@pytest.mark.parametrize(
    ("table", "words", "message"),
    [
        (GOOD, ["stance", "absent.csv"], "absent.csv doesn't exist"),
        (GOOD, ["stance", "epochs=1"], "no file to train on"),
        (GOOD, ["stance", "in.csv", "epocs=1"], "Did you mean epochs?"),
        (GOOD, ["stance", "in.csv", "seed=1", "--seed=2"], "disagree"),
        (GOOD, ["text", "in.csv", "--target-column=target"], "reads no target"),
        (GOOD, ["stance", "in.csv", "--cues-column=target"], "reads no cues"),
        (GOOD, ["bias", "in.csv", "--unlabeled=in.csv"], "--unlabeled is for"),
        (GOOD, ["bias", "in.csv"], "biased=LABEL"),
        (GOOD, ["stance", "in.csv", "device=abacus"], "abacus can't be used"),
        ("text,verdict\ngood,yes\n", ["text", "in.csv"], "--label-column verdict"),
        ("text,label\ngood,yes\nbad,no\nso so,\n", ["text", "in.csv"], "no label in 1 row: 3"),
        ("text,label\ngood,yes\nfine,yes\n", ["text", "in.csv"], "at least two classes"),
        ("text,label\n", ["text", "in.csv"], "No rows"),
        (GOOD + "hm,,favor\n", ["stance", "in.csv"], "no target in 1 row: 3"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(
    table, words, message, cli, here, tiny_words
):
    here("in.csv", table)
    result = cli("train", *words, *tiny_words, "--out", "m", code=2)
    assert result.stderr.count(message) == 1
    assert not Path("m").exists()


def test_an_encoder_that_cannot_be_downloaded(cli, here, monkeypatch):
    def offline(*args, **options):
        raise ConnectionError("no route")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *args, **options: None)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", offline)
    here("in.csv", GOOD)
    for command in (["train", "stance", "in.csv"], ["run", "quickstart"]):
        result = cli(*command, "--out", "m", code=2)
        assert result.stderr.count("the connection failed") == 1
        assert not Path("m").exists()


def test_a_model_replaces_a_model_and_nothing_else(cli, here, tiny_words):
    here("in.csv", GOOD)
    command = ["train", "text", "in.csv", *tiny_words, *QUICK, "--out", "m"]
    cli(*command)
    cli(*command, "--seed=1")
    assert graphbias.load("m").seed == 1
    notes = here("m/notes.txt", "mine")
    assert "notes.txt" in cli(*command, "--seed=2", code=2).stderr
    assert notes.read_text() == "mine"
    assert graphbias.load("m").seed == 1


def test_folds_predict_each_row_once_with_a_model_that_never_saw_it(
    cli, here, posts, tiny_words, monkeypatch
):
    asked, predict = [], graphbias.TextClassifier.predict_table

    def spy(self, X, **options):
        assert not {digest(text) for text in X["text"]} & set(self.seen_)
        asked.extend(X.index)
        return predict(self, X, **options)

    monkeypatch.setattr(graphbias.TextClassifier, "predict_table", spy)
    posts[:60].to_csv("in.csv", index=False)
    command = ["train", "text", "in.csv", *tiny_words, "graph=none", "--out=m"]
    cli(*command, "--folds=3")
    assert sorted(asked) == list(range(60))
    assert all(graphbias.load("m").seen_.values())
    assert "Leave one out" in cli(*command, "--folds=3", "--held-out=0.1", code=2).stderr
    posts[:60].groupby("label").head(2).to_csv("in.csv", index=False)
    assert "can't fill 9 folds" in cli(*command, "--folds=9", code=2).stderr
