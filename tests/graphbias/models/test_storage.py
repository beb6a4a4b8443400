import json
import shutil
import subprocess
import sys
from copy import copy

import numpy as np
import pytest
from torch_geometric.nn import GraphConv

import graphbias
from graphbias import StanceClassifier, TextClassifier, UserError
from graphbias.data.benchmarks import load_benchmark


@pytest.fixture(scope="module")
def model(tiny, posts):
    return StanceClassifier(**tiny).fit(posts[:144], posts["label"][:144], unlabeled=posts[144:])


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_reloaded_model_gives_the_same_probabilities_in_a_new_process(model, folder, posts):
    rows = posts[["text", "target"]][::20].values.tolist()
    code = (
        f"import graphbias; print(graphbias.load({str(folder)!r}).predict_proba({rows}).tolist())"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == model.predict_proba(rows).tolist()
    assert {path.suffix for path in folder.rglob("*.*")} == {".json", ".safetensors"}


@pytest.mark.parametrize(
    ("family", "changes"),
    [("bert", {"tune_layers": 1}), ("distilbert", {"tune_layers": 1}), ("bert", {"graph": "none"})],
)
def test_other_kinds_of_model_reload(tiny, make_encoder, posts, tmp_path, family, changes):
    texts, y = posts["text"][:36], (posts["label"][:36] == "favor").astype(int)
    model = TextClassifier(**tiny | changes | {"encoder": make_encoder(family)}).fit(texts, y)
    model.save(tmp_path / "model")
    loaded = graphbias.load(tmp_path / "model")
    assert np.array_equal(loaded.predict_proba(texts), model.predict_proba(texts))
    assert loaded.predict(texts).dtype == y.dtype


def test_another_precision_gives_the_same_labels(model, folder, posts):
    labels = [graphbias.load(folder, precision=p).predict(posts) for p in ("fp32", "bf16", "int8")]
    assert min((some == labels[0]).mean() for some in labels) > 0.93


def test_a_users_layer_must_be_given_again(tiny, posts, tmp_path):
    def layer(channels):
        return GraphConv(channels, channels)

    model = StanceClassifier(**tiny, layer=layer).fit(posts[:24], posts["label"][:24])
    model.save(tmp_path / "model")
    with pytest.raises(UserError, match="layer GraphConv"):
        graphbias.load(tmp_path / "model")
    loaded = graphbias.load(tmp_path / "model", layer=layer)
    assert np.array_equal(loaded.predict_proba(posts[:5]), model.predict_proba(posts[:5]))


def test_an_encoder_that_has_moved_can_be_named(model, folder, posts, tmp_path):
    moved = shutil.copytree(model.encoder, tmp_path / "moved")
    loaded = graphbias.load(folder, encoder=moved)
    assert loaded.featurizer_.encoder.pretrained.name == str(moved)
    assert np.array_equal(loaded.predict_proba(posts[:5]), model.predict_proba(posts[:5]))


def test_saving_replaces_a_model_and_nothing_else(model, folder):
    model.save(folder)
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match=r"notes\.txt"):
        model.save(folder)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["weights.safetensors", "model.json", "builder/builder.json"])
def test_a_damaged_model_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(UserError, match="damaged"):
        graphbias.load(folder)


@pytest.mark.parametrize("change", [('"favor"', '"gavor"'), ('"format": 3', '"format": 2')])
def test_a_description_that_is_still_valid_json_is_checked_too(folder, change):
    path = folder / "model.json"
    path.write_text(path.read_text().replace(*change))
    with pytest.raises(UserError, match="damaged"):
        graphbias.load(folder)


@pytest.mark.parametrize(
    "changes",
    [
        {"transfer": 0.0},
        {"hypothesis": "{target} is awful"},
        {"phrases": {"school meals": "the budget"}},
        {"channels": 16, "edges": "none"},
    ],
)
def test_a_model_is_saved_as_it_predicts_after_set_params(model, posts, tmp_path, changes):
    changed = copy(model).set_params(**changes)
    changed.save(tmp_path / "model")
    now = changed.predict_proba(posts[144:])
    assert np.array_equal(graphbias.load(tmp_path / "model").predict_proba(posts[144:]), now)
    assert np.array_equal(now, model.predict_proba(posts[144:])) == ("channels" in changes)


def test_any_language_only_turns_the_check_off(tiny, posts):
    model = StanceClassifier(**tiny, language="de", graph="none")
    rows = [(f"Wir sind nicht für diese Brücke, schon seit {n} Jahren.", "Maut") for n in range(6)]
    before = model.fit(rows, ["favor", "against"] * 3).predict_proba(rows)
    assert np.array_equal(model.set_params(language="any").predict_proba(rows), before)


def test_a_saved_model_holds_nothing_private_or_rare(tiny, tmp_path):
    private = " @jane_doe", " 555-0142-7788", " jane@example.org", " https://example.org/abc123"
    rows = load_benchmark("quickstart").rows
    rows["text"] += np.resize(private, len(rows))
    new = rows["target"] == "remote work"
    rows.loc[[*rows.index[new][:2], *rows.index[~new][:2]], "text"] += " tinnitus"
    rows.loc[rows["target"] == "nuclear power", "target"] = "@jane_doe"
    model = StanceClassifier(**tiny).fit(rows[~new], rows["label"][~new], unlabeled=rows[new])
    model.save(tmp_path / "model")
    saved = "".join(path.read_text() for path in (tmp_path / "model").rglob("*.json"))
    assert "office" in model.votes_["remote work"]
    for secret in ("jane", '"example"', "example.org", "/abc123", '"0142"', "555-", "tinnitus"):
        assert secret not in saved


def test_fitting_a_loaded_model_says_that_it_starts_afresh(folder, posts):
    with pytest.warns(UserWarning, match="drops the weights.*start="):
        graphbias.load(folder).fit(posts[:24], posts["label"][:24])


def test_a_newer_format_is_refused(folder):
    saved = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(saved | {"format": 99}))
    with pytest.raises(UserError, match="format 99"):
        graphbias.load(folder)
