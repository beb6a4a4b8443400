import json
import shutil
from functools import cache
from importlib import import_module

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
    "chatstance": (STANCES, {"train": 7128, "dev": 5400}),
    "argq": (STANCES - {"none"}, {"train": 20_974, "dev": 3208, "test": 6315}),
    "perspectrum": (STANCES - {"none"}, {"": 11_822}),
    "iam": (STANCES - {"none"}, {"train": 3871, "dev": 492, "test": 527}),
    "arc": (STANCES, {"": 4448}),
    "mtsd": (STANCES, {"": 4430}),
    "vaccine_lies": (STANCES, {"": 4497}),
    "newsmtsc": (STANCES, {"train": 8739, "test": 2622}),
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


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_phrase_is_for_a_target_of_the_set(load, name):
    module = import_module(f"graphbias.data.benchmarks.{name}")
    assert getattr(module, "PHRASES", {}).items() <= load(name).phrases.items()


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


@pytest.mark.parametrize(
    ("name", "words", "phrase", "label"),
    [
        ("chatstance", "United Nations has failed to prevent a slew", "withdraw from", "favor"),
        ("chatstance", "never felt that the show glorifies", "glorifies violence", "against"),
        ("argq", "give people false hope of cure", "ban naturopathy", "favor"),
        ("argq", "feasible for an adult to play a young", "ban the use of child actors", "against"),
        ("perspectrum", "Olympics increase a host country", "Games is beneficial", "favor"),
        ("perspectrum", "doesn't reduce world hunger", "should go vegetarian", "against"),
        ("iam", "cruel tradition like bullfighting", "Should bullfighting be banned", "favor"),
        ("iam", "minimum wage laws is to stop", "Should a minimum wage be forbidden", "against"),
        ("iam", "Legal market will curb poaching", "ivory trading be allowed", "favor"),
        ("iam", "legal ivory trade cannot save", "ivory trading be allowed", "against"),
        ("arc", "only benefit rich kiddies", "Unpaid internships exploit", "favor"),
        ("arc", "anyone arguing against tipping", "We should not tip", "against"),
        ("mtsd", "So sick of the media thinking", "Bernie Sanders", "favor"),
        ("mtsd", "So sick of the media thinking", "Hillary Clinton", "against"),
        ("vaccine_lies", "Gardasil Recall Issued Due to", "was recalled", "favor"),
        ("vaccine_lies", "About as Safe as Other Vaccines", "is unsafe", "against"),
        ("newsmtsc", "He is not afraid to succeed", "him", "favor"),
        ("newsmtsc", "bring himself to say he was wrong", "Trump", "against"),
    ],
)
def test_a_clear_text_has_its_stance_on_the_phrase(load, name, words, phrase, label):
    rows, phrases = load(name).rows, load(name).phrases
    found = rows[rows["text"].str.contains(words, regex=False)]
    assert {row.label for row in found.itertuples() if phrase in phrases[row.target]} == {label}


@pytest.mark.parametrize(
    ("name", "labels", "targets"),
    [
        ("chatstance", {"favor": 4198, "against": 4188, "none": 4142}, 6074),
        ("argq", {"favor": 15_448, "against": 15_049}, 71),
        ("perspectrum", {"favor": 6117, "against": 5705}, 905),
        ("iam", {"favor": 2613, "against": 2277}, 96),
        ("arc", {"favor": 1591, "against": 1774, "none": 1083}, 186),
        ("mtsd", {"favor": 1475, "against": 1857, "none": 1098}, 4),
        ("vaccine_lies", {"favor": 1551, "against": 982, "none": 1964}, 69),
        ("newsmtsc", {"favor": 2903, "against": 4227, "none": 4231}, 3963),
    ],
)
def test_class_sizes_and_clean_targets(load, name, labels, targets):
    rows = load(name).rows
    assert (counts(rows["label"]), rows["target"].nunique()) == (labels, targets)
    assert rows["target"].equals(rows["target"].str.strip())
    assert (rows["text"].str.strip() != "").all()


@pytest.mark.parametrize(
    ("name", "documents"),
    [("chatstance", 10_603), ("perspectrum", 3752), ("mtsd", 2204), ("vaccine_lies", 3617)],
)
def test_a_text_is_in_one_document_under_all_its_targets(load, name, documents):
    rows = load(name).rows
    assert rows.groupby("text")["doc_id"].nunique().max() == 1
    assert rows["doc_id"].nunique() == documents


def test_finer_labels_are_kept(load):
    sizes = counts(load("vaccine_lies").rows.query("label == 'none'")["original_label"])
    assert sizes == {"irrelevant": 1489, "no stance": 475}
    sizes = counts(load("perspectrum").rows.query("label == 'favor'")["original_label"])
    assert sizes == {"support": 5329, "mildly support": 538, "no majority label": 250}


def test_iam_is_split_by_article(load):
    splits = load("iam").rows.groupby("doc_id")["split"].nunique()
    assert counts(splits) == {1: 814}


def test_arc_holds_the_comments_that_vast_is_tested_on(load):
    comments, vast = load("arc").rows["text"].map(normalise), load("vast").rows
    assert comments.isin(vast["text"].map(normalise)).sum() == 3319
    assert vast.query("split != 'train'")["text"].map(normalise).isin(comments).all()


def test_mtsd_takes_the_target_out_of_the_text(load):
    rows = load("mtsd").rows
    assert not any(row.text.startswith(f"{row.target}. ") for row in rows.itertuples())


def test_newsmtsc_keeps_its_test_files_articles_and_stories(load):
    rows = load("newsmtsc").rows
    assert counts(rows.query("split == 'test'")["part"]) == {"devtest_mt": 1476, "devtest_rw": 1146}
    assert rows["doc_id"].nunique() == 6303
    assert rows.query("story != ''").groupby("story")["doc_id"].nunique().max() == 3
    assert rows.loc[1, ["target", "person"]].tolist() == ["She", "Reality Leigh Winner"]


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
