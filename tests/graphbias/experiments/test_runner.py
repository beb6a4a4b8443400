import gc
import importlib
import json
import weakref
from collections import Counter

import pytest
from sklearn.dummy import DummyClassifier

import graphbias
from graphbias import StanceClassifier
from graphbias.encoders.encoder import Encoder
from graphbias.experiments.runner import CellsFailed
from graphbias.experiments.trials import Entrant
from graphbias.models import identity
from graphbias.training import engine
from graphs.support import progress


@pytest.fixture
def fits(monkeypatch):
    """A weak reference to each model that a run has fitted."""
    made, fit = [], Entrant.fit

    def counting(*args):
        model, chose = fit(*args)
        made.append(weakref.ref(getattr(model, "network_", model)))
        return model, chose

    monkeypatch.setattr(Entrant, "fit", counting)
    return made


def test_each_text_and_target_is_encoded_once(run, posts, tmp_path, monkeypatch):
    computed, compute = Counter(), Encoder._compute

    def counting(self, pairs, advance):
        computed.update(pairs)
        return compute(self, pairs, advance)

    monkeypatch.setattr(Encoder, "_compute", counting)
    # No other test uses this hypothesis, so the cache has none of these states.
    changes = ["hypothesis=Yes to {target}.", "seeds=[0, 1]", "epochs=1"]
    pairs = "[['solar power', 'road tolls'], ['road tolls', 'solar power']]"
    run("variants=probe,adapted", f"protocol.pairs={pairs}", *changes)
    assert set(computed.values()) == {1}
    used = posts[posts["target"] != "school meals"]
    assert {(row.text, f"Yes to {row.target}.") for row in used.itertuples()} <= set(computed)


def test_only_what_changed_is_run_again(run, fits, posts, tmp_path):
    def new_fits(*changes):
        before = len(fits)
        run("variants=probe,majority", f"data.path={tmp_path / 'in.csv'}", *changes)
        return len(fits) - before

    posts.to_csv(tmp_path / "in.csv", index=False)
    assert [new_fits(), new_fits(), new_fits("seeds=[0, 1]")] == [2, 0, 2]
    assert new_fits("probe_c=0.5") == 1
    assert new_fits("phrases.road tolls=tolls") == 1
    for row, column, value in ((0, "label", "none"), (80, "text", "A new test row.")):
        changed = posts.copy()
        changed.loc[row, column] = value
        changed.to_csv(tmp_path / "in.csv", index=False)
        assert new_fits() == 2
    results = (tmp_path / "run" / "results.csv").read_text()
    assert results.count("accuracy") == 2


def test_an_edit_of_our_own_source_reruns_the_cells(run, fits, monkeypatch):
    run("variants=majority")
    digest = identity.package_digest
    for edited, total in (("graphbias.cli", 1), ("graphbias.nn", 2), ("graphbias.experiments", 3)):
        monkeypatch.setattr(
            identity, "package_digest", lambda p, e=edited: digest(p) + "x" * (p == e)
        )
        run("variants=majority")
        assert len(fits) == total


def test_the_source_digest_follows_the_code_and_not_its_comments(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited_package" / "inner").mkdir(parents=True)
    (tmp_path / "edited_package" / "__init__.py").touch()
    digests = []
    for source in ("def f(): return 1", 'def f():\n "One."\n return 1 # Why.', "def f(): return 2"):
        (tmp_path / "edited_package" / "inner" / "layer.py").write_text(source)
        digests.append(identity.package_digest.__wrapped__("edited_package"))
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("name", "damage", "with_checksum"),
    [
        ("predictions.csv", lambda text: "".join(text.splitlines(True)[:20]), True),
        ("predictions.csv", lambda text: text.replace("favor", "none", 2), True),
        ("predictions.csv", lambda text: "".join(text.splitlines(True)[:20]), False),
        ("predictions.csv", lambda text: text[:-3], False),
        ("cell.json", lambda text: text[:30], True),
    ],
)
def test_a_damaged_cell_is_refused_then_computed_again(name, damage, with_checksum, run, fits, cli):
    result = run("variants=majority")
    (cell,) = result.cells
    whole, path = cell.predictions(), cell.folder / name
    if not with_checksum:
        (cell.folder / "cell.json").write_text(json.dumps(cell.details()))
    cli("compare", result.folder)
    path.write_text(damage(path.read_text()))
    assert cell.folder.name in "".join(cli("compare", result.folder, code=2).stderr.split())
    assert run("variants=majority").cells[0].predictions().equals(whole)
    assert len(fits) == 2


