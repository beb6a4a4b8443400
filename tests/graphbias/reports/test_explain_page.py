import re
from dataclasses import replace

import numpy as np
import pytest

from graphbias.reports.explain_page import Explanation, SentenceView, write_explanation
from graphs import DocumentGraphBuilder

HOSTILE = '"><script>\x00\ud800'


def explanation(sentences, views):
    graph = DocumentGraphBuilder().transform([sentences])[0]
    cues = np.array(graph["word"].text) == "reckless"
    text = " ".join(sentences)
    return Explanation("a.txt", text, graph, None, None, {}, "bias", views, cues * 0.8, cues)


@pytest.fixture
def article():
    views = [
        SentenceView(0.25, "neutral", None, []),
        SentenceView(float("nan"), None, None, []),
        SentenceView(0.9, "biased", "LL", [(0, 0.75)]),
    ]
    return explanation(["They voted.", "", "A reckless plan."], views)


@pytest.fixture
def page(tmp_path):
    def of(*explanations, title="Title"):
        write_explanation(tmp_path / "page.html", iter(explanations), title)
        return (tmp_path / "page.html").read_text(encoding="utf-8")

    return of


def test_the_page_shows_scores_cues_types_attention_and_graphs(page, article):
    html = page(article)
    assert re.findall(r'<a class="shaded" style="--s:(.*?)"', html) == ["0.25", "0.90"]
    assert "A <mark>reckless</mark> plan." in html
    assert re.search(r'class="word cue"[^>]*--s:0.80"><title>reckless', html)
    assert "loaded language" in html and "source restriction" not in html
    assert re.search(r'href="#d1s1".*They voted.*--w:75.0%', html)
    assert html.count('class="drawing"') == 2
    assert "--s:nan" not in html


def test_every_link_stays_on_the_page(page, article):
    html = page(article, article)
    ids = re.findall(r' id="(.*?)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href|src)="(.*?)"', html)) <= {f"#{name}" for name in ids}


def test_a_documents_prediction_is_shown(page, article):
    html = page(replace(article, target="tax", prediction="no", probabilities={"no": 0.6}))
    assert "<bdi>tax</bdi>" in html and 'class="bar chosen" style="--w:60.0%"' in html


def test_every_field_is_escaped(page):
    plain = explanation([HOSTILE], [SentenceView(1, HOSTILE, HOSTILE, [(0, 1)])])
    fields = dict.fromkeys(["name", "target", "prediction", "score_name"], HOSTILE)
    html = page(replace(plain, probabilities={HOSTILE: 1}, **fields), title=HOSTILE)
    assert "<script" not in html and "\x00" not in html
    assert "&lt;script&gt;␀\ufffd" in html


def test_scores_that_do_not_fit_the_graph_are_refused(article):
    with pytest.raises(ValueError, match="7 word nodes but 1 cues"):
        replace(article, cues=[True])


def test_a_bias_models_cues_are_not_called_its_reasons(page, article):
    html = page(article)
    assert "need not be what decided" in html and 'class="supports"' not in html


def test_effects_are_shown_with_their_direction(page, article):
    views = [SentenceView(effect, None, None, [], effect < 0) for effect in (-0.2, 0, 0.4)]
    effects = np.array([0, -0.25, 0, 0, 0.5, 0.001, 0])
    fields = {"sentences": views, "word_scores": effects, "cues": abs(effects) > 0.1}
    occluded = replace(article, prediction="no", occluded=True, **fields)
    html = page(occluded)
    assert 'They <mark class="opposes" style="--s:0.50" title="-0.25">voted</mark>.' in html
    assert 'A <mark class="supports" style="--s:1.00" title="+0.50">reckless</mark> plan.' in html
    assert '"shaded opposes" style="--s:0.50">≈-0.20<' in html
    assert '"shaded supports" style="--s:1.00">+0.40<' in html
    assert re.search(r'class="word cue opposes"[^>]*><title>voted: effect -0.25', html)
    assert "cue word" not in html and "too long" not in html
    assert "too long" in page(replace(occluded, approximate=True))
