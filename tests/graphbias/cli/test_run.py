import subprocess
import sys
from pathlib import Path

import pandas as pd

from graphbias.experiments.catalogue import bundled

BASELINES = ["variants=tfidf,majority", "seeds=[0]"]

LIGHT = """
import sys
from typer.testing import CliRunner
from graphbias.cli.main import app

for line, code in {
    "--help": 0,
    "train --help": 0,
    "recipes": 0,
    "recipes semeval": 0,
    "recipes semevil": 2,
    "predict": 2,
    "predict absent absent.csv": 2,
    "train stance absent.csv --out m": 2,
    "train stance absent.csv epocs=1 --out m": 2,
    "run semeval epocs=1": 2,
    "run semeval variants=ful": 2,
}.items():
    assert CliRunner().invoke(app, line.split()).exit_code == code, line
    assert not {"torch", "pandas", "spacy"} & set(sys.modules), line
"""


def test_help_and_mistakes_import_nothing_slow(tmp_path):
    subprocess.run([sys.executable, "-c", LIGHT], check=True, cwd=tmp_path)


def test_recipes_lists_them_all_and_prints_one_that_runs(cli, here):
    assert [line.split()[0] for line in cli("recipes").stdout.splitlines()] == list(bundled())
    here("mine.toml", cli("recipes", "quickstart").stdout)
    result = cli("run", "mine.toml", *BASELINES)
    assert "tfidf" in result.stdout
    assert "Some predictions" in result.stdout
    results = pd.read_csv("runs/mine/results.csv")
    assert list(results.columns) == ["split", "variant", "seed", "metric", "value"]
    assert Path("runs/mine/report.html").is_file()


def test_five_by_two_from_a_real_run(cli, here, files):
    folds = ["protocol.name=folds", "protocol.folds=2", "protocol.repeats=5"]
    cli("run", "quickstart", f"data.path={files / 'posts.csv'}", *BASELINES, *folds, "--out=r")
    shown = cli("compare", "r", "--test=5x2cv", "--format=markdown").stdout
    assert "5x2cv" in shown.replace("×", "x")
    assert "majority" in shown


def test_failed_cells_set_the_exit_code(cli, here, files, monkeypatch):
    def broken(*args):
        raise MemoryError("too large")

    command = ["run", "semeval", f"data.path={files / 'posts.csv'}", "protocol.name=holdout"]
    monkeypatch.setattr("sklearn.pipeline.Pipeline.fit", broken)
    assert "too large" in cli(*command, "variants=tfidf", code=1).stderr
    result = cli(*command, *BASELINES, code=1)
    assert "majority" in result.stdout
    assert "tfidf on test (seed 0): MemoryError" in result.stderr


def test_a_mistake_in_every_cell_is_said_once(cli, here, posts, tiny_words):
    posts.assign(label=posts["label"].str[0]).to_csv("in.csv", index=False)
    result = cli("run", "quickstart", "data.path=in.csv", "variants=zero-shot", *tiny_words, code=2)
    assert result.stderr.count("needs the labels favor") == 1


def test_a_folder_that_holds_something_else_is_left_alone(cli, here):
    notes = here("r/results.csv", "mine")
    assert "something other" in cli("run", "quickstart", *BASELINES, "--out=r", code=2).stderr
    assert notes.read_text() == "mine"
    here("other/manifest.json", '{"run_format": 1, "name": "vast"}')
    assert "the recipe vast" in cli("run", "quickstart", *BASELINES, "--out=other", code=2).stderr
