import errno
import io
import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from rich.console import Console

from graphbias.cli.console import Bars
from graphbias.data.tables import read_table
from graphbias.inference import long_jobs
from graphbias.inference.journal import open_journal

ARTICLE = "The budget is a disgraceful shambles. The new tax starts in May."


@pytest.fixture
def steps(here, posts, monkeypatch):
    """in.csv is four portions. Gives the sizes of those predicted, and raises `steps.fault`."""

    class Steps(list):
        fault = None

    def predict(model, inputs):
        if made.fault and len(made) == 2:
            fault, made.fault = made.fault, None
            made.clear()
            raise fault
        made.append(len(inputs))
        return real(model, inputs)

    made, real = Steps(), long_jobs.shared_predictions
    monkeypatch.setattr(long_jobs, "shared_predictions", predict)
    monkeypatch.setattr("graphbias.inference.files._ROWS_AT_ONCE", 3)
    monkeypatch.setattr("graphbias.inference.files._ROWS_TO_SPLIT", 1)
    posts[::20].to_csv("in.csv", index=False)
    return made


def left_over():
    return [path.name for path in Path().glob(".*")]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
def test_a_stopped_run_goes_on_to_the_same_output(cli, here, model, steps, suffix):
    command, out = ["predict", model("stance"), "in.csv", "--out"], here(f"out.{suffix}", "old")
    steps.fault = KeyboardInterrupt
    assert "goes on from here" in cli(*command, out, code=130).stderr
    assert out.read_text() == "old"
    assert "Going on after 6 of 11 rows" in cli(*command, out).stderr
    assert steps == [3, 2] and not left_over()
    cli(*command, unbroken := Path(f"unbroken.{suffix}"))
    assert read_table(out).equals(read_table(unbroken))
    assert suffix == "xlsx" or out.read_bytes() == unbroken.read_bytes()  # It holds the time.


def test_articles_on_standard_output_go_on_without_parsing_again(
    cli, here, model, steps, monkeypatch
):
    for name in "abc":
        here(f"news/{name}.txt", f"{ARTICLE} It goes to ward {name}.")
    steps.fault, split = KeyboardInterrupt, []
    cli("predict", model("bias"), "news", code=130)
    with monkeypatch.context() as patch:
        patch.setattr(long_jobs, "splitter_of", lambda model: split.append)
        resumed = cli("predict", model("bias"), "news")
    assert steps == [3] and not split
    assert resumed.stdout == cli("predict", model("bias"), "news").stdout


def test_a_killed_process_leaves_nothing_that_stops_the_next(cli, model, steps):
    command = ["predict", str(model("text")), "in.csv", "--out", "out.csv"]
    code = (
        "import os; from graphbias.cli.main import main\n"
        "from graphbias.inference import files, long_jobs\n"
        "files._ROWS_AT_ONCE = 3; long_jobs.beside = lambda *rows: os.kill(os.getpid(), 9); main()"
    )
    assert subprocess.run([sys.executable, "-c", code, *command], capture_output=True).returncode
    assert not Path("out.csv").exists()
    os.truncate(journal := Path(".out.csv.resume/steps.jsonl"), journal.stat().st_size - 9)
    cli(*command)
    assert steps == [2] and not left_over()
    assert Path("out.csv").read_text() == cli(*command[:3]).stdout


def test_a_full_disk_costs_no_prediction(cli, here, model, steps, monkeypatch):
    def full(*values):
        raise OSError(errno.ENOSPC, "No space left on device")

    command, out = ["predict", model("text"), "in.csv", "--out", "out.csv"], here("out.csv", "old")
    with monkeypatch.context() as patch:
        patch.setattr("graphbias.data.writing.as_values", full)
        assert "out.csv can't be written: No space" in cli(*command, code=2).stderr
    assert out.read_text() == "old"
    cli(*command)
    assert len(steps) == 4 and len(read_table(out)) == 11


@pytest.mark.parametrize("change", ["input", "model", "option", "damage"])
def test_nothing_stale_is_reused(cli, here, model, files, tiny_words, steps, change):
    shutil.copytree(model("stance"), "m")
    command, steps.fault = ["predict", "m", "in.csv"], KeyboardInterrupt
    cli(*command, "--out", "out.csv", code=130)
    edits = {
        "input": ("in.csv", "wonderful", "terrible"),
        "damage": (".out.csv.resume/steps.jsonl", "[0.", "[1."),
    }
    if change in edits:
        name, old, new = edits[change]
        here(name, Path(name).read_text().replace(old, new, 1))
    if change == "model":
        cli("train", "stance", files / "posts.csv", *tiny_words, "--seed=1", "--out=m")
    command += ["--target", "tolls"] * (change == "option")
    cli(*command, "--out", "out.csv")
    assert len(steps) == 4 and Path("out.csv").read_text() == cli(*command).stdout


def test_a_second_run_on_one_output_is_refused(cli, model, steps):
    with open_journal(Path("out.csv")) as journal:
        journal.step("first", lambda: 1)
        result = cli("predict", model("text"), "in.csv", "--out", "out.csv", code=2)
        journal.rewind()
        assert "Another run" in result.stderr and journal.step("first", lambda: 2) == 1


@pytest.mark.parametrize(
    ("kind", "table", "words", "said"),
    [
        ("text", "text\n" + "a\n" * 11, [], "at least 11 rows"),
        ("stance", "text\n" + "a\n" * 6, ["--target=a", "--target=b"], "at least 12 rows"),
        ("stance", "text,target\n" + "a,x;y;z\n" * 4, ["--target-separator=;"], "at least 12 rows"),
        ("bias", "text\n" + f"{ARTICLE}\n" * 6, ["--articles"], "about 12 sentences"),
        ("text", "text,note\n" + "a,b\n" * 8 + "a," + "b" * 40_000, [], "the note of row 9"),
        ("text", "text,note\n" + "a,b\n" * 200 + "a,b,c\n", [], "line 202"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_would_fail_late_is_refused_before_the_work(
    cli, here, model, steps, monkeypatch, kind, table, words, said
):
    monkeypatch.setattr("graphbias.data.formats.xlsx.MOST_ROWS", 10)
    here("in.csv", table)
    assert said in cli("predict", model(kind), "in.csv", *words, "--out=o.xlsx", code=2).stderr
    assert not steps and not left_over()


@pytest.mark.parametrize("terminal", [False, True])
def test_the_rate_and_the_time_left_are_shown(monkeypatch, terminal):
    console = Console(file=(shown := io.StringIO()), force_terminal=terminal, width=100)
    monkeypatch.setattr("graphbias.cli.console.err", console)
    monkeypatch.setattr("graphbias.cli.console.monotonic", count(0, 10).__next__)
    bars = Bars()
    with bars.track("Rows", 100_000) as advance:
        for _ in range(7):
            advance(500)
        bars._bars.refresh()
    assert "3,500 of 100,000, 50 a second, 0:32:10 left" in shown.getvalue()
    assert terminal or shown.getvalue().count("\n") == 2
