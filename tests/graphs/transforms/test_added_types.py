import pytest
from torch_geometric.data import Batch

from graphs import DocumentGraphBuilder, UserError
from graphs.transforms import NAMES, AddLexiconNodes, AddTargetNode, LinkMentions, named


def build(transform, document, target=None):
    return DocumentGraphBuilder(transforms=transform).transform([document], [target])[0]


def linked(graph, name):
    [(tail, _, tip)] = [kind for kind in graph.edge_types if kind[1] == name]
    pairs = graph[name].edge_index.T.tolist()
    return [f"{graph[tail].text[one]}>{graph[tip].text[other]}" for one, other in pairs]


@pytest.mark.parametrize(
    ("text", "target", "mentions"),
    [
        ("Feminism is a cause of movements", "the Feminist Movement", "Feminism movements"),
        (
            "Go #HillaryClinton and #hillaryclinton",
            "Hillary Clinton",
            "HillaryClinton hillaryclinton",
        ),
        ("A tram is no trampoline", "trams", "tram"),
        ("It is so.", None, ""),
    ],
)
def test_the_target_node_is_linked_to_its_mentions(text, target, mentions):
    graph = build("target", text, target)
    assert linked(graph, "mentions") == [f"{word}>{target}" for word in mentions.split()]
    assert graph["rev_mentions"].edge_index.equal(graph["mentions"].edge_index.flip(0))


def test_the_target_node_is_linked_to_every_sentence():
    graph = build("target", ["One.", "", "Two."], "x")
    assert graph["about"].edge_index.tolist() == [[0, 1, 2], [0, 0, 0]]
    assert graph["rev_about"].edge_index.tolist() == [[0, 0, 0], [0, 1, 2]]


def test_lemmas_are_linked_across_sentences_only():
    graph = build("mentions", ["The mouse saw the cats and a cat.", "The mice left."])
    assert linked(graph, "same_lemma") == ["mouse>mice", "mice>mouse"]


def test_entities_are_linked_by_their_last_word():
    sentences = ["Hillary Clinton went to New York today.", "Today Clinton left York."]
    graph = build(LinkMentions("entity"), sentences)
    assert linked(graph, "same_entity") == ["Clinton>Clinton"] * 2


def test_mention_edges_grow_linearly():
    graph = build("mentions", ["The cat."] * 500)
    assert graph["same_lemma"].num_edges == 2 * 499


def test_lexicon_nodes():
    lexicon = {"z": ["Mouse", "well-known"], "unused": ["owl"], "a": ["happ*", "kind of", "mice"]}
    graph = build(AddLexiconNodes(lexicon), "Well-known mice are kind of happy, and kind.")
    assert (graph["lexicon"].node_id.tolist(), graph["lexicon"].num_ids) == ([0, 2], 3)
    assert (
        " ".join(linked(graph, "in_category"))
        == "Well>z ->z known>z mice>a mice>z kind>a of>a happy>a"
    )
    assert linked(build("lexicon", "She hated it"), "in_category") == ["hated>negative"]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("I do not like trams, but buses are fine.", "not>like not>trams"),
        ("It isn't good but cheap", "n't>is n't>good"),
        (["We want no war", "Peace now"], "no>war"),
        ("It is not only cheap", ""),
    ],
)
def test_negation(text, edges):
    assert linked(build("negation", text), "negates") == edges.split()


def test_every_graph_has_every_type():
    documents = ["", [], "Trams are not great. I love trams."]
    graphs = DocumentGraphBuilder(transforms=NAMES).fit_transform(documents, ["trams"] * 3)
    assert all(graph.validate() and graph.metadata() == graphs[2].metadata() for graph in graphs)
    batch = Batch.from_data_list(graphs)
    assert batch.validate() and batch["mentions"].edge_index.tolist() == [[0, 7], [2, 2]]


def test_a_transform_leaves_its_input_alone_and_shows_its_parameters():
    graph = build((), "Trams run.", "trams")
    assert "stance_target" in AddTargetNode()(graph).node_types
    assert "stance_target" not in graph.node_types
    assert repr(named("mentions")) == "LinkMentions(by='lemma')"


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: named("negations"), "Did you mean negation"),
        (lambda: LinkMentions("word"), "entity, lemma"),
        (lambda: AddLexiconNodes({"hedge": "maybe"}), "list of words"),
        (lambda: build([AddTargetNode], "a"), "Give an instance"),
        (lambda: build(lambda graph: None, "a"), "Return the graph"),
        (lambda: LinkMentions()(build((), "a")), "token_columns"),
    ],
)
def test_mistakes_are_refused(mistake, message):
    with pytest.raises(UserError, match=message):
        mistake()
