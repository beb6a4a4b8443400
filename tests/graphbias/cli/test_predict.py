import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import graphbias
from graphbias.data.tables import as_text, read_table

AWKWARD = (
    "id,Tweet,topic,prediction,p_favor\n"
    '007,"Tolls, ""they"" say\nhelp",road tolls,mine,1.50\n'
    "1e3,,road tolls,NA,\n"
    "-0,=1+1,solar power,null,x\n"
    "4,🙂,solar power,,0\n"
)
ARTICLE = (
    "The budget is a disgraceful shambles.\r\n\r\nThe new tax starts in May. It goes to a vote."
)


def rows_of(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype=str, na_filter=False)


def test_the_users_rows_and_columns_come_back_exactly(cli, here, model):
    given = read_table(here("in.csv", AWKWARD))
    result = cli("predict", model("stance"), "in.csv")
    said = rows_of(result)
    pd.testing.assert_frame_equal(said[given.columns], given)
    assert list(said.columns[5:]) == ["prediction_2", "p_against", "p_favor_2", "p_none"]
    expected = graphbias.load(model("stance")).predict_table(given[["Tweet", "topic"]])
    assert said["prediction_2"].tolist() == as_text(expected["prediction"])
    assert np.allclose(pd.to_numeric(said["p_none"]), expected["p_none"], equal_nan=True)
    assert said.iloc[1, 5:].tolist() == [""] * 4
    assert "No prediction for 1 row" in result.stderr


@pytest.mark.parametrize("suffix", ["tsv", "jsonl", "parquet", "xlsx"])
def test_every_format_holds_the_same_table(suffix, cli, here, model):
    here("in.csv", AWKWARD)
    expected = rows_of(cli("predict", model("text"), "in.csv"))
    assert cli("predict", model("text"), "in.csv", "--out", f"out.{suffix}").stdout == ""
    written = read_table(f"out.{suffix}")
    assert list(written.columns) == list(expected.columns)
    for name in expected.columns[:6]:
        assert as_text(written[name]) == expected[name].tolist()


@pytest.mark.parametrize(
    ("kind", "options"), [("stance", []), ("bias", []), ("bias", ["--articles"])]
)
def test_a_header_alone_gives_a_header_alone(kind, options, cli, here, model):
    here("in.csv", "doc_id,text,target\n")
    said = rows_of(cli("predict", model(kind), "in.csv", *options))
    assert said.empty
    assert {"doc_id", "text", "target", "prediction"} < set(said.columns)


def test_one_target_stands_for_a_column(cli, here, model):
    here("in.csv", "said,a,target\nIt helps everyone.,road tolls,solar power\n")
    command = ["predict", model("stance"), "in.csv", "--text-column", "said"]
    given, named, usual = (
        rows_of(cli(*command, *options))
        for options in (["--target", "road tolls"], ["--target-column", "a"], [])
    )
    assert given.equals(named)
    assert given["p_favor"][0] != usual["p_favor"][0]


def test_articles_in_rows_become_sentences(cli, here, model):
    pd.DataFrame({"start": ["x", "y"], "text": [ARTICLE, ""]}).to_csv("in.csv", index=False)
    assert len(rows_of(cli("predict", model("bias"), "in.csv"))) == 2
    said = rows_of(cli("predict", model("bias"), "in.csv", "--articles"))
    assert said["doc_id"].tolist() == ["1", "1", "1", "2"]
    assert said["start"].tolist() == ["x", "x", "x", "y"]
    spans = said[["start_2", "end"]].astype(int).to_numpy()
    assert [ARTICLE[start:end] for start, end in spans] == said["text"].tolist()
    assert said["prediction"][3] == ""
    assert "predicted_type" in said


def test_a_folder_is_read_recursively_and_scores_like_its_files(cli, here, model):
    here("news/left/a.txt", ARTICLE)
    here("news/b.txt", "The bus route passed on Monday.")
    here("news/photo.png", "")
    result = cli("predict", model("bias"), "news")
    said, alone = rows_of(result), rows_of(cli("predict", model("bias"), "news/left/a.txt"))
    assert said["doc_id"].tolist() == ["b.txt", *["left/a.txt"] * 3]
    assert said["group"].tolist() == ["", *["left"] * 3]
    assert said["end"].iloc[-1] == str(len(ARTICLE))
    assert np.allclose(said["p_biased"][1:].astype(float), alone["p_biased"].astype(float))
    assert "photo.png" in result.stderr