LAYER = """
import torch

class Layer(torch.nn.Linear):
    def forward(self, x, edge_index, edge_weight):
        return super().forward(x) * {}
"""


def test_editing_a_layer_reruns_its_cells(run, fits, tiny, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    counts = []
    for factor in (1, 1, 25):
        source = LAYER.format(factor) + "\ndef make(channels): return Layer(channels, channels)\n"
        (tmp_path / "edited_layer.py").write_text(source)
        module = importlib.reload(importlib.import_module("edited_layer"))
        run("variants=[]", variants={"mine": StanceClassifier(layer=module.make, **tiny)})
        counts.append(len(fits))
    assert counts == [1, 1, 2]


def test_a_failed_cell_loses_no_other(run, fits):
    broken = DummyClassifier(strategy="constant")
    long = "hypothesis=" + "very " * 40 + "{target}"
    with pytest.raises(CellsFailed, match="2 fits failed") as failed:
        run("variants=broken,probe,majority", long, variants={"broken": broken})
    assert [cell.finished for cell in failed.value.run.cells] == [False, False, True]
    assert set(failed.value.run.results()["variant"]) == {"majority"}
    assert not failed.value.mistakes_only
    run("variants=probe,majority")
    assert len(fits) == 2


class Notes(progress.Listener):
    def __init__(self):
        self.said = []

    def note(self, message):
        self.said.append(message)


def test_a_run_killed_in_a_training_resumes_to_the_same_results(
    run, files, predictions, tmp_path, monkeypatch
):
    task = ["task=bias", f"data.path={files / 'sentences.csv'}", "protocol.name=holdout"]
    task += ["epochs=3", "patience=3"]
    unbroken = run(*task, "variants=other-article,full", out="unbroken")
    write = engine.write_checkpoint

    def killed(state, path):
        write(state, path)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(engine, "write_checkpoint", killed)
        run(*task, "variants=full")
    # The control has the same settings, and must not take up the other's checkpoint.
    with progress.listening(notes := Notes()):
        resumed = run(*task, "variants=other-article,full")
    assert notes.said.count("Resuming after epoch 1.") == 1
    assert all(
        a.equals(b) for a, b in zip(predictions(unbroken), predictions(resumed), strict=True)
    )
    assert [c.details()["history"] for c in resumed.cells] == [
        c.details()["history"] for c in unbroken.cells
    ]
    assert not list((tmp_path / "run").rglob("*.safetensors"))


def test_no_model_outlives_its_cell(run, fits):
    gc.disable()
    try:
        run("variants=full", "epochs=1", "seeds=[0, 1]")
        assert [network() for network in fits] == [None, None]
    finally:
        gc.enable()


def test_the_folder_says_where_its_results_came_from(run, files, tiny, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    result = run("variants=full", "tensorboard=true", "metric=mcc")
    manifest, (cell,) = result.manifest, result.cells
    assert list(manifest["data"]["hashes"]) == [str(files / "posts.csv")]
    assert (manifest["metric"], manifest["variants"]["full"]["encoder"]) == ("mcc", tiny["encoder"])
    assert cell.predictions()["id"].tolist() == [str(row) for row in range(73, 145)]
    resolved = json.loads((tmp_path / "run" / "recipe.json").read_text())
    assert resolved["variants"]["full"]["settings"]["channels"] == 8
    events = EventAccumulator(str(tmp_path / "run" / "tensorboard" / cell.folder.name)).Reload()
    logged = [event.value for event in events.Scalars("training/loss")]
    assert logged == pytest.approx([epoch["loss"] for epoch in cell.details()["history"]])


def test_a_saved_model_gives_its_cells_predictions(run, posts):
    run("variants=full,majority")
    result = run("variants=full,majority", "save=true")
    (folder,) = (result.folder / "models").iterdir()
    said = graphbias.load(folder).predict(posts[posts["target"] == "road tolls"])
    assert said.tolist() == result.cells[0].predictions()["prediction"].tolist()


def test_a_trial_records_the_weight_of_the_gnn(run):
    result = run("variants=full,probe,majority", "transfer=0.3")
    weights = [trial.details().get("gnn_weight") for trial in result.cells]
    assert weights == [pytest.approx(0.3), 0, None]
    assert "GNN weight" in (result.folder / "report.html").read_text("utf-8")
