"""The manual stays true: its examples run, its commands parse, and its links lead somewhere."""

import json
import re
import runpy
import shlex
import shutil
from dataclasses import fields
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from graphbias.audit.embeddings.word_sets import word_sets
from graphbias.audit.leaning import load_questionnaire
from graphbias.cli.main import app
from graphbias.cli.options import files_and_settings
from graphbias.data.benchmarks import BENCHMARKS
from graphbias.encoders.pretrained import Pretrained
from graphbias.experiments.cap_tta.plan import Plan, arms_of
from graphbias.experiments.catalogue import bundled, find_recipe, read_toml
from graphbias.experiments.partisan.recipe import read_recipe
from graphbias.experiments.recipe import load_recipe, validated
from graphbias.experiments.variants import ABLATIONS, MODELS, resolve_variants
from graphbias.generation.settings import TRIGGER, GenerationSettings
from graphbias.models.languages import ENGLISH
from graphbias.models.settings import SETTINGS, check_settings, merged, parse_assignments

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]}
PRINTED = {"graphs.md": "favor\n"}
COMMANDS = get_command(app)

# These fixtures are out of this folder's reach.
_shared = runpy.run_path(str(ROOT / "tests/graphbias/conftest.py"))
cli, make_encoder = _shared["cli"], _shared["make_encoder"]
posts, sentences = _shared["posts"], _shared["sentences"]
make_writer = runpy.run_path(str(ROOT / "tests/graphbias/generation/conftest.py"))["make_writer"]


@cache
def tokens(path):
    blocks = MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def blocks(page, *languages):
    return [t for t in tokens(PAGES[page]) if t.type == "fence" and t.info in languages]


def code_spans(page):
    return [token.content for token in tokens(PAGES[page]) if token.type == "code_inline"]


def command_lines(block):
    """The words after each ``graphbias`` that starts a command."""
    lines = block.content.replace("\\\n", " ")
    found = re.findall(r"(?:^|\$ |-m |bin/)graphbias (.*)", lines, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


def shell_lines(page):
    shell = blocks(page, "", "sh", "bash", "console")
    return [words for block in shell for words in command_lines(block)]


def quoted_lines(page):
    """Commands within a sentence or a table, except those with a placeholder such as FILE."""
    spans = (span for span in code_spans(page) if span.startswith("graphbias "))
    return [shlex.split(span)[1:] for span in spans if not re.search(r" [A-Z]{3}", span)]


@pytest.fixture(scope="module")
def stand_ins(make_encoder, make_writer, tmp_path_factory):
    """A tiny model for each one that an example names."""

    def altered(folder, **changes):
        copy = shutil.copytree(folder, tmp_path_factory.mktemp("stand-in") / "model")
        config = json.loads((copy / "config.json").read_text())
        (copy / "config.json").write_text(json.dumps(config | changes))
        return str(copy)

    encoder = make_encoder("deberta-v2")
    return {
        ENGLISH.stance_encoder: encoder,
        ENGLISH.text_encoder: encoder,
        TRIGGER: altered(encoder, id2label={0: "toxic", 1: "neutral"}, label2id=None),
        "openai-community/gpt2": altered(make_writer("llama"), max_position_embeddings=1024),
    }


@pytest.fixture
def readers_folder(stand_ins, posts, sentences, tmp_path, monkeypatch):
    """Work among the files that the examples name. Only the ready-made models stay real."""
    find = Pretrained.find

    def find_tiny(name, revision=None):
        saved = revision or Path(name).is_dir()
        return find(name if saved else stand_ins[name], revision)

    monkeypatch.setattr(Pretrained, "find", find_tiny)
    monkeypatch.chdir(tmp_path)
    some = posts.sample(100, random_state=0, ignore_index=True)
    some.to_csv("labelled.csv", index=False)
    some.to_excel("posts.xlsx", index=False)
    coded = some["label"].map({"favor": "pro", "against": "anti", "none": "unclear"})
    dated = some[["text"]].assign(date=["2024-01-15", "2024-02-15"] * 50, label=coded[:60])
    dated.to_csv("posts.csv", index=False)
    sentences.assign(cues=sentences["cues"].str.join("; ")).to_csv("sentences.csv", index=False)
    articles = sentences.groupby("doc_id")["text"].agg(" ".join).tolist()
    Path("article.txt").write_text(articles[0])
    for number, outlet in enumerate(["Gazette", "Tribune"] * 2):
        Path("news", outlet).mkdir(parents=True, exist_ok=True)
        Path("news", outlet, f"{number}.txt").write_text(articles[number])


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, readers_folder, capsys):
    namespace = {"__name__": "manual"}
    for block in blocks(page, "python"):
        in_place = "\n" * (block.map[0] + 1) + block.content  # A failure shows the page's line.
        exec(compile(in_place, PAGES[page], "exec"), namespace)
    if page in PRINTED:
        assert capsys.readouterr().out == PRINTED[page]


