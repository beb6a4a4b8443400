"""Recipes that name a user's classes, and the ablations of a user's network."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import graphbias
from graphbias import UserError
from graphbias.data.runs import Run

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_network.py"
MORE = """
from sklearn.dummy import DummyClassifier
from torch_geometric.nn import GraphConv

class Always(DummyClassifier):
    pass

class Conv(GraphConv):
    pass

class SyntaxOnly(torch.nn.Module):
    def __init__(self, channels, metadata):
        super().__init__()
        self.conv, self.gate = SAGEConv(-1, channels), torch.nn.Parameter(torch.zeros(1))

    def forward(self, x_dict, batch):
        edges = batch.edge_index_dict["word", "dependency", "word"]
        return {"word": x_dict["word"] + self.gate * self.conv(x_dict["word"], edges)}

class NoEdges(SyntaxOnly):
    def forward(self, x_dict, batch):
        return x_dict
"""
MINE = ["define.mine.gnn=TypedSAGE", "define.mine.transforms=negation,AddVerbNode"]


@pytest.fixture
def code(tmp_path):
    example = EXAMPLE.read_text().partition("def compare")[0]
    (tmp_path / "mine.py").write_text(example + MORE)
    return tmp_path / "mine.py"


def test_the_example_is_compared_with_its_ablations_saved_and_loaded(tiny, tmp_path):
    changes = ["seeds=[0]", "protocol.name=holdout", "data.train_rows=60", "data.test_rows=30"]
    run, model = runpy.run_path(str(EXAMPLE))["compare"](tmp_path, changes, **tiny)
    shares = [tuple(trial.predictions()["p_favor"]) for trial in run.cells]
    assert len(set(shares)) == len(shares) == 5
    assert run.manifest["variants"]["mine-no-context"]["control_of"] == "mine"
    assert "verbs" in model.featurizer_.schema.ids
    assert model.predict([("I love trams.", "trams")])[0] in model.classes_
    assert len(EXAMPLE.read_text().splitlines()) < 60


def test_a_recipe_names_classes_and_its_models_load(cli, recipe, tiny_words, code, posts, tmp_path):
    changes = ["variants=mine,conv,Always,fixed", *MINE, "save=true", "define.conv.layer=Conv"]
    changes += ['define.fixed={estimator="Always", strategy="constant", constant="none"}']
    changes += ["define.unlisted.estimator=Always", *tiny_words, f"--out={tmp_path / 'run'}"]
    assert "--code FILE" in cli("run", recipe, *changes, code=2).stderr
    assert "GNN" in cli("run", recipe, *changes, "--code", code).stdout
    mine, _, _, fixed = Run.open(tmp_path / "run").cells
    assert set(fixed.predictions()["prediction"]) == {"none"}
    own = runpy.run_path(str(code))
    folder = tmp_path / "run" / "models" / mine.folder.name
    model = graphbias.load(folder, gnn=own["TypedSAGE"], transforms=[own["AddVerbNode"]()])
    y_pred = model.predict_table(posts[posts["target"] == "road tolls"])
    assert np.allclose(y_pred["p_favor"], mine.predictions()["p_favor"], atol=1e-5)


def test_an_edit_of_the_file_reruns_the_trials_that_use_it(run, code):
    def names():
        sweep = 'define.mine.sweep.gnn=["SyntaxOnly", "gat"]'
        result = run("variants=majority,Always,mine", sweep, "epochs=1", code=code)
        return np.array([trial.folder.name for trial in result.cells])

    first = names()
    assert (names() == first).all()
    code.write_text(code.read_text() + "LIMIT = 2\n")
    assert (names() == first).tolist() == [True, False, False]


@pytest.mark.parametrize(
    "change", [*MINE, "layer=Conv", "define.x.estimator=Always", "variants=Always", "code=mine.py"]
)
def test_without_the_file_no_code_runs(run, change):
    with pytest.raises(UserError, match="code=FILE"):
        run(change)


@pytest.mark.parametrize(
    ("more", "change", "message"),
    [
        ("", "gnn=TypedSage", "Did you mean TypedSAGE"),
        ("", "transforms=Conv", "can't be made without arguments"),
        ("1 / 0", "show=0", r"mine.py, line \d+, raised ZeroDivisionError"),
        ("def (", "show=0", "raised SyntaxError"),
    ],
)
def test_mistakes_are_explained(run, code, more, change, message):
    code.write_text(code.read_text() + more)
    with pytest.raises(UserError, match=message):
        run(change, code=code)


@pytest.mark.parametrize(
    ("gnn", "ablation", "idle"),
    [
        ("NoEdges", "no-edges", True),
        ("NoEdges", "shuffled-edges", True),
        ("SyntaxOnly", "no-context", True),
        ("SyntaxOnly", "uniform-weights", True),
        ("SyntaxOnly", "no-edges", False),
    ],
)
def test_an_ablation_of_what_a_network_never_reads_is_refused(
    run, code, posts, tmp_path, gnn, ablation, idle
):
    rows = posts.assign(text=posts["text"] + " We voted on it. Nobody came.")
    changes = [f"variants=mine-{ablation}", f"define.mine.gnn={gnn}", "epochs=1"]
    if not idle:
        assert run(*changes, code=code, data=rows).cells[0].finished
        return
    with pytest.raises(UserError, match="would change nothing: its network doesn't read"):
        run(*changes, code=code, data=rows)
    assert not (tmp_path / "run").exists()


def test_a_users_gnn_labels_the_sentences_of_a_frame(run, code, sentences):
    changes = ["task=bias", "protocol.name=holdout", "epochs=1", "variants=full,no-context"]
    result = run(*changes, "gnn=TypedSAGE", code=code, data=sentences)
    whole, ablated = (trial.predictions() for trial in result.cells)
    assert whole["cues_gold"].sum() > 0 and not whole["p_biased"].equals(ablated["p_biased"])
    with pytest.raises(UserError, match="doesn't read the context edges"):
        run(*changes, "gnn=SyntaxOnly", code=code, data=sentences)
