import pytest
import torch_geometric.transforms as T

from graphs import DocumentGraphBuilder, Parser, UserError
from graphs.parsing import parser as parsing

ALL = ["lemma", "pos", "entity"]


def test_columns_have_a_value_for_each_word():
    documents = ["Mice  ran.\n\nThey love New York", ["Mice ran.", "", "They love New York"]]
    for parse in Parser().parse(documents, ALL):
        assert parse.columns["lemma"] == ["mouse", "run", ".", "they", "love", "New", "York"]
        assert parse.columns["pos"][:3] == ["NOUN", "VERB", "PUNCT"]
        assert parse.columns["entity"][-3:] == ["O", "B-GPE", "I-GPE"]
    assert [parse.columns for parse in Parser().parse(["", []], "pos")] == [{"pos": []}] * 2


def test_no_tagger_runs_unless_asked_and_then_only_once(monkeypatch):
    expected = Parser().parse(["Geese flew."], ["lemma"])[0].columns
    monkeypatch.setattr(parsing, "annotate_passages", None)
    assert Parser().parse(["Geese flew."], ["lemma"])[0].columns == expected
    assert "lemma" not in DocumentGraphBuilder().transform(["Owls hoot."])[0]["word"]
    assert "tagger" not in Parser().nlp.pipe_names


def test_a_transform_asks_for_columns_from_inside_a_compose():
    def count_verbs(graph):
        graph.verbs = graph["word"].pos.count("VERB")
        return graph

    count_verbs.needs = ("pos",)
    builder = DocumentGraphBuilder(transforms=[T.Compose([count_verbs])])
    for build in (builder.fit_transform, builder.transform):
        assert build(["Cats sleep and dogs eat bones."])[0].verbs == 2


def test_a_column_that_cannot_be_had_is_refused(tiny_nlp, doc):
    with pytest.raises(UserError, match="Did you mean lemma"):
        DocumentGraphBuilder(token_columns=["lemmas"])
    for parser, document in ((Parser(tiny_nlp), "cat"), (Parser(), doc("cat"))):
        with pytest.raises(UserError, match="has no lemma"):
            parser.parse([document], ["lemma"])
