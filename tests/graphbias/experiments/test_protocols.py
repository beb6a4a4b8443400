import numpy as np
import pandas as pd
import pytest

import graphbias
from graphbias import UserError
from graphbias.data.benchmarks import load_benchmark
from graphbias.experiments.dataset import load_dataset
from graphbias.experiments.protocols import make_splits
from graphbias.experiments.recipe import load_recipe
from graphs.support.repeats import normalise, split_groups


def lay_out(name, *changes):
    plan = load_recipe(name, changes)
    rows = load_dataset(plan).rows
    return rows, make_splits(rows, plan)


@pytest.fixture(scope="module")
def own(tmp_path_factory, posts):
    """Articles of three rows, some on two targets, and texts that recur in another spelling."""
    rows = posts.assign(doc_id=(posts.index + 1) // 3, author=(posts.index + 1) // 27)
    copies = range(5, len(rows), 7)
    rows.loc[copies, "text"] = rows["text"].str.upper().to_numpy()[np.subtract(copies, 66)] + "!"
    path = tmp_path_factory.mktemp("own") / "own.csv"
    rows.to_csv(path, index=False)
    return lambda *changes: lay_out("quickstart", f"data.path={path}", *changes)


@pytest.mark.parametrize("side", ["test", "dev"])
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("pairs", 1),
        ("matrix", 6),
        ("leave-one-out", 3),
        ("in-target", 3),
        ("k-shot", 3),
        ("folds", 5),
        ("holdout", 1),
    ],
)
def test_no_article_or_text_stands_on_both_sides(name, count, side, own):
    pairs = ["protocol.pairs=[['solar power', 'road tolls']]"] * (name == "pairs")
    rows, splits = own(f"protocol.name={name}", f"protocol.evaluate={side}", *pairs)
    assert len(splits) == count
    for split in splits:
        for values in (rows["doc_id"], rows["text"].map(normalise)):
            assert not set(values[split.train]) & set(values[split.test])
        assert split.about["overlap"] == 0


def test_retweets_of_randomly_labelled_posts_score_as_chance_does(tmp_path):
    posts = load_benchmark("quickstart").rows[["text"]][:100]
    posts["label"] = np.random.default_rng(0).choice(["favor", "against"], len(posts))
    whole = posts.assign(text="RT @ann: " + posts["text"])
    cut = posts.assign(text="RT @bo: " + posts["text"].str[:40] + "…")
    pd.concat([posts, whole, cut]).to_csv(tmp_path / "in.csv", index=False)
    changes = [f"data.path={tmp_path / 'in.csv'}", "task=text", "protocol.name=folds"]
    run = graphbias.run("quickstart", [*changes, "variants=tfidf", "seeds=[0]"], out=tmp_path / "r")
    assert run.results().query("metric == 'accuracy'")["value"].mean() < 0.65


def test_removed_rows_are_counted(own):
    _, splits = own("protocol.name=leave-one-out")
    for split in splits:
        assert split.about["removed"] == 144 - split.train.sum() > 0
        assert split.about["test_rows"] == 72


def test_k_shot_trains_on_so_many_rows_of_each_label_however_small_the_sample(own):
    rows, splits = own("protocol.name=k-shot", "protocol.shots=2", "data.train_rows=20")
    for split in splits:
        shots = rows[split.train & (rows["target"] == split.name)]
        assert shots["label"].value_counts().tolist() == [2, 2, 2]
        assert split.train.sum() < 30


@pytest.mark.parametrize("name", ["holdout", "folds"])
def test_development_runs_never_touch_the_test_rows(name, own):
    _, (final,) = own("protocol.name=holdout")
    _, splits = own(f"protocol.name={name}", "protocol.evaluate=dev")
    assert not any(((split.train | split.test) & final.test).any() for split in splits)


@pytest.mark.parametrize(
    "protocol", [["name=holdout", "test_share=0.5"], ["name=folds", "folds=3", "by=group"]]
)
def test_a_named_group_stays_on_one_side(protocol, own):
    rows, splits = own("data.columns.group=author", *(f"protocol.{key}" for key in protocol))
    assert not any(set(rows["group"][s.train]) & set(rows["group"][s.test]) for s in splits)


def test_folds_test_every_row_once_a_repeat(own):
    _, splits = own("protocol.name=folds", "protocol.folds=2", "protocol.repeats=2")
    assert (splits[0].test ^ splits[1].test).all()
    assert (splits[0].test != splits[2].test).any()


def test_targets_and_samples_narrow_the_rows_even_for_a_text_task(own):
    rows, splits = own("task=text", "data.targets=solar power,road tolls", "data.test_rows=10")
    assert len(rows) == 144
    assert [10 <= split.test.sum() <= 12 for split in splits] == [True, True]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["data.columns.label=verdict"], "data.columns.label=NAME"),
        (["data.columns.doc_id=piece"], "data.columns.doc_id=NAME"),
        (["data.columns.cues=author"], "Leave out data.columns.cues=author"),
        (["data.targets=road tols"], "Did you mean road tolls"),
        (["protocol.name=folds", "protocol.by=outlet"], "no column outlet"),
        (["protocol.name=folds", "protocol.folds=99"], "can't fill 99 folds"),
        (["protocol.name=holdout", "protocol.test_share=0.001"], "too few rows"),
        (["data.test_where.label=absent"], "no rows to test on"),
    ],
)
def test_a_mistake_is_named(changes, message, own):
    with pytest.raises(UserError, match=message):
        own(*changes)


def test_added_data_is_never_tested_on_and_loses_the_test_sentences(public_data, tmp_path):
    mine = load_benchmark("babe").rows.query("split == 'train'")[:100]
    mine[["text", "label"]].to_csv(tmp_path / "mine.csv", index=False)
    rows, (split,) = lay_out("babe", f"data.path={tmp_path / 'mine.csv'}", "data.added.babe=0.3")
    added, texts = rows["corpus"] == "babe", rows["text"].map(normalise)
    repeated = added & texts.isin(texts[split.test])
    assert "test" not in set(rows["split"])
    assert not (split.test & added).any()
    assert (split.train[added] == ~repeated[added]).all()
    assert split.about["removed"] == repeated.sum() >= split.test.sum()


def test_a_published_splits_overlap_is_counted(public_data):
    rows, (split,) = lay_out("semeval", "protocol.name=holdout", "data.targets=FM,LA,HC,A,CC")
    texts = pd.Series(split_groups(rows["text"]))
    assert (split.test == (rows["split"] == "test")).all()
    assert (split.train == ~split.test).all()
    assert split.about["overlap"] == texts[split.train].isin(texts[split.test]).sum() > 0
    assert split.about["removed"] == 0


@pytest.mark.parametrize(
    ("name", "column", "pattern"),
    [
        ("ready-stance", "target", "abortion|hillary|clinton|bernie|^LA$|^HC$"),
        ("ready-bias", "outlet", "fox|msnbc|usa.today|huffpost|^$"),
    ],
)
def test_unseen_values_reach_training_under_no_name(public_data, name, column, pattern):
    rows, splits = lay_out(name)
    assert set(rows["corpus"][splits[0].train]) == set(rows["corpus"])
    for split in splits:
        assert np.array_equal(split.train, splits[0].train)
        assert set(rows[column][split.test]) == {split.name}
    assert not rows[column][splits[0].train].str.contains(pattern, case=False).any()
