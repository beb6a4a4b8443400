import json
import shutil
from functools import cache

import pytest

from graphbias.data.benchmarks import BENCHMARKS, load_benchmark, sources
from graphbias.data.corpora import load_corpus
from graphs.support.errors import UserError
from graphs.support.repeats import normalise

STANCES = {"favor", "against", "none"}
BIAS = {"biased", "neutral"}
RATINGS = {"pants-fire", "false", "barely-true", "half-true", "mostly-true", "true"}
EXPECTED = {
    "quickstart": (STANCES, {"": 300}),
    "semeval": (STANCES, {"train": 2814, "dev": 100, "test": 1956, "": 1365}),
    "vast": (STANCES, {"train": 13_477, "dev": 2062, "test": 3006}),
    "pstance": (STANCES - {"none"}, {"train": 17_224, "dev": 2193, "test": 2157}),
    "wtwt": ({"support", "refute", "comment", "unrelated"}, {"": 33_090}),
    "babe": (BIAS, {"train": 3121, "test": 1000}),
    "anno_lexical": (BIAS, {"train": 33_831, "dev": 7249, "test": 7250}),
    "basil": (BIAS, {"": 7984}),
    "ukraine": (BIAS, {"": 2057}),
    "hyperpartisan": ({"hyperpartisan", "mainstream"}, {"": 645}),
    "edos": ({"sexist", "not sexist"}, {"train": 14000, "dev": 2000, "test": 4000}),
    "hatexplain": ({"hateful", "offensive", "normal"}, {"": 20_109}),
    "hatecheck": ({"hateful", "non-hateful"}, {"test": 3728}),
    "liar": (RATINGS, {"train": 10_269, "dev": 1284, "test": 1283}),
}


@pytest.fixture(scope="module")
def load(public_data):
    return cache(load_benchmark)


def counts(column):
    return column.value_counts().to_dict()


def test_each_module_with_a_loader_is_a_benchmark():
    assert sorted(BENCHMARKS) == sorted(EXPECTED)


@pytest.mark.parametrize("name", BENCHMARKS)
def test_labels_splits_and_ids(load, name):
    benchmark = load(name)
    rows = benchmark.rows
    assert (set(rows["label"]), counts(rows["split"])) == EXPECTED[name]
    assert rows["id"].is_unique and rows.index.tolist() == list(range(len(rows)))
    for column in rows.columns.difference(["cues", "spans"]):
        assert set(map(type, rows[column].tolist())) == {str}, column
    assert set(benchmark.phrases) == set(rows.get("target", [])) - {""}
    assert benchmark.hashes


def test_quickstart_needs_no_download_and_says_who_wrote_it(monkeypatch):
    monkeypatch.delenv("GRAPHBIAS_DATA", raising=False)
    benchmark = load_benchmark("quickstart")
    assert benchmark.rows.groupby(["target", "label"]).size().tolist() == [20] * 15
    assert benchmark.rows["text"].map(normalise).is_unique
    assert "model-written" in benchmark.credit


def test_semeval(load):
    rows = load("semeval").rows
    sizes = {"FM": 949, "LA": 933, "HC": 984, "DT": 707, "A": 733, "CC": 564, "TP": 1365}
    assert counts(rows["target"]) == sizes
    assert counts(rows.query("target == 'CC'")["label"])["against"] == 26
    assert not rows["text"].str.contains("semst", case=False).any()
    assert load("semeval").phrases["LA"] == "the legalization of abortion"


def test_vast(load):
    rows = load("vast").rows
    assert list(rows.columns) == ["id", "text", "label", "split", "target", "seen"]
    assert rows.loc[0, ["target", "label"]].tolist() == ["company", "against"]
    assert counts(rows.query("split == 'test'")["seen"]) == {"0": 1460, "1": 1546}


def test_wtwt_keeps_the_text_that_spans_lines(load):
    rows = load("wtwt").rows
    assert counts(rows["target"])["CVS_AET"] == 11_622
    assert rows["label"][rows["text"].str.contains("\n")].tolist() == ["unrelated"]


def test_babe(load):
    rows = load("babe").rows.set_index("id")
    assert set(rows.columns) == {"text", "label", "split", "article", "outlet", "target", "cues"}
    assert rows["cues"]["train-0"] == []
    assert rows["cues"]["train-1"] == ["indoctrinating", "Marxist", "alarming"]
    test = rows.query("split == 'test'")
    assert test["cues"].tolist() == [None] * 1000
    assert counts(test["label"]) == {"biased": 559, "neutral": 441}
    assert (test["outlet"] != "").sum() == 892
    assert "The Federalist" not in set(rows["outlet"])


