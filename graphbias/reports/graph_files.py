"""Graphs written as HTML, GraphML or JSON, a few at a time."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape, quoteattr

import networkx as nx

from graphbias.data.printable import printable
from graphbias.reports.graph_page import GraphPage
from graphs import to_networkx
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

Add = Callable[[int, str, "HeteroData"], None]  # A document's number, text and graph.
Write = Callable[[Iterable[str], Iterable["HeteroData"]], None]

_GRAPHML_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
# The id of each GraphML attribute, by its owner (node or edge), name and type.
Keys = dict[tuple[str, str, str], str]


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
    numbers = count()
    with output_file(path) as draft, open_format(draft) as add:

        def write(texts: Iterable[str], graphs: Iterable[HeteroData]) -> None:
            for text, graph in zip(texts, graphs, strict=True):
                add(next(numbers), text, graph)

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
    yield lambda _, text, graph: page.add(text, graph)
    page.write(path)


@contextmanager
def _json(path: Path) -> Iterator[Add]:
    """A list of node-link graphs."""
    with path.open("w", encoding="utf-8") as file:

        def add(number: int, text: str, graph: HeteroData) -> None:
            file.write((",\n" if number else "\n") + _node_link(number, text, graph))

        file.write("[")
        yield add
        file.write("\n]\n")


@contextmanager
def _json_lines(path: Path) -> Iterator[Add]:
    """One node-link graph a line."""
    with path.open("w", encoding="utf-8") as file:

        def add(number: int, text: str, graph: HeteroData) -> None:
            file.write(_node_link(number, text, graph) + "\n")

        yield add


@contextmanager
def _graphml(path: Path) -> Iterator[Add]:
    """All the documents side by side in one graph, since most readers take a file's first only."""
    keys: Keys = {}
    # Attributes are declared before the first node, so the nodes wait until all are known.
    with TemporaryFile("w+", encoding="utf-8", dir=path.parent) as body:
        yield lambda number, text, graph: body.writelines(_elements(number, text, graph, keys))
        with path.open("w", encoding="utf-8") as file:
            file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
            file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
            file.writelines(
                f'<key id="{key}" for="{owner}" attr.name={quoteattr(name)} attr.type="{kind}"/>\n'
                for (owner, name, kind), key in keys.items()
            )
            file.write('<graph edgedefault="directed">\n')
            body.seek(0)
            shutil.copyfileobj(body, file)
            file.write("</graph>\n</graphml>\n")


def _network(number: int, text: str, graph: HeteroData) -> nx.DiGraph:
    network = to_networkx(graph)
    network.graph.update(document=number, text=text)
    for node in network.nodes.values():
        if "start" in node and "end" in node:
            node.setdefault("text", text[node["start"] : node["end"]])
    return network


def _node_link(number: int, text: str, graph: HeteroData) -> str:
    return json.dumps(nx.node_link_data(_network(number, text, graph), edges="edges"))


def _elements(number: int, text: str, graph: HeteroData, keys: Keys) -> Iterator[str]:
    network = _network(number, text, graph)
    ids = {node: quoteattr(f"d{number}{node}") for node in network}
    for node, values in network.nodes.items():
        yield f"<node id={ids[node]}>{_data('node', {'document': number, **values}, keys)}</node>\n"
    for source, target, values in network.edges(data=True):
        ends = f"source={ids[source]} target={ids[target]}"
        yield f"<edge {ends}>{_data('edge', values, keys)}</edge>\n"


def _data(owner: str, values: dict[str, Any], keys: Keys) -> str:
    elements = []
    for name, value in values.items():
        kind = next(kind for python, kind in _GRAPHML_TYPES.items() if isinstance(value, python))
        key = keys.setdefault((owner, name, kind), f"k{len(keys)}")
        # A reader would turn a bare carriage return into a line feed.
        content = escape(printable(value), {"\r": "&#13;"}) if kind == "string" else value
        content = str(value).lower() if kind == "boolean" else content
        elements.append(f'<data key="{key}">{content}</data>')
    return "".join(elements)


_FORMATS = {".html": _html, ".graphml": _graphml, ".json": _json, ".jsonl": _json_lines}
