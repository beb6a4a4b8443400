import json
from html import unescape

import networkx as nx
import pytest
import torch

from graphbias.reports import graph_page
from graphbias.reports.graph_files import graph_writer
from graphs import DocumentGraphBuilder, UserError
from graphs.support import progress

TEXTS = ["Cats chase mice. Dogs sleep.", "", '<script>"x"&amp;\r\n]]> a\x00b \ud800']


@pytest.fixture(scope="module")
def graphs():
    return DocumentGraphBuilder(min_texts=1).fit_transform(TEXTS, ["x", "y", "y"])


@pytest.fixture
def written(graphs, tmp_path):
    def write_as(name):
        with graph_writer(tmp_path / name) as write:
            write(TEXTS[:1], graphs[:1])
            write(TEXTS[1:], graphs[1:])
        return (tmp_path / name).read_text(encoding="utf-8")

    return write_as


def test_json_and_json_lines_hold_each_graph_and_its_exact_text(written, graphs):
    listed = json.loads(written("out.JSON"))
    assert listed == [json.loads(line) for line in written("out.jsonl").splitlines()]
    networks = [nx.node_link_graph(data, edges="edges") for data in listed]
    assert [network.graph["text"] for network in networks] == TEXTS
    assert [len(network.edges) for network in networks] == [graph.num_edges for graph in graphs]


def test_graphml_holds_every_document_with_its_text_as_text(written, graphs):
    network = nx.parse_graphml(written("out.graphml"))
    assert len(network) == sum(graph.num_nodes for graph in graphs)
    assert len(network.edges) == sum(graph.num_edges for graph in graphs)
    assert network.nodes["d0s1"]["text"] == "Dogs sleep."
    assert network.nodes["d0w0"]["in_target"] == graphs[0]["word"].in_target[0].item()
    texts = " ".join(text for _, text in network.nodes(data="text"))
    assert '"x"&amp;\r\n]]>' in texts and "a␀b" in texts


def test_the_page_escapes_text(written):
    page = written("out.html")
    assert "<script" not in page and "\x00" not in page
    assert '<script>"x"&amp;' in unescape(page)


def test_arcs_run_from_the_head_and_clear_those_inside_them(graphs):
    first, second = graph_page.draw_sentences(graphs[0])
    assert [word.text for word in second.words] == ["Dogs", "sleep", "."]
    arcs = {arc.dependent.text: arc for arc in first.arcs}
    assert {arc.head.text for arc in first.arcs} == {"chase"}
    assert arcs["Cats"].height == arcs["mice"].height < arcs["."].height
    assert arcs["."].in_target == pytest.approx(first.words[1].in_target + first.words[3].in_target)


@pytest.mark.parametrize(
    ("cap", "said"),
    [
        ("MAX_DOCUMENTS", "first 1 of 3 documents (2 of"),
        ("MAX_SENTENCES", "first 1 of 3 documents (1 of"),
    ],
)
def test_a_page_that_is_cut_says_so(written, monkeypatch, cap, said):
    notes, listener = [], progress.Listener()
    listener.note = notes.append
    with progress.listening(listener):
        assert "shows the first" not in written("whole.html")
        monkeypatch.setattr(graph_page, cap, 1)
        page = written("cut.html")
    assert len(notes) == 1 and said in notes[0] and notes[0] in page
    assert "Document 2" not in page


@pytest.mark.parametrize(
    ("name", "message"),
    [("out.csv", r"\.graphml"), ("folder.json", "is a folder"), ("file/a.json", "be written")],
)
def test_a_bad_name_is_refused_on_entry(tmp_path, name, message):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=message), graph_writer(tmp_path / name):
        pytest.fail("entered")


def test_a_failure_leaves_the_old_file(graphs, tmp_path):
    path = tmp_path / "out.json"
    with graph_writer(path):
        pass
    with pytest.raises(KeyboardInterrupt), graph_writer(path) as write:
        write(TEXTS, graphs)
        raise KeyboardInterrupt
    assert json.loads(path.read_text()) == []
    assert list(tmp_path.iterdir()) == [path]


def test_every_format_follows_added_types(tmp_path):
    def add_author(graph):
        graph['an "author"'].update({"num_nodes": 1, "verified": torch.tensor([True])})
        graph['an "author"', "wrote", "sentence"].edge_index = torch.tensor([[0], [0]])
        return graph

    texts = ["Trams are not great."]
    builder = DocumentGraphBuilder(transforms=["target", "negation", add_author])
    [graph] = builder.transform(texts, ["<trams>"])
    for name in ("a.graphml", "a.json", "a.html"):
        with graph_writer(tmp_path / name) as write:
            write(texts, [graph])
    graphml = nx.read_graphml(tmp_path / "a.graphml")
    linked = nx.node_link_graph(json.loads((tmp_path / "a.json").read_text())[0], edges="edges")
    for network in (graphml, linked):
        assert (len(network), len(network.edges)) == (graph.num_nodes, graph.num_edges)
    assert graphml.nodes['d0an "author":0']["verified"] is True
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "<trams>" not in page
    for shown in ("not → great", "sentence 1 ↔ <trams>", 'an "author" 1 → sentence 1'):
        assert shown in unescape(page)
