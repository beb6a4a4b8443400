import numpy as np
import pytest
import torch

from graphbias import StanceClassifier, UserError
from graphbias.training import engine, loop
from graphbias.training.checkpoints import read_checkpoint, write_checkpoint
from graphbias.training.probe import fit_probe
from graphs.support import progress


class Killed(BaseException):
    pass


def kill_after(monkeypatch, epochs):
    def write_then_die(state, path):
        write_checkpoint(state, path)
        if len(state["record"]["history"]) == epochs:
            raise Killed

    monkeypatch.setattr(engine, "write_checkpoint", write_then_die)


@pytest.mark.parametrize("changes", [{}, {"tune_layers": 1}])
def test_a_resumed_training_equals_an_unbroken_one(tiny, posts, tmp_path, monkeypatch, changes):
    model = StanceClassifier(**tiny | changes | {"epochs": 4, "patience": 4, "precision": "fp32"})
    unbroken, history = model.fit(posts, posts["label"]).predict_proba(posts), model.history_
    kill_after(monkeypatch, 2)
    with pytest.raises(Killed):
        model.fit(posts, posts["label"], checkpoints=tmp_path)
    # It would be killed again if it went through the second epoch once more. But after a held-out
    # target has chosen the number of epochs, the training on all rows has a second epoch too.
    if np.argmin([epoch["error"] for epoch in history]) > 1:
        with pytest.raises(Killed):
            model.fit(posts, posts["label"], checkpoints=tmp_path)
    model.fit(posts, posts["label"], checkpoints=tmp_path)
    assert np.array_equal(model.predict_proba(posts), unbroken)
    assert model.history_ == history
    assert not list(tmp_path.iterdir())


def test_other_labels_never_resume_from_a_checkpoint(tiny, posts, tmp_path, monkeypatch):
    kill_after(monkeypatch, 1)
    for labels in (posts["label"], posts["label"][::-1]):
        with pytest.raises(Killed):
            StanceClassifier(**tiny).fit(posts, labels, checkpoints=tmp_path)
    assert len(list(tmp_path.iterdir())) == 2


def test_patience_survives_a_kill_and_the_best_epoch_is_kept(tiny, posts, tmp_path, monkeypatch):
    errors, weights = iter([0.5, 0.4, 0.6, 0.7, 0.1]), []

    def scripted(network, batches):
        weights.append(network.branch.project.weight.detach().clone())
        return next(errors)

    monkeypatch.setattr(loop, "_brier", scripted)
    model = StanceClassifier(**tiny | {"epochs": 9, "patience": 2, "validation": "rows"})
    kill_after(monkeypatch, 3)
    with pytest.raises(Killed):
        model.fit(posts, posts["label"], checkpoints=tmp_path)
    model.fit(posts, posts["label"], checkpoints=tmp_path)
    assert [epoch["error"] for epoch in model.history_] == [0.5, 0.4, 0.6, 0.7]
    assert torch.equal(model.network_.branch.project.weight, weights[1])
    assert not torch.equal(weights[1], weights[3])


def test_checkpoints_that_cannot_be_written_cost_only_a_note(tiny, posts, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Not even root can make a folder inside a file.
    folder, notes = tmp_path / "file/checkpoints", []
    monkeypatch.setattr(progress, "note", notes.append)
    model = StanceClassifier(**tiny).fit(posts, posts["label"], checkpoints=folder)
    assert f"{folder} can't be written to, so a stopped training would start anew." in notes
    assert model.history_ == StanceClassifier(**tiny).fit(posts, posts["label"]).history_


def test_a_checkpoint_keeps_its_keys_and_a_damaged_one_is_ignored(tmp_path):
    path = tmp_path / "state.safetensors"
    write_checkpoint({"state": {0: {"step": torch.ones(2)}}, "best": None, "x": [1.5]}, path)
    state = read_checkpoint(path)
    assert (state["state"][0]["step"].tolist(), state["best"], state["x"]) == ([1, 1], None, [1.5])
    path.write_bytes(path.read_bytes()[:20])
    assert read_checkpoint(path) is None


def test_logits_out_of_fold_cannot_memorise_noise():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(120, 200)).astype(np.float32), random.integers(2, size=120)
    probe = fit_probe(x, y, np.ones(120), np.arange(120) % 5, c=1.0)
    assert ((x @ probe.weight + probe.bias).argmax(axis=1) == y).all()
    assert (probe.out_of_fold.argmax(axis=1) == y).mean() < 0.65


def test_a_fold_that_lacks_a_class_still_gives_finite_logits():
    x, y = np.eye(6, dtype=np.float32), np.array([0, 0, 0, 1, 1, 2])
    assert np.isfinite(fit_probe(x, y, np.ones(6), np.arange(6) % 3, c=None).out_of_fold).all()


def test_a_device_that_is_not_there_is_named(tiny, posts):
    with pytest.raises(UserError, match="device cuda:99"):
        StanceClassifier(**tiny, device="cuda:99").fit(posts, posts["label"])