def test_basil_counts(load):
    rows = load("basil").rows
    assert (rows["story"].nunique(), rows["doc_id"].nunique()) == (100, 300)
    assert set(rows["outlet"]) == {"fox", "hpo", "nyt"}
    assert (rows["text"].str.strip() == "").sum() == 7
    assert rows["type"].str.contains("IN").sum() == 1218
    assert rows["type"].str.contains("LL").sum() == rows["cues"].map(bool).sum() == 449
    assert counts(rows["label"])["biased"] == rows["spans"].map(bool).sum() == 1623


def test_basil_spans_cover_the_annotated_words(load, public_data):
    rows = load("basil").rows
    found = {(row.id, row.text[a:b]) for row in rows.itertuples() for a, b in row.spans}
    assert found == {
        (f"{path.stem.removesuffix('_ann')}-{mark['id']}", mark["txt"])
        for path in public_data.glob("basil/annotations/*/*.json")
        for mark in json.loads(path.read_bytes())["phrase-level-annotations"]
        if mark["id"] != "title"
    }


def test_ukraine_counts_framing_as_bias(load):
    sizes = load("ukraine").rows.groupby(["label", "type"]).size().to_dict()
    assert sizes == {("biased", ""): 325, ("biased", "FR"): 165, ("neutral", ""): 1567}


def test_hyperpartisan_has_whole_articles(load):
    rows = load("hyperpartisan").rows
    assert counts(rows["label"]) == {"hyperpartisan": 238, "mainstream": 407}
    assert rows["text"].str.contains("\n\n").any() and not rows["text"].str.contains("<SEP>").any()


def test_hate_sets_name_their_groups_alike(load):
    groups = load("hatexplain").rows["identity"].str.split("; ").explode()
    assert (counts(groups)["women"], counts(groups)["Muslims"]) == (2262, 2559)
    assert not {"None", "No_race", "Nonreligious", "Other"} & set(groups)
    assert set(load("hatecheck").rows["identity"]) - set(groups) == {"trans people"}


def test_liar_leaves_out_the_counts_that_hold_the_label(load):
    rows = load("liar").rows
    assert list(rows.columns) == ["id", "text", "label", "split", "speaker", "party"]
    assert counts(rows.query("split == 'test'")["party"])["democrat"] == 410


def test_convote_is_running_text(public_data):
    corpus = load_corpus("convote-democrats")
    assert corpus.documents[0].startswith("mr. speaker, i rise in opposition")
    assert list(corpus.hashes) == ["convote/dem.convote.txt"]


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean semeval"):
        load_benchmark("semval")


@pytest.mark.parametrize(
    ("name", "file"), [("wtwt", "wtwt/cvs_aet.raw"), ("basil", "basil/articles/2010/a.json")]
)
def test_a_changed_file_is_refused(save, tmp_path, monkeypatch, name, file):
    save(file, "{}")
    monkeypatch.setenv("GRAPHBIAS_DATA", str(tmp_path))
    with pytest.raises(UserError, match="isn't the published data"):
        load_benchmark(name)


def test_missing_files_are_downloaded_with_the_credit_shown_once(
    save, tmp_path, monkeypatch, empty_cache, notes
):
    table = save("server/a.csv", "text\na\n")
    save("tree/repository-1/articles/2010/a.json", "{}")
    save("tree/repository-1/README.md", "not data")
    archive = shutil.make_archive(tmp_path / "server/tree", "zip", tmp_path / "tree")
    pinned = {
        "set/a.csv": (sources.file_sha256(table), table),
        "tree": (sources.tree_sha256(tmp_path / "tree/repository-1"), archive),
    }
    monkeypatch.setattr(sources, "manifest", lambda: pinned)
    monkeypatch.setattr("pooch.HTTPDownloader", lambda **_: lambda a, b, _: shutil.copy(a, b))
    monkeypatch.setenv("GRAPHBIAS_DATA", str(tmp_path / "nothing here"))
    for _ in range(2):
        files = sources.Sources("Made by others.")
        assert files.file("set/a.csv") == empty_cache / "downloads/set/a.csv"
        assert files.json_tree("tree") == {"articles/2010/a.json": b"{}"}
        assert files.hashes == {name: sha256 for name, (sha256, _) in pinned.items()}
    assert notes == ["Made by others."]