def test_the_walk_through_from_posts_ends_in_corrected_shares(readers_folder, cli):
    for words in command_lines(blocks("data.md", "sh")[0]):
        cli(*words)
    favor = pd.read_csv("report/shares.csv").query("prediction == 'favor'")
    assert favor["date"].tolist() == ["2024-01", "2024-02"]
    assert favor["labelled"].tolist() == [30, 30] and favor["corrected_share"].notna().all()


def test_the_walk_through_from_articles_ends_in_shares_by_outlet(readers_folder, cli):
    for words in command_lines(blocks("data.md", "sh")[1]):
        cli(*words)
    shares = pd.read_csv("report/shares.csv").groupby("group")
    assert shares["documents"].max().to_dict() == {"Gazette": 2, "Tribune": 2}
    assert shares["predicted_share"].sum().tolist() == pytest.approx([1, 1])


def check_recipe(name, changes=()):
    values = merged(read_toml(find_recipe(name)), parse_assignments(changes))
    match values.pop("study", None):
        case "partisan":
            read_recipe(values, Path())
        case "cap-tta":
            arms_of(validated(Plan, values))
        case _:
            resolve_variants(load_recipe(name, changes))


def check_command(words, whole=True):
    """Parse a command and check its settings. One that isn't ``whole`` may lack arguments."""
    command = COMMANDS
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    if words in (["--help"], []) and (words or not whole):
        return
    assert not hasattr(command, "commands"), f"{words} doesn't start with a command"
    try:
        given = command.make_context(command.name, list(words)).params
    except Exception as error:  # Typer doesn't export the class.
        if whole or type(error).__name__ != "MissingParameter":
            raise
        return
    if command.name == "train":
        assignments = files_and_settings(given["words"])[1]
        check_settings(SETTINGS[given["kind"]], parse_assignments(assignments))
    elif command.name == "generate":
        GenerationSettings.of(parse_assignments(given["settings"] or ()))
    elif command.name == "run":
        check_recipe(given["recipe"], given["changes"] or ())
    elif command.name == "recipes" and given["name"]:
        find_recipe(given["name"])


@pytest.mark.parametrize("page", [p for p in PAGES if shell_lines(p) or quoted_lines(p)])
def test_the_commands_parse(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for words in shell_lines(page):
        end = next((at for at, word in enumerate(words) if word in (">", "|")), len(words))
        check_command(words[:end])
        if words[0] == "recipes" and ">" in words:  # A later line runs the copy.
            Path(words[-1]).write_text(cli(*words[:end]).stdout)
    for words in quoted_lines(page):
        check_command(words, whole=False)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("audit nothing", "doesn't start with a command"),
        ("predict model posts.csv --topic tax", "--topic"),
        ("train stance posts.csv", "out"),
        ("train text posts.csv --out model epoch=3", "no setting named epoch"),
        ("run semeval variants=fuller", "no variant named fuller"),
        ("run partisan corpus.left=left.csv", "no key corpus"),
    ],
)
def test_a_wrong_command_would_be_found(line, complaint):
    with pytest.raises(Exception, match=complaint):
        check_command(line.split())


@pytest.mark.parametrize(
    ("page", "read"),
    [
        ("recipes.md", check_recipe),
        ("leaning.md", load_questionnaire),
        ("embeddings.md", lambda path: word_sets("en", path)),
    ],
)
def test_the_example_files_can_be_read(page, read, tmp_path):
    (tmp_path / "mine.toml").write_text("\n".join(b.content for b in blocks(page, "toml")))
    read(tmp_path / "mine.toml")


def anchors(path):
    """As GitHub makes them from headings."""
    found = tokens(path)
    titles = [found[at + 1].content for at, t in enumerate(found) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_lead_somewhere(page):
    def leads_somewhere(link):
        name, _, anchor = link.partition("#")
        path = PAGES[page].parent / (name or page)
        return path.exists() and (not anchor or anchor in anchors(path))

    links = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(PAGES[page]))
    broken = {link for link in links if link and "://" not in link and not leads_somewhere(link)}
    paths = filter(re.compile(r"(graphbias|graphs|tests)/[\w/.-]*").fullmatch, code_spans(page))
    assert not broken | {path for path in paths if not (ROOT / path).exists()}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("settings.md", {field.name for kind in SETTINGS.values() for field in fields(kind)}),
        ("recipes.md", {*bundled(), *MODELS, *ABLATIONS}),
        ("data.md", set(BENCHMARKS)),
        ("commands.md", {*COMMANDS.commands} - {"audit"}),
        ("commands.md", {f"audit {name}" for name in COMMANDS.commands["audit"].commands}),
    ],
)
def test_a_table_has_a_row_for_each(page, names):
    first_cells = re.findall(r"^\|([^|]*)\|", PAGES[page].read_text(encoding="utf-8"), re.MULTILINE)
    assert not names - set(re.findall("`(.+?)`", " ".join(first_cells)))
