"""A DataFrame as a recipe's data, and the extra columns that reach a user's estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import graphbias
from graphbias import UserError
from graphs.support import progress

QUICK = ["seeds=[0]", "protocol.name=holdout"]


class Spy(BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen.append(X)
        self.label_ = y[0]
        return self

    def predict(self, X):
        self.seen.append(X)
        return [self.label_] * len(X)


@pytest.fixture
def given(tmp_path, monkeypatch):
    """Runs a `Spy`, and gives all the rows that it was shown."""
    monkeypatch.setattr(Spy, "seen", [])

    def run(frame, *changes, as_file=False):
        Spy.seen.clear()
        if as_file:
            frame.to_csv(tmp_path / "rows.csv", index=False)
            frame, changes = None, [f"data.path={tmp_path / 'rows.csv'}", *changes]
        changes = [*QUICK, "variants=[]", *changes]
        graphbias.run(
            "quickstart", changes, data=frame, variants={"spy": Spy()}, out=tmp_path / "r"
        )
        return pd.concat(Spy.seen) if Spy.seen else None

    return run


@pytest.fixture
def rich(posts):
    return posts.assign(length=posts["text"].str.len() % 7, city=["Oslo", "Rome"] * 108)


def test_a_frame_is_read_as_its_file_is(posts, tmp_path):
    listener, notes = progress.Listener(), []
    listener.note = notes.append
    frame = posts.rename(columns={"text": "Tweet", "label": "verdict"}).set_axis([7] * len(posts))
    frame["verdict"] = frame["verdict"].map({"favor": 1, "against": -1, "none": np.nan})
    frame["set"] = ["train", "Train", "val", "test", "train"] * 43 + ["test"]
    frame.to_csv(tmp_path / "rows.csv", index=False)
    before = frame.copy()
    changes = [*QUICK, "variants=tfidf", "data.columns.label=verdict", "data.blank_labels=skip"]
    with progress.listening(listener):
        ours = graphbias.run("quickstart", changes, data=frame, out=tmp_path / "frame")
    assert notes[0].startswith("(DataFrame): 216 rows") and frame.equals(before)
    changes += [f"data.path={tmp_path / 'rows.csv'}", 'data.labels={"1.0"="1", "-1.0"="-1"}']
    file = graphbias.run("quickstart", changes, out=tmp_path / "file")
    assert ours.cells[0].predictions().equals(file.cells[0].predictions())
    assert ours.manifest["splits"] == file.manifest["splits"]
    assert ours.manifest["splits"]["test"]["dev_rows"] > 0


def test_a_trials_name_covers_what_its_estimator_reads(rich, tmp_path):
    def names(frame):
        changes, own = [*QUICK, "variants=majority"], {"spy": Spy()}
        run = graphbias.run("quickstart", changes, data=frame, variants=own, out=tmp_path)
        return np.array([trial.folder.name for trial in run.cells])

    first = names(rich)
    assert (names(rich.copy()) == first).all()
    assert (names(rich.assign(text=rich["text"] + "!")) != first).all()
    assert (names(rich.assign(length=rich["length"] + 1)) == first).tolist() == [True, False]


@pytest.mark.parametrize("as_file", [False, True])
def test_extra_columns_stay_with_their_rows(given, rich, as_file):
    rich = rich.assign(weight=0.5, id="x")  # Our own rows have columns of these names.
    rich.loc[::5, "label"], rich.loc[1::7, "label"] = "", "unsure"
    changes = "data.blank_labels=skip", "data.labels.unsure=drop", "data.targets=road tolls"
    X = given(rich, *changes, as_file=as_file)
    assert list(X) == ["text", "target", "length", "city", "weight", "id"]
    assert X["length"].tolist() == (X["text"].str.len() % 7).tolist()
    assert set(X["weight"]) == {0.5} and set(X["id"]) == {"x"}


@pytest.mark.parametrize("as_file", [False, True])
def test_nothing_that_holds_the_label_or_the_split_gets_through(given, rich, as_file, notes):
    random, label = np.random.default_rng(0), rich["label"]
    code, side = pd.factorize(label)[0], random.choice(["train", "test"], len(rich))
    leaks = {
        "split": side,
        "held": side == "test",
        "verdict_2": random.random(len(rich)),
        "goldStance": random.random(len(rich)),
        "bias_type": "LL",
        "maria": label.where(random.random(len(rich)) < 0.5, "favor").str.upper(),
        "y": label.str[0],
        "score": code + random.random(len(rich)) / 2,
        "why": rich["text"].where(label == "against").mask(label == "none", "-"),
    }
    frame = rich.assign(**leaks).rename(columns={"label": "verdict"})
    X = given(frame, "data.columns.label=verdict", as_file=as_file)
    assert list(X) == ["text", "target", "length", "city"]
    assert any("maria, y, score" in note for note in notes)
    chosen = given(frame, "data.columns.label=verdict", "data.features=score", as_file=as_file)
    assert list(chosen) == ["text", "target", "score"]
    with pytest.raises(UserError, match=r"data\.features has split"):
        given(frame, "data.columns.label=verdict", "data.features=split", as_file=as_file)


def test_no_targets_label_column_is_a_feature_for_another(given, rich):
    frame = rich.drop(columns="target").rename(columns={"label": "a"}).assign(b=["x", "z"] * 108)
    X = given(frame, 'data.label_columns={a="tolls", b="trams"}')
    assert list(X) == ["text", "target", "length", "city"] and len(X) == 2 * len(frame)
    assert X["length"].tolist() == (X["text"].str.len() % 7).tolist()


def test_an_estimator_that_unpacks_its_rows_still_runs(rich, tmp_path, notes):
    class Pairs(Spy):
        def predict(self, X):
            return [self.label_ for _text, _target in X.to_numpy()]

    changes, own = [*QUICK, "variants=[]"], {"old": Pairs()}
    run = graphbias.run("quickstart", changes, data=rich, variants=own, out=tmp_path)
    assert "features" not in run.cells[0].details()
    assert any("ran without them" in note for note in notes)


@pytest.mark.parametrize(
    ("spoil", "change", "message"),
    [
        (lambda rows: rows.to_dict(), "show=0", "Give a pandas DataFrame"),
        (lambda rows: rows[:0], "show=0", "data is empty"),
        (lambda rows: rows[["text", "label", "label"]], "show=0", "two columns named label"),
        (lambda rows: rows.drop(columns="label"), "show=0", r"^\(DataFrame\) has no column for"),
        (lambda rows: rows, "data.benchmark=vast", "Leave one out"),
        (lambda rows: rows, "data.features=citty", "Did you mean city"),
    ],
)
def test_mistakes_are_explained(given, rich, spoil, change, message):
    with pytest.raises(UserError, match=message):
        given(spoil(rich), change)
