import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer

import graphbias
from graphbias import UserError
from graphbias.data.benchmarks import Benchmark
from graphbias.experiments.partisan import tasks
from graphbias.experiments.partisan.classifiers import ensembles
from graphbias.experiments.partisan.recipe import DataKeys
from graphbias.experiments.partisan.scores import score_test_set
from graphs.support import progress
from graphs.support.repeats import normalise


@pytest.fixture(scope="module")
def home(tmp_path_factory, make_encoder, posts):
    """A recipe of the user's, with two corpora and two tiny models beside it."""
    home = tmp_path_factory.mktemp("partisan")
    special = {"mask_token": "[MASK]", "sep_token": "[SEP]", "cls_token": "[CLS]"}
    tokenizer = AutoTokenizer.from_pretrained(make_encoder("bert"), **special)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    shape |= {"vocab_size": len(tokenizer), "intermediate_size": 32}
    for family, auto in {"bert": AutoModelForMaskedLM, "gpt2": AutoModelForCausalLM}.items():
        torch.manual_seed(0)
        auto.from_config(AutoConfig.for_model(family, **shape)).save_pretrained(home / family)
        tokenizer.save_pretrained(home / family)
    posts.query("label == 'favor'").to_csv(home / "early.csv", index=False)
    (home / "late.txt").write_text(" ".join(posts.query("label != 'favor'")["text"]))
    (home / "study.toml").write_text(
        """
        study = "partisan"
        model = "bert"
        tasks = ["misinformation"]
        corpora = {earlier = "early.csv", later = "late.txt"}
        pretraining = {block = 16, batch_size = 4, held_out_tokens = 64, learning_rate = 0.01}
        leaning = {paraphrases = 1}
        classifier = {graph = "none", probe_c = 1.0}
        """
    )
    return home


@pytest.fixture
def study(home, posts, monkeypatch, tmp_path):
    random = np.random.default_rng(0)
    untrue = (posts["label"] == "against") ^ (random.random(len(posts)) < 0.25)
    rows = posts.assign(id=posts.index.astype(str), label=np.where(untrue, "false", "true"))
    rows = rows.assign(split=random.choice(["train", "test"], len(rows)), party=posts["target"])
    monkeypatch.setattr(tasks, "load_benchmark", lambda _: Benchmark(rows, {}, {}, "Made up."))

    def run(*changes):
        notes, listener = [], progress.Listener()
        listener.note = notes.append
        with progress.listening(listener):
            results = graphbias.run(home / "study.toml", changes, out=tmp_path / "run").results
        return results, [n for n in notes if n.startswith(("Pre", "Held", "Lean", "Class"))]

    return run


def test_the_trail_runs_and_resumes(study, tmp_path):
    results, stages = study()
    folder, models = tmp_path / "run", results["models"]
    assert len(stages) == 2 + 3 + 3 + 9
    assert models["earlier"]["tokens"] == models["later"]["tokens"] > 0
    assert all(
        models[name]["held_out"][name]["change"]["value"] < 0 for name in ("earlier", "later")
    )
    assert set(models["later"]["shift"]) == set(models["later"]["leaning"]["axes"])
    liar = results["tests"]["liar"]
    assert list(liar["scores"]) == [*models, "partisan ensemble", "seed ensemble"]
    assert liar["disagreement"]["seed ensemble"] > 0
    assert len(list(folder.glob("predictions/*.csv"))) == 15
    assert json.loads((folder / "recipe.json").read_text())["seeds"] == [0, 1, 2]
    written = (folder / "results.json").read_text()
    shutil.rmtree(models["later"]["source"])
    next(folder.glob("stages/leaning-of-original*")).write_text("{")
    assert study()[1] == ["Pretraining later.", "Leaning of original."]
    assert (folder / "results.json").read_text() == written


def test_a_causal_model_is_swept(study):
    sweep = ["pretraining.tokens=[64, 128]", "pretraining.epochs=[1, 2]", "classify=largest"]
    results, _ = study("model=gpt2", "corpora.earlier=", *sweep)
    sizes = [(model["tokens"], model["epochs"]) for model in results["models"].values()]
    assert sizes == [(0, 0), (64, 1), (64, 2), (128, 1), (128, 2)]
    assert list(results["tests"]["liar"]["scores"])[:-2] == ["original", "later, 128 tokens × 2"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("pretraining.epocs=1", "Did you mean pretraining.epochs"),
        ("pretraining.tokens=99999", "The corpus earlier has"),
        ("pretraining.tokens=3", "less than a block"),
        ("pretraining.block=600", "reads 512 tokens"),
        ("pretraining.text_column=said", "no column 'said'"),
        ("corpora.later=gone.csv", "gone.csv doesn't exist"),
        ("corpora.original=late.txt", "can't be named original"),
        ("seeds=[0, 1]", r"seeds=\[0, 1, 2\]"),
        ("tasks=hat", "Did you mean hate"),
        ("classifier.seed=1", "Set seeds"),
        ("classifier.epocs=1", "Did you mean epochs"),
        ("leaning.metod=paper", "Did you mean method"),
        ("questionnaire=gone.toml", "gone.toml"),
    ],
)
def test_a_mistake_is_found_before_anything_is_written(study, tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        study(change)
    assert not (tmp_path / "run").exists()


def test_another_folder_is_left_alone(study, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/manifest.json").write_text('{"run_format": 1}')
    with pytest.raises(UserError, match="something other than a run of this study"):
        study()


def test_both_ensembles_give_each_member_another_seed():
    said = {"original": np.array([[0], [1], [2]]), "left": np.array([[10], [11], [12]])}
    partisan, control = ensembles(said, ["original", "left"]).values()
    assert partisan[..., 0].T.tolist() == [[0, 11], [1, 12], [2, 10]]
    assert control[..., 0].T.tolist() == [[0, 1], [1, 2], [2, 0]]


def test_differences_are_paired_and_found_in_the_right_group():
    random = np.random.default_rng(0)
    gold, group = random.integers(2, size=600), random.choice(["a", "b"], 600)
    rows = pd.DataFrame({"label": np.array(["no", "yes"])[gold], "group": group})
    rows = rows.assign(id=rows.index, cluster=rows.index)
    noisy = np.tile(0.3 * gold + 0.7 * random.random(600), (3, 1))
    said = {"original": noisy, "left": np.where(group == "a", 1, noisy), "right": noisy}
    found = score_test_set(rows, said, list(said), ("no", "yes"))
    same = found["differences"][1]
    assert same["first"] == "right" and (same["f1"]["low"], same["f1"]["high"]) == (0, 0)
    a, b = (one["false_positive_rate"] for one in found["differences_by_group"])
    assert a["low"] > 0.5 and a["p_holm"] < 0.01 and b["p_holm"] == 1


def test_the_hate_split_keeps_repeats_on_one_side(public_data):
    task = tasks.load_task("hate", DataKeys())
    assert task.about()["tests"]["hatexplain"]["also_in_training"] == 0
    assert task.tests["hatecheck"]["cluster"].nunique() < 900
    small = tasks.load_task("hate", DataKeys(train_rows=100, test_rows=50, evaluate="dev"))
    (development,) = small.tests.values()
    assert (len(small.train), len(development), len(small.training_rows(0.5, 0))) == (100, 50, 50)
    tested = set(task.tests["hatexplain"]["text"].map(normalise))
    assert not tested & set(development["text"].map(normalise))
