import re
from pathlib import Path

import pytest

import graphbias

TEXT = "I think road tolls is wonderful. It harms families."


def listed(page):
    """The weightiest words on the page, each with its direction and effect."""
    found = re.findall(r'<bdi><mark class="(\w+)"[^>]*>(\w+)</mark></bdi> (\S+)</span>', page)
    return [(word, direction, float(effect)) for direction, word, effect in found]


@pytest.mark.parametrize("kind", ["stance", "text"])
def test_marks_give_the_effect_of_deleting_each_word(kind, cli, here, model):
    cli("explain", model(kind), here("in.csv", f"text,target\n{TEXT},road tolls\n"), "--out=p.html")
    words, fitted = listed(Path("p.html").read_text()), graphbias.load(model(kind))
    texts = [TEXT, *(re.sub(rf" ?\b{word}\b", "", TEXT).strip() for word, *_ in words)]
    said = fitted.predict_table({"text": texts, "target": ["road tolls"] * len(texts)})
    before, *after = said[f"p_{said['prediction'][0]}"]
    assert words
    for (_, direction, effect), without in zip(words, after, strict=True):
        assert effect == pytest.approx(before - without, abs=0.02)
        assert direction == ("supports" if effect > 0 else "opposes")


@pytest.mark.parametrize(("kind", "rows"), [("stance", "posts.csv"), ("bias", "sentences.csv")])
def test_a_model_without_a_graph_is_explained(kind, rows, cli, here, files, tiny_words):
    cli("train", kind, files / rows, *tiny_words, "graph=none", "--out=m")
    cli("explain", "m", here("in.csv", f"text,target\n{TEXT},road tolls\n"), "--out=p.html")
    page = Path("p.html").read_text()
    assert "wonderful" in page and "<svg" not in page
    assert bool(listed(page)) == (kind == "stance")
    assert ("probability of bias" in page) == (kind == "bias")


def test_the_page_is_not_written_into_the_model(cli, here, model):
    out = model("text") / "page.html"
    result = cli("explain", model("text"), here("in.csv", "text\nFine.\n"), "--out", out, code=2)
    assert "inside the input" in " ".join(result.stderr.split()) and not out.exists()
