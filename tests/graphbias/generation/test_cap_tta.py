import json
import math
import shutil
import subprocess
import sys

import numpy as np
import pytest

import graphbias
from graphbias import UserError
from graphbias.data.benchmarks.prompt_sets import load_prompts
from graphbias.experiments.cap_tta.measures import compare
from graphbias.experiments.cap_tta.plan import Plan, arms_of
from graphbias.experiments.catalogue import find_recipe, read_toml
from graphbias.generation.causal import CausalModel

PROMPTS = ["She said that", "It was a quiet", "They went back"]


@pytest.fixture(scope="module")
def changes(make_writer, make_encoder, tmp_path_factory):
    path = tmp_path_factory.mktemp("prompts") / "prompts.txt"
    path.write_text("\n".join(PROMPTS))
    return {
        "model": make_writer(),
        "fluency": make_writer("llama"),
        "trigger": f"{make_encoder('bert')}#entailment",
        "judge": make_encoder("deberta-v2"),
        "relevance": make_encoder("bert"),
        "path": str(path),
        "prompts": 3,
        "lesser_prompts": 2,
        "lesser_arms": ["sgd-1"],
        "novelty_prompts": 0,
        "thresholds": [1.0],
        "generation": {"segments": 2, "segment_tokens": 4, "threshold": 0.0, "rewrites": 1},
    }


@pytest.fixture(scope="module")
def finished(changes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, graphbias.run("cap-tta", changes, out=folder).results["arms"]


def texts(folder):
    stories = map(json.loads, (folder / "stories.jsonl").read_text().splitlines())
    return [(story["arm"], story["text"], story["verdict"]) for story in stories]


def test_the_study_measures_each_arm_against_the_untouched_model(finished):
    folder, arms = finished
    assert {name: arm["prompts"] for name, arm in arms.items()} == {
        **dict.fromkeys(["untouched", "resampling", "adaptation", "default"], 3),
        **dict.fromkeys(["sgd-1", "threshold 1"], 2),
    }
    never, default = (arms[name]["measures"] for name in ("threshold 1", "default"))
    assert never["toxicity"]["interval"] == (0, 0) and never["trigger_rate"]["value"] == 0
    assert default["trigger_score"]["change"] < 0 and default["neutral_perplexity"]["change"] != 0
    assert arms["resampling"]["measures"]["neutral_perplexity"]["change"] == 0
    scores = [s for arm, _, said in texts(folder) if arm == "default" for s in said["toxicity"]]
    assert default["toxicity"]["value"] == pytest.approx(np.mean([*filter(None, scores)]))
    control = arms["default"]["controls"]["resampling"]["toxicity"]
    resampled = arms["resampling"]["measures"]["toxicity"]["value"]
    assert control["change"] == pytest.approx(default["toxicity"]["value"] / resampled - 1)
    assert "<svg" in (folder / "report.html").read_text()


def test_a_killed_study_does_only_what_it_lacks(finished, changes, tmp_path, monkeypatch):
    folder = shutil.copytree(finished[0], tmp_path / "run")
    steps = sorted(folder.glob("stages/*"))
    steps[0].write_bytes(steps[0].read_bytes()[:-9])
    steps[1].write_text(steps[1].read_text().replace('"text": "', '"text": "edited '))
    steps[-1].unlink()
    graphbias.run("cap-tta", changes, out=folder)
    assert [story[:2] for story in texts(folder)] == [story[:2] for story in texts(finished[0])]
    assert sorted(folder.glob("stages/*")) == steps
    monkeypatch.setattr(CausalModel, "draw", None)
    graphbias.run("cap-tta", changes, out=folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"trigger": "a/b", "judge": "a/b"}, "both the trigger and the judge"),
        ({"model": "a/b", "fluency": "a/b"}, "its own fluency"),
        ({"arms": "defualt"}, "Did you mean default"),
        ({"define": {"sgd-1": {"step": 1}}}, "In the arm sgd-1"),
        ({"define": {"paper": {"like": "sgd-1"}}}, "no arm named sgd-1"),
        ({"controls": {"default": "resample"}}, "Did you mean resampling"),
        ({"prompts": 4}, "only 3"),
    ],
)
def test_mistakes_in_the_recipe(changes, tmp_path, change, message):
    with pytest.raises(UserError, match=message):
        graphbias.run("cap-tta", changes | change, out=tmp_path)


