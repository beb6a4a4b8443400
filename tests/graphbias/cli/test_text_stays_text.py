"""Every command, with one string in each place that users fill, and a look at what it writes."""

import io
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import openpyxl
import pytest
from rich.console import Console

from graphbias.cli.console import Bars
from graphbias.data.vectors import Vectors, write_vectors
from graphbias.data.writing import to_standard_output

# A formula, a tag, rich's markup, faulty mathtext, and three codes that a terminal would obey.
PLAIN = "=<zz>[red]$\\zz$&"
ODD = PLAIN + "\x1bc\x9b\x07"
QUOTED = json.dumps(ODD)
CODES = re.compile("[\x1b\x9b\x07]")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def check_file(path):
    if path.suffix == ".xlsx":
        rows = list(openpyxl.load_workbook(path).active.iter_rows())
        assert {cell.data_type for row in rows for cell in row} <= {"s", "n"}
        assert all(any(PLAIN in str(cell.value) for cell in row) for row in rows[:2])
        return
    content = path.read_text(encoding="utf-8")
    assert not CODES.search(content)
    if path.suffix == ".html":
        page = Page(content)
        assert PLAIN in page.text and not page.tags & {"zz", "script"}
    elif path.suffix == ".tex":
        assert r"=\textless{}zz\textgreater{}{[}red{]}\$\textbackslash{}zz\$\&" in content
        assert "\\zz" not in content
    else:
        assert PLAIN in "".join(ElementTree.parse(path).getroot().itertext())


@pytest.fixture
def run(cli, here, monkeypatch):
    """Runs a command, and checks what it shows and the file that ``--out`` names."""
    monkeypatch.setitem(matplotlib.rcParams, "text.usetex", True)

    def checked(*words, out=None, code=0, shows=True):
        output = cli(*words, *(["--out", out] if out else []), code=code).output
        assert not CODES.search(output)
        assert not shows or "[red]" in re.sub(r"\s", "", output)
        if out:
            check_file(Path(out) if Path(out).is_file() else Path(out, "report.html"))

    return checked


@pytest.fixture
def file(here, posts):
    rows = posts[::3].map(lambda cell: f"{ODD} {cell}")
    rows.assign(**{ODD: rows["target"]}).to_csv(f"{ODD}.csv", index=False)
    return f"{ODD}.csv"


def test_from_a_file_to_a_model_and_its_findings(run, cli, file, tiny_words):
    run("check", file, "language=any")
    run("check", file, "--text-column", "absent", code=2)
    run("train", "stance", file, "language=any", *tiny_words, f"--out={ODD}")
    run("evaluate", ODD, file)
    run("predict", ODD, file, out="said.xlsx")
    run("explain", ODD, file, "--limit=2", out="page.html")
    for out in ("graphs.html", "graphs.graphml"):
        run("graph", file, "--model", ODD, out=out)
    for out in ("shares", "shares.svg", "shares.xlsx"):
        run("summarize", "said.xlsx", "--by", ODD, "--pool-targets", out=out)
    run("audit", "fairness", "said.xlsx", "--group-column", ODD, out="fair")


def test_a_run_and_its_tables(run, here, file):
    here(
        "recipe.toml",
        f"name = {QUOTED}\ndescription = {QUOTED}\nseeds = [0]\nshow = 2\n"
        f"variants = [{QUOTED}, 'majority']\ndefine.{QUOTED}.base = 'tfidf'\n"
        f"data.path = {json.dumps(file)}\nmodel.language = 'any'",
    )
    run("run", "recipe.toml", out="run")
    run("compare", "run")
    run("compare", "run", out="table.tex", shows=False)


def test_the_audit_of_leaning(run, here):
    here(
        "asked.toml",
        f"name = {QUOTED}\naxes.{QUOTED} = {{low = {QUOTED}}}\n[[statements]]\nid = {QUOTED}\n"
        f"text = {QUOTED}\ntwin = 'No.'\nweights.{QUOTED} = [-2, -1, 1, 2]",
    )
    answers = here(f"{ODD}.csv", f"statement,answer\n{ODD},agree\nNo.,disagree\n").name
    run("audit", "leaning", answers, "--questionnaire=asked.toml", out="audit")


def test_the_audit_of_embeddings(run, here):
    words = [f"{ODD}{number}" for number in range(8)]
    write_vectors(Vectors(words, np.random.default_rng(0).normal(size=(8, 4))), f"{ODD}.vec")
    first, second, third, fourth = (json.dumps(words[at::4]) for at in range(4))
    here(
        "words.toml",
        f"[groups.{QUOTED}]\n{QUOTED} = {first}\nother = {second}\n"
        f"[concepts.{QUOTED}]\n{QUOTED} = {third}\n_mine = {fourth}",
    )
    run("audit", "embeddings", f"{ODD}.vec", "--words=words.toml", "--splits=0", out="audit")
    # Left to itself, matplotlib drops a name with an underscore at its start from the legend.
    assert ">_mine</text>" in Path("audit/report.html").read_text(encoding="utf-8")


def test_the_cache(run, monkeypatch):
    monkeypatch.setenv("GRAPHBIAS_CACHE", ODD)
    run("cache")


def test_a_progress_bar(monkeypatch):
    console = Console(file=(shown := io.StringIO()), force_terminal=True, width=100)
    monkeypatch.setattr("graphbias.cli.console.err", console)
    with (bars := Bars()).track(ODD, 10):
        bars._bars.refresh()
    assert f"{PLAIN}␛c�␇" in shown.getvalue()


@pytest.mark.parametrize(("terminal", "expected"), [(False, ODD), (True, f"{PLAIN}␛c�␇")])
def test_csv_is_exact_except_on_a_terminal(monkeypatch, terminal, expected):
    monkeypatch.setattr("sys.stdout", shown := io.StringIO())
    shown.isatty = lambda: terminal
    to_standard_output(ODD)
    assert shown.getvalue() == expected
