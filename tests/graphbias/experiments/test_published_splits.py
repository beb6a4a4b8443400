"""A split that comes with the data, in recipes and in ``graphbias train``."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import graphbias
from graphbias import TextClassifier, UserError
from graphbias.experiments.dataset import load_dataset
from graphbias.experiments.protocols import make_splits
from graphbias.experiments.recipe import load_recipe


@pytest.fixture
def rows(posts, tmp_path, monkeypatch):
    """The posts with a side each, also as all.csv, train.csv, valid.csv and test.csv."""
    monkeypatch.chdir(tmp_path)
    sides = np.repeat(["train", "valid", "test"], [144, 24, 48])
    rows = posts.assign(split=np.random.default_rng(0).permutation(sides))
    rows.to_csv("all.csv", index=False)
    for side, some in rows.groupby("split"):
        some.drop(columns="split").to_csv(f"{side}.csv", index=False)
    (tmp_path / "r.toml").write_text("task = 'text'\nseeds = [0]")
    return rows


@pytest.fixture
def fits(monkeypatch):
    """The texts that each fit was trained on, and those that it had for development."""
    found, fit = [], TextClassifier.fit

    def spy(self, X, y, *, dev=None, **more):
        held = np.zeros(len(X), dtype=bool) if dev is None else dev
        found.append((set(X["text"][~held]), set(X["text"][held])))
        return fit(self, X, y, dev=dev, **more)

    monkeypatch.setattr(TextClassifier, "fit", spy)
    return found


def texts(rows, *sides):
    return tuple(set(rows["text"][rows["split"] == side]) for side in sides)


def lay_out(*changes):
    plan = load_recipe("r.toml", changes)
    table = load_dataset(plan).rows
    return table, make_splits(table, plan)


def sides_of(table, split):
    return tuple(set(table["text"][m]) for m in (split.train & ~split.dev, split.dev, split.test))


@pytest.mark.parametrize(
    "changes",
    [
        ["data.path=all.csv"],
        ["data.path=['test.csv', 'train.csv', 'valid.csv']"],
        ["data.train=train.csv", "data.dev=valid.csv", "data.test=test.csv"],
        ["data.path=spelt.csv"],
        ["data.path=named.csv", "data.columns.split=use"],
    ],
)
def test_a_recipe_follows_the_split_however_it_is_given(changes, rows):
    spelt = rows.replace({"split": {"train": "Training", "valid": " val", "test": "TEST_set"}})
    spelt.rename(columns={"split": "Partition"}).assign(set="B").to_csv("spelt.csv", index=False)
    rows.rename(columns={"split": "use"}).to_csv("named.csv", index=False)
    table, (split,) = lay_out(*changes)
    assert sides_of(table, split) == texts(rows, "train", "valid", "test")


def test_the_split_stays_as_it_is_with_its_overlap_counted(rows):
    first = {side: rows.index[rows["split"] == side][0] for side in ("train", "test")}
    rows.loc[first["train"], "text"] = f"RT @ann: {rows['text'][first['test']]}"
    rows.to_csv("all.csv", index=False)
    _, (split,) = lay_out("data.path=all.csv")
    counts = {"train_rows": 144, "dev_rows": 24, "test_rows": 48, "removed": 0, "overlap": 1}
    assert split.about == counts


def test_development_rows_are_sampled_in_proportion(rows):
    _, (split,) = lay_out("data.path=all.csv", "data.train_rows=36")
    assert (split.about["train_rows"], split.about["dev_rows"]) == (36, 6)


def test_other_protocols_follow_it_too(rows):
    table, splits = lay_out("data.path=all.csv", "protocol.name=leave-one-out")
    for split in splits:
        for own, given in zip(
            sides_of(table, split), texts(rows, "train", "valid", "test"), strict=True
        ):
            assert own and own < given
    table, splits = lay_out("data.path=all.csv", "protocol.name=folds")
    assert not any((table["split"][s.train | s.test] == "test").any() for s in splits)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (["data.path=all.csv", "protocol.name=folds"], "no test row is used"),
        (["data.path=all.csv", "protocol.name=folds", "protocol.rows=all"], "own split aside"),
        (["data.train=train.csv", "data.dev=valid.csv"], "has no test rows, so 20%"),
        (["data.path=numbered.csv"], "'split' isn't train, dev or test"),
    ],
)
def test_a_departure_from_the_split_is_said(changes, said, rows, notes):
    rows.assign(split=rows.index % 3).to_csv("numbered.csv", index=False)
    graphbias.run("r.toml", ["variants=majority", *changes])
    assert any(said in note for note in notes)


def test_an_unknown_side_is_refused_and_the_column_can_be_set_aside(rows):
    rows.replace({"split": {"valid": "extra"}}).to_csv("all.csv", index=False)
    with pytest.raises(UserError, match=r"holds 'extra'.*data.columns.split=none"):
        lay_out("data.path=all.csv")
    assert not lay_out("data.path=all.csv", "data.columns.split=none")[0]["split"].any()


def test_all_variants_train_on_the_same_rows_and_sweeps_choose_on_dev(rows, fits, tiny_words):
    class Plain(DummyClassifier):
        def fit(self, X, y):
            fits.append((set(X["text"]), None))
            return super().fit(X, y)

    changes = ["data.path=all.csv", "variants=probe", "sweep.probe_c=[0.1, 1.0]", *tiny_words]
    graphbias.run("r.toml", changes, variants={"plain": Plain()})
    assert fits == [texts(rows, "train", "valid")] * 3 + [(*texts(rows, "train"), None)]


def test_a_benchmarks_development_rows_choose_the_epoch(public_data):
    plan = load_recipe("pstance")
    table = load_dataset(plan).rows
    for split in make_splits(table, plan):
        assert set(table["split"][split.dev]) == {"dev"}
        assert set(table["split"][split.train & ~split.dev]) == {"train"}
        assert 300 < split.dev.sum() < 450


@pytest.mark.parametrize("files", [["all.csv"], ["train.csv", "valid.csv", "test.csv"]])
def test_train_fits_once_and_scores_the_test_rows(files, rows, fits, cli, tiny_words):
    result = cli("train", "text", *files, *tiny_words, "--out=m")
    assert fits == [texts(rows, "train", "valid")]
    assert "Scoring on the split's 48 test rows" in result.stderr
    assert "always " in result.stdout


def test_train_in_folds_leaves_the_test_rows_out(rows, fits, cli, tiny_words):
    result = cli("train", "text", "all.csv", *tiny_words, "graph=none", "--folds=2", "--out=m")
    assert "Leaving out 48 test rows" in result.stderr
    assert fits[0][0] | fits[1][0] == fits[2][0] == texts(rows, "train")[0]