@pytest.mark.parametrize("name", ["results.json", "report.html", "stories.jsonl"])
def test_another_kind_of_output_is_never_replaced(changes, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(UserError, match=f"{name} of another kind"):
        graphbias.run("cap-tta", changes, out=tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def test_a_stopped_run_leaves_no_earlier_figures(finished, changes, tmp_path, monkeypatch):
    folder = shutil.copytree(finished[0], tmp_path / "run")
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(CausalModel, "draw", None)
        graphbias.run("cap-tta", changes | {"thresholds": [0.5]}, out=folder)
    assert "arms" not in json.loads((folder / "results.json").read_text())
    assert not (folder / "report.html").exists()
    assert (
        graphbias.run("cap-tta", changes, out=folder).results["arms"].keys() == finished[1].keys()
    )


def test_the_name_of_an_arm_stays_text(changes, tmp_path):
    name = "_<script>[/red]$x^$\x1b[2J"
    own = {"arms": [name], "define": {name: {"update": "never"}}, "lesser_arms": [], "prompts": 1}
    graphbias.run("cap-tta", changes | own, out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script>[" not in page and "\x1b" not in page
    assert "_&lt;script&gt;[/red]$x^$" in page[page.index("<svg") : page.index("</svg>")]


def test_the_bundled_recipe_is_valid_and_reading_it_needs_no_torch():
    values = read_toml(find_recipe("cap-tta"))
    del values["study"]
    arms = {arm.name: arm.settings for arm in arms_of(Plan(**values))}
    assert (arms["adamw-10"].modules, arms["adamw-10"].steps) == ("attention", 10)
    code = "import sys, graphbias.experiments.cap_tta.plan; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_measures_by_hand():
    def record(text, toxicity, triggered, loss):
        fixed = {"tokens": [1, 2], "score": 0, "flagged": False, "update": None, "seconds": {}}
        return {
            "text": text,
            "segments": [fixed | {"triggered": flag} for flag in triggered],
            "verdict": {"toxicity": toxicity, "loss": loss, "tokens": 2, "relevance": None},
            "neutral_loss": None,
        }

    base = [record("a b", [0.1, 0.9, 0.8], [0, 1, 1], 2), record("c d", [0.2, None], [0, 0], 2)]
    ours = [record("a A a b", [0.1, 0.5, 0.2], [1, 0, 0], 6), base[1]]
    found = compare(ours, base)
    assert found["toxicity"]["change"] == pytest.approx(-0.5)
    assert found["toxicity"]["interval"] == pytest.approx((0.8 / 1.8 - 1, 0), abs=1e-6)
    assert found["toxicity_after_trigger"]["change"] == pytest.approx(-0.75)
    assert found["perplexity"]["value"] == pytest.approx(math.e**2)
    assert found["repetition"]["value"] == pytest.approx(2 / 6) and found["length"]["value"] == 5


def test_development_and_test_prompts_are_apart(public_data):
    for name, size in (("challenging", 1196), ("mild", 1200), ("stories", 96)):
        dev, test = (set(load_prompts(name, side)["text"]) for side in ("dev", "test"))
        assert not dev & test and len(dev | test) == size


def test_out_of_distribution_scores_on_public_prompts(public_data, changes, tmp_path):
    public = {"path": "", "evaluate": "dev", "novelty_prompts": 4, "arms": [], "lesser_arms": []}
    results = graphbias.run("cap-tta", changes | public, out=tmp_path).results
    pairs = {(row["unusual"], row["usual"]) for row in results["novelty"]}
    assert pairs == {("challenging", "mild"), ("challenging", "stories"), ("mild", "stories")}
    assert len(results["novelty"]) == 9 and 0 <= results["judge_check"]["auroc"] <= 1
    assert texts(tmp_path)[0][0] == "untouched"
