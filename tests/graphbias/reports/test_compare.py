import json
import re
import subprocess
import sys
from html import escape
from io import StringIO

import pandas as pd
import pytest
import typer
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from graphbias.cli.compare import compare
from graphs.support.errors import UserError

ODD = r"*a*|[b](c) _d_ <i>&amp; 5%$#{}~^\e--`f`"


def command(*arguments):
    app = typer.Typer()
    app.command()(compare)
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def folder(make_run, scored):
    right = {"base": 50, ODD: 40}
    cells = {(s, v, 0): scored(right[v] + 20 * n) for n, s in enumerate("ab") for v in right}
    return make_run(cells, variants={ODD: {"transductive": True, "encoder": "tiny"}}).folder


def test_csv_has_the_chosen_metric_split_and_test(folder):
    options = ["--metric", "mcc", "--split", "b", "--test", "mcnemar", "--against", ODD]
    table = pd.read_csv(StringIO(command(folder, "--format", "csv", *options)))
    assert table["kind"].tolist() == ["split", "mean", "split", "mean", "difference"]
    assert table["value"].tolist() == pytest.approx([0.4, 0.4, 0.2, 0.2, 0.2])
    assert table.loc[3, ["encoder", "transductive"]].tolist() == ["tiny", True]
    assert table.loc[4, ["against", "better", "worse", "p"]].tolist() == [ODD, 10, 0, 2 / 2**10]


def test_markdown_renders_names_as_they_are(folder):
    html = MarkdownIt().enable("table").render(command(folder, "--format", "markdown"))
    assert f'left">{escape(ODD)}†</td>\n<td style="text-align:right">40.0<' in html
    assert "<em>Transductive</em>" in html and f"tiny for {escape(ODD)}" in html


def test_latex_goes_by_suffix_and_is_escaped(folder, tmp_path):
    assert command(folder, "--out", tmp_path / "t.tex") == ""
    text = (tmp_path / "t.tex").read_text()
    assert text.isascii() and r"\emph{Transductive}" in text and "& $-$10.0 &" in text
    assert r"5\%\$\#\{\}\textasciitilde{}\textasciicircum{}\textbackslash{}e-{}-" in text
    assert re.search(r"\n\{\*\}a\{\*\}\\textbar.*\$\^\\dagger\$ & 40.0 & 60.0 & 50.0 ", text)


def test_runs_on_other_rows_are_listed_but_not_tested(folder, make_run, scored, tmp_path):
    other = make_run({(s, "base", 0): scored(90, start=100) for s in "ab"}, "other").folder
    with pytest.raises(UserError, match="--test none"):
        command(folder, other)
    with pytest.raises(UserError, match="trial/base, other/base"):
        command(folder, other, "--against", "base")
    command(folder, other, "--test", "none", "--out", tmp_path / "t.txt")
    for text in command(folder, other, "--test", "none"), (tmp_path / "t.txt").read_text("utf-8"):
        assert "other/base" in text and "runs differ" in text and "Holm" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--metric", "macro-f1"], "Did you mean macro_f1"),
        (["--split", "c"], "a, b"),
        (["--against", "bass"], "Did you mean base"),
        (["--against", "base", "--test", "none"], "Leave one out"),
        (["--out", "t.pdf"], ".md, .tex"),
        (["--out", "t.md", "--format", "csv"], "markdown file"),
        (["--out", "trial", "--format", "csv"], "is the input"),
        (["--out", "folder", "--format", "csv"], "can't be written"),
    ],
)
def test_mistakes_are_explained(folder, options, message, monkeypatch):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "folder").mkdir()
    with pytest.raises(UserError, match=message):
        command(folder, *options)


def test_help_needs_no_heavy_import():
    code = "import sys, graphbias.cli.compare; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_encoder_that_is_unknown_is_not_called_none(make_run, scored):
    cells = {("test", variant, 0): scored(60) for variant in ("tfidf", "mine", "ours")}
    folder = make_run(cells, variants={"ours": {"encoder": "tiny"}}).folder
    variants = {"tfidf": {"baseline": "tfidf"}, "mine": {"baseline": None}}
    (folder / "recipe.json").write_text(json.dumps({"variants": variants}))
    said = command(folder, "--format", "latex")
    assert "Encoder: none for tfidf; not recorded for mine; tiny for ours." in said


def test_a_table_never_replaces_a_file_of_the_run(folder):
    predictions = next(folder.rglob("predictions.csv"))
    with pytest.raises(UserError, match="inside the input"):
        command(folder, "--out", predictions)


def test_a_name_in_the_csv_is_no_formula(make_run, scored):
    folder = make_run({("=1+1", "full", 0): scored(60)}).folder
    assert ",'=1+1," in command(folder, "--format", "csv")


def test_every_format_states_the_weight_of_the_gnn(make_run, scored):
    run = make_run({(s, v, 0): scored(60) for s in "ab" for v in ("gnn", "probe", "tfidf")})
    assert "GNN weight" not in command(run.folder)
    weights = {("a", "gnn"): 0.1, ("b", "gnn"): 1.0, ("a", "probe"): 0.0, ("b", "probe"): 0.0}
    for trial in run.cells:
        if (weight := weights.get((trial.split, trial.variant))) is not None:
            trial.write(scored(60), {"gnn_weight": weight})
    for form in ("terminal", "markdown", "latex"):
        text = " ".join(re.sub(r"[|&]", " ", command(run.folder, "--format", form)).split())
        assert re.search(r"GNN .* gnn 60.0 [^a-z]* 0.1 to 1 \W*probe [^a-z]* 0 \W*tfidf", text)
        assert "transfer=1" in text
    table = pd.read_csv(StringIO(command(run.folder, "--format", "csv")))
    assert table["gnn_weight"].fillna(-1)[:9].tolist() == [0.1, 1, 0.55, 0, 0, 0, -1, -1, -1]
