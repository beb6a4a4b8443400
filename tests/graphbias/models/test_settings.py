from dataclasses import fields

import numpy as np
import pytest
import spacy
from torch_geometric.nn import GraphConv

from graphbias import StanceClassifier, UserError
from graphbias.models.settings import StanceSettings, check_settings, parse_assignments
from graphs import Parser

EFFECTS = {
    "depth": 2,
    "tune_layers": "all",
    "max_length": 32,
    "precision": "int8",
    "probe": "mean",
    "probe_c": "auto",
    "probe_share": 0.5,
    "graph": "paper",
    "gnn": "rgcn",
    "transforms": ["target"],
    "edges": "shuffled",
    "weights": "uniform",
    "unseen_share": 0.9,
    "layer": lambda channels: GraphConv(channels, channels),
    "channels": 12,
    "blocks": 1,
    "aggregator_layers": 0,
    "heads": 2,
    "context": "none",
    "max_context": 2,
    "dropout": 0.0,
    "epochs": 2,
    "batch_size": 5,
    "learning_rate": 0.1,
    "weight_decay": 5.0,
    "balance": False,
    "dev_share": 0.0,
    "seed": 1,
    "hypothesis": "{target} is a great idea",
    "anchor": 0,
    "min_texts": 10,
    "anchors": ["the budget"],
}
DEPENDENT = [
    ({"context": "window"}, {"window": 1}),
    ({"tune_layers": 1}, {"encoder_learning_rate": 0.01}),
    ({}, {"favor": "none", "against": "against"}),
    ({"balance": False}, {"balance": 0.5}),
    ({"edges": "shuffled"}, {"edges": "none"}),
    ({"weights": "in-target"}, {"weights": "cross-target"}),
]


@pytest.fixture(scope="module")
def probabilities(tiny, posts):
    rows = posts[::5].assign(
        text=lambda rows: rows["text"] + " It starts in May. We vote soon." * 2
    )
    rows = rows[(rows["label"] != "none") | (rows.index < 100)]
    base = tiny | {"epochs": 1, "batch_size": 8, "learning_rate": 0.02, "precision": "fp32"}
    return lambda **changes: (
        StanceClassifier(**base | changes).fit(rows, rows["label"]).predict_proba(rows)
    )


@pytest.fixture(scope="module")
def usual(probabilities):
    assert np.array_equal(probabilities(), probabilities())
    return probabilities()


@pytest.mark.parametrize("name", EFFECTS)
def test_each_setting_has_an_effect(probabilities, usual, name):
    assert not np.array_equal(probabilities(**{name: EFFECTS[name]}), usual)


@pytest.mark.parametrize(("base", "changes"), DEPENDENT)
def test_settings_that_need_another_have_an_effect(probabilities, base, changes):
    assert not np.array_equal(probabilities(**base | changes), probabilities(**base))


def test_no_setting_goes_untested():
    elsewhere = {"encoder", "revision", "device", "parser", "patience", "phrases"}
    elsewhere |= {"spread", "transfer", "language", "vectors", "sequence", "start", "validation"}
    tested = {*EFFECTS, *elsewhere, *(name for _, changes in DEPENDENT for name in changes)}
    assert {field.name for field in fields(StanceSettings)} == tested


def test_the_papers_model_learns_from_word_vectors(posts, tmp_path):
    nlp, random = spacy.load(Parser().nlp.path), np.random.default_rng(0)
    for word in sorted({token.text for text in posts["text"] for token in nlp.tokenizer(text)}):
        nlp.vocab.set_vector(word, random.normal(size=16).astype(np.float32))
    nlp.to_disk(tmp_path / "parser")
    paper = {"graph": "paper", "encoder": "vectors", "probe": "none", "channels": 16, "blocks": 1}
    rates = {"learning_rate": 0.02, "encoder_learning_rate": 0.02, "epochs": 6, "patience": 6}
    model = StanceClassifier(parser=str(tmp_path / "parser"), **paper, **rates)
    assert model.fit(posts, posts["label"]).score(posts, posts["label"]) > 0.8
    with pytest.raises(UserError, match="no word vectors"):
        StanceClassifier(**paper).fit(posts, posts["label"])


def test_all_mistakes_are_listed_at_once():
    with pytest.raises(UserError) as caught:
        check_settings(StanceSettings, {"epoch": 3, "dropout": 2, "blocks": True, "edges": "x"})
    lines = str(caught.value).splitlines()
    assert lines[0] == "There is no setting named epoch. Did you mean epochs?"
    assert [line.split()[0] for line in lines[1:]] == ["dropout", "blocks", "edges"]


@pytest.mark.parametrize(
    "values",
    [
        {"hypothesis": "no slot"},
        {"favor": "pro"},
        {"heads": 5},
        {"window": 5},
        {"aggregator_layers": 0, "gnn": "rgcn"},
        {"transforms": "target", "gnn": "tpdg"},
        {"context": "none", "gnn": "tpdg"},
        {"edges": "shuffled", "graph": "none"},
        {"edges": "none", "blocks": 0},
        {"gnn": "rgcn", "graph": "paper"},
        {"gnn": GraphConv(4, 4)},
        {"graph": "none", "probe": "none"},
        {"anchor": 0.5, "tune_layers": 1},
        {"learning_rate": float("nan")},
    ],
)
def test_settings_that_cannot_work_are_refused(values):
    with pytest.raises(UserError, match=next(iter(values))):
        check_settings(StanceSettings, values)


def test_assignments_are_toml_values_or_plain_text():
    words = ["a.b=3", "a.c=x y=z", "on=True", "phrases.U.S.=the States", 'n=["p"]']
    assert parse_assignments(words) == {
        "a": {"b": 3, "c": "x y=z"},
        "on": True,
        "phrases": {"U.S.": "the States"},
        "n": ["p"],
    }
