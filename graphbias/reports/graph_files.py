"""Graphs written as HTML, GraphML or JSON, a few at a time."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape

import networkx as nx

from graphbias.data.printable import printable
from graphbias.reports.graph_page import GraphPage
from graphs import to_networkx
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

Add = Callable[[str, "HeteroData"], None]
Write = Callable[[Iterable[str], Iterable["HeteroData"]], None]

# GraphML declares its attributes before the first node, so they can't be gathered on the way.
_SHARED_KEYS = {"type": "string", "in_target": "double", "cross_target": "double"}
_GRAPHML_KEYS = {
    "node": _SHARED_KEYS
    | {"text": "string"}
    | dict.fromkeys(("document", "start", "end", "position", "vocab_id"), "int"),
    "edge": _SHARED_KEYS | {"relation": "string", "direction": "string"},
}


@contextmanager
def graph_writer(path: str | Path) -> Iterator[Write]:
    """Yields ``write(texts, graphs)``, to be called any number of times, in flat memory.

    The suffix gives the format, and the file appears only when the block ends without an error.
    """
    path = Path(path)
    open_format = _FORMATS.get(path.suffix.lower())
    if open_format is None:
        raise UserError(
            f"Graphs can't be written to {path.name}. End the name with {', '.join(_FORMATS)}."
        )
    with ExitStack() as stack:
        add = stack.enter_context(open_format(stack.enter_context(output_file(path))))

        def write(texts: Iterable[str], graphs: Iterable[HeteroData]) -> None:
            for text, graph in zip(texts, graphs, strict=True):
                add(text, graph)

        yield write


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """``atomic_path``, refusing before any work is done a place where no file can be written."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file.")
    with ExitStack() as stack:
        try:
            draft = stack.enter_context(atomic_path(path))
        except OSError as error:
            raise UserError(f"{path} can't be written ({error}). Give another place.") from error
        yield draft


@contextmanager
def _html(path: Path) -> Iterator[Add]:
    page = GraphPage()
    yield page.add
    page.write(path)


@contextmanager
def _json(path: Path) -> Iterator[Add]:
    """A list of node-link graphs."""
    numbers = count()
    with path.open("w", encoding="utf-8") as file:

        def add(text: str, graph: HeteroData) -> None:
            number = next(numbers)
            file.write((",\n" if number else "\n") + _node_link(number, text, graph))

        file.write("[")
        yield add
        file.write("\n]\n")


@contextmanager
def _json_lines(path: Path) -> Iterator[Add]:
    """One node-link graph a line."""
    numbers = count()
    with path.open("w", encoding="utf-8") as file:

        def add(text: str, graph: HeteroData) -> None:
            file.write(_node_link(next(numbers), text, graph) + "\n")

        yield add


@contextmanager
def _graphml(path: Path) -> Iterator[Add]:
    """All the documents side by side in one graph, since most readers take a file's first only."""
    numbers = count()
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        file.writelines(
            f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
            for owner, keys in _GRAPHML_KEYS.items()
            for name, kind in keys.items()
        )
        file.write('<graph edgedefault="directed">\n')
        yield lambda text, graph: file.writelines(_elements(next(numbers), text, graph))
        file.write("</graph>\n</graphml>\n")


def _network(number: int, text: str, graph: HeteroData) -> nx.DiGraph:
    network = to_networkx(graph)
    network.graph.update(document=number, text=text)
    for node in network.nodes.values():
        node.setdefault("text", text[node["start"] : node["end"]])
    return network


def _node_link(number: int, text: str, graph: HeteroData) -> str:
    return json.dumps(nx.node_link_data(_network(number, text, graph), edges="edges"))


def _elements(number: int, text: str, graph: HeteroData) -> Iterator[str]:
    network = _network(number, text, graph)
    for node, values in network.nodes.items():
        data = _data("node", {"document": number, **values})
        yield f'<node id="d{number}{node}">{data}</node>\n'
    for source, target, values in network.edges(data=True):
        ends = f'source="d{number}{source}" target="d{number}{target}"'
        yield f"<edge {ends}>{_data('edge', values)}</edge>\n"


def _data(owner: str, values: dict[str, Any]) -> str:
    def content(value: Any) -> Any:
        # A reader would turn a bare carriage return into a line feed.
        return escape(printable(value), {"\r": "&#13;"}) if isinstance(value, str) else value

    return "".join(
        f'<data key="{owner}_{name}">{content(value)}</data>' for name, value in values.items()
    )


_FORMATS = {".html": _html, ".graphml": _graphml, ".json": _json, ".jsonl": _json_lines}