@pytest.mark.parametrize("scattered", [False, True])
def test_an_article_is_scored_whole_wherever_its_rows_stand(
    scattered, cli, here, model, sentences, monkeypatch
):
    monkeypatch.setattr("graphbias.inference.files._ROWS_AT_ONCE", 4)
    rows = sentences[["doc_id", "text"]][:30]
    rows = rows.assign(doc_id=rows["doc_id"].mask(rows.index % 11 == 0, ""))
    rows = rows.sample(frac=1, random_state=0) if scattered else rows
    rows.rename(columns={"doc_id": "piece"}).to_csv("in.csv", index=False)
    said = rows_of(cli("predict", model("bias"), "in.csv", "--doc-id-column", "piece"))
    assert said["text"].tolist() == rows["text"].tolist()
    loaded, shares = graphbias.load(model("bias")), said["p_biased"].astype(float)
    assert np.allclose(shares, loaded.predict_table(rows)["p_biased"], atol=1e-6, rtol=0)
    assert not np.allclose(shares, loaded.predict_table(rows["text"])["p_biased"], 0, 1e-6)


def test_rows_are_held_back_no_longer_than_their_articles_last(here, sentences, monkeypatch):
    from graphbias.inference.files import read_portions

    monkeypatch.setattr("graphbias.inference.files._ROWS_AT_ONCE", 4)
    sentences[["doc_id", "text"]].to_csv("in.csv", index=False)
    portions = read_portions(Path("in.csv"), ["text"], ["doc_id"], chosen={})
    assert [len(portion.rows) for portion in portions] == [6] * 40


def test_a_terminal_gets_the_first_rows(cli, files, model, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr("graphbias.cli.console.out", Console(file=(shown := Terminal()), width=150))
    result = cli("predict", model("stance"), files / "posts.csv")
    assert shown.getvalue().count("solar power") == 20
    assert "first 20 rows" in result.stderr


@pytest.mark.parametrize(
    ("kind", "words", "message"),
    [
        ("stance", ["absent.csv"], "absent.csv doesn't exist"),
        ("stance", ["in.csv"], 'give one for all rows, as in --target "'),
        ("stance", ["a.txt"], "names no target"),
        ("stance", ["in.csv", "--target= "], "--target is blank"),
        ("stance", ["in.csv", "--target=a", "--target-column=b"], "takes the place of a column"),
        ("text", ["in.csv", "--target=a"], "reads the text alone"),
        ("text", ["in.csv", "--doc-id-column=b"], "Leave out --doc-id-column"),
        ("text", ["in.csv", "--text-column=c"], "has no column 'c'"),
        ("text", ["in.csv", "--device=abacus"], "abacus can't be used"),
        ("text", ["in.csv", "--precision=fp8"], "precision is 'fp8'"),
    ],
)
def test_a_mistake_leaves_an_earlier_output_alone(kind, words, message, cli, here, model):
    here("in.csv", "text,b\nfine,1\n")
    here("a.txt", ARTICLE)
    earlier = here("out.csv", "earlier")
    assert message in cli("predict", model(kind), *words, "--out", earlier, code=2).stderr
    assert earlier.read_text() == "earlier"


@pytest.mark.parametrize("command", ["predict", "explain"])
@pytest.mark.parametrize("out", ["in.csv", "out.docx", "folder.html", "in.csv/out.html"])
def test_a_bad_output_is_refused_before_the_model_loads(command, out, cli, here, monkeypatch):
    monkeypatch.setattr("graphbias.models.storage.load", None)
    given = here("in.csv", "text\nfine\n")
    here("folder.html/model.json", json.dumps({}))
    assert out.split("/")[0] in cli(command, "folder.html", given, "--out", out, code=2).stderr
    assert given.read_text() == "text\nfine\n"
