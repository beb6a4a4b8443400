"""The commands that look at a model or a file: evaluate, explain and graph."""

import json
from pathlib import Path

import networkx as nx
import pytest

import graphbias


@pytest.mark.parametrize("kind", ["stance", "text", "bias"])
def test_evaluate_scores_the_models_own_labels_as_perfect(kind, cli, here, model, posts, sentences):
    rows = sentences[["doc_id", "text"]][:60] if kind == "bias" else posts[::4]
    rows = rows.assign(label=graphbias.load(model(kind)).predict(rows))
    rows.assign(label=rows["label"].str.upper()).to_csv("in.csv", index=False)
    shown = cli("evaluate", model(kind), "in.csv").stdout
    assert "100.0" in shown
    assert ("road tolls" in shown) == (kind == "stance")


def test_evaluate_takes_one_target_and_a_blank_text(cli, here, model):
    here("in.csv", "text,verdict\nIt is wonderful.,favor\n,against\n")
    options = ["--target", "road tolls", "--label-column", "verdict"]
    assert "against" in cli("evaluate", model("stance"), "in.csv", *options).stdout


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("text,label\n", [], "no rows to score"),
        ("text,label\nfine,maybe\n", [], "'maybe', which is not among the labels"),
        ("text\nfine\n", [], "no column for the label"),
        ("text,label\nfine,favor\n", ["--target=tolls"], "reads the text alone"),
    ],
)
def test_evaluate_refuses(table, options, message, cli, here, model):
    assert message in cli("evaluate", model("text"), here("in.csv", table), *options, code=2).stderr


@pytest.mark.parametrize("kind", ["stance", "text", "bias"])
def test_explain_escapes_users_text_and_stops_at_the_limit(kind, cli, here, model):
    here(
        "in.csv",
        "doc_id,text,target\n<i>a,<script>alert(1)</script> is awful.,<u>tolls\n"
        "b,,tolls\nc,Second in line.,tolls\nd,Zebras come last.,tolls\n",
    )
    result = cli("explain", model(kind), "in.csv", "--limit", 2, "--out", "page.html")
    page = Path("page.html").read_text()
    assert not any(raw in page for raw in ("<script>alert", "<i>a", "<u>tolls"))
    assert all(shown in page for shown in ("&lt;", "alert", "Second"))
    assert "Zebras" not in page
    assert "first 2 documents" in result.stderr


def test_explain_reads_a_folder_of_articles(cli, here, model):
    here("news/left/a.txt", "The budget is a disgraceful shambles. It starts in May.")
    result = cli("explain", model("bias"), "news", "--out", "page.html")
    assert "left/a.txt" in Path("page.html").read_text()
    assert "--limit" not in result.stderr


def test_explain_names_an_article_by_the_chosen_column(cli, here, model):
    here("in.csv", "doc_id,piece,text\nOkapi,Quagga,It starts in May. It costs a lot.\n")
    options = ["--articles", "--doc-id-column=piece", "--out=page.html"]
    cli("explain", model("bias"), "in.csv", *options)
    assert "Quagga" in Path("page.html").read_text()


def test_graph_takes_its_weights_from_a_model(cli, here, model):
    here("in.csv", "text,target\nPeople say road tolls is wonderful.,road tolls\n")

    def weights(*options):
        cli("graph", "in.csv", "--out", "g.graphml", *options)
        edges = nx.read_graphml("g.graphml").edges(data=True)
        return [data["in_target"] for *_, data in edges if "in_target" in data]

    weighted = weights("--model", model("stance"))
    assert len(set(weights())) == 1 < len(set(weighted))
    assert weights("--model", model("stance"), "--target", "solar power") != weighted


def test_graph_keeps_a_graph_for_each_row(cli, here):
    here("in.csv", "id,text\n1,One.\n2,\n3,Three things. Then more.\n")
    cli("graph", "in.csv", "--out", "g.jsonl")
    assert len([json.loads(line) for line in Path("g.jsonl").read_text().splitlines()]) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target=a"], "Add --model"),
        (["--model=.", "--parser=a"], "not both"),
        (["--model=."], "has no model.json"),
        (["--parser=./absent"], "absent"),
    ],
)
def test_graph_refuses(options, message, cli, here):
    here("in.csv", "text\nOne.\n")
    assert message in cli("graph", "in.csv", "--out", "g.json", *options, code=2).stderr
    assert not Path("g.json").exists()
