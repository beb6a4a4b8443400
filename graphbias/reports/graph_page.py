"""Each sentence's weighted dependency tree as inline SVG, and the page that lists them.

The nodes and edges that transforms added are listed under each document's trees.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbias.reports.pages import render
from graphs import CONTEXT, DEPENDENCY, PART_OF, REV_PART_OF, Direction, relation_name
from graphs.schema import reverse
from graphs.support import progress

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

# A browser takes seconds to open a page that is any larger.
MAX_DOCUMENTS = 200
MAX_SENTENCES = 2000
MAX_LISTED = 100

_LONGEST_WORD = 24
# In pixels. Words are set in a monospaced font, so that their widths are known without a browser.
_CHARACTER, _NARROWEST, _GAP, _LEVEL, _TALLEST, _MARGIN = 8, 36, 16, 20, 400, 16


@dataclass(frozen=True)
class Word:
    """``node`` is the word's index in the graph, and ``x`` the middle of its box."""

    node: int
    text: str
    label: str
    x: int
    width: int
    in_target: float
    cross_target: float


@dataclass(frozen=True)
class Arc:
    """An arrow from a head to its dependent, which rises ``height`` above the words."""

    head: Word
    dependent: Word
    relation: str
    height: int
    in_target: float
    cross_target: float


@dataclass(frozen=True)
class Drawing:
    """One sentence, laid out. The words stand at ``baseline`` from the top."""

    words: list[Word]
    arcs: list[Arc]
    width: int
    baseline: int


@dataclass(frozen=True)
class Listing:
    """The first nodes or edges of an added type, out of ``total``."""

    title: str
    items: list[str]
    total: int


class GraphPage:
    """Keeps the drawings of the first documents that it is given, and counts the rest."""

    def __init__(self) -> None:
        self._documents: list[dict[str, Any]] = []
        self._given = self._sentences = self._drawn = 0

    def add(self, text: str, graph: HeteroData) -> None:
        self._given += 1
        self._sentences += graph["sentence"].num_nodes
        if len(self._documents) < MAX_DOCUMENTS and self._drawn < MAX_SENTENCES:
            drawings = draw_sentences(graph, MAX_SENTENCES - self._drawn)
            spans = graph["sentence"].span[: len(drawings)].tolist()
            texts = [text[start:end] for start, end in spans]
            self._drawn += len(drawings)
            self._documents.append(
                {
                    "words": graph["word"].num_nodes,
                    "total": graph["sentence"].num_nodes,
                    "sentences": list(zip(texts, drawings, strict=True)),
                    "added": list_added(graph),
                }
            )

    def write(self, path: Path) -> None:
        cut = ""
        if len(self._documents) < self._given or self._drawn < self._sentences:
            cut = (
                f"The page shows the first {len(self._documents):,} of {self._given:,} documents "
                f"({self._drawn:,} of {self._sentences:,} sentences). "
                "Write .jsonl, .json or .graphml to get them all."
            )
            progress.note(cut)
        render("graphs.html", path, title="Document graphs", documents=self._documents, cut=cut)


def list_added(graph: HeteroData) -> list[Listing]:
    """Every node and edge type that the trees don't show. A type and its reverse are one entry."""

    def name(kind: str, row: int) -> str:
        texts = graph[kind].get("text")
        return str(texts[row]) if texts is not None and texts[row] else f"{kind} {row + 1}"

    listings = []
    for kind in graph.node_types:
        if kind not in ("word", "sentence"):
            total = graph[kind].num_nodes or 0
            names = [name(kind, row) for row in range(min(total, MAX_LISTED))]
            listings.append(Listing(f"{kind} nodes", names, total))
    shown = {DEPENDENCY, PART_OF, REV_PART_OF, CONTEXT}
    for (tail, relation, tip), edges in graph.edge_items():
        if (tail, relation, tip) not in shown and "edge_index" in edges:
            back = reverse((tail, relation, tip))
            shown.add(back)
            arrow = "↔" if back in graph.edge_types else "→"
            pairs = edges.edge_index[:, :MAX_LISTED].T.tolist()
            items = [f"{name(tail, one)} {arrow} {name(tip, other)}" for one, other in pairs]
            listings.append(Listing(f"{relation} edges", items, edges.num_edges))
    return listings


def draw_sentences(graph: HeteroData, limit: int | None = None) -> list[Drawing]:
    """A drawing for each sentence node, or for the first ``limit``."""
    from graphs.transforms.stores import word_sentences  # It imports torch.

    nodes, sentence_of = graph["word"], word_sentences(graph).tolist()
    sentences = range(graph["sentence"].num_nodes)[:limit]
    rows: dict[int, list[Word]] = {sentence: [] for sentence in sentences}
    words: dict[int, Word] = {}
    columns = (nodes.text, sentence_of, nodes.in_target.tolist(), nodes.cross_target.tolist())
    for node, (text, sentence, *weights) in enumerate(zip(*columns, strict=True)):
        if (row := rows.get(sentence)) is not None:
            label, width = _box(text)
            left = row[-1].x + row[-1].width // 2 + _GAP if row else _MARGIN
            words[node] = Word(node, text, label, left + width // 2, width, *weights)
            row.append(words[node])

    links: dict[int, list[tuple]] = {sentence: [] for sentence in sentences}
    for head, dependent, *rest in _arcs(graph):
        if head != dependent and head in words and sentence_of[head] == sentence_of[dependent]:
            links[sentence_of[head]].append((words[head], words[dependent], *rest))
    return [_drawing(rows[sentence], links[sentence]) for sentence in sentences]


def _arcs(graph: HeteroData) -> list[tuple]:
    """Each head and dependent, with the relation and both weights."""
    if DEPENDENCY not in graph.edge_types:
        return []
    edges = graph[DEPENDENCY]
    down = edges.direction == Direction.TO_DEPENDENT
    values = (*edges.edge_index, edges.relation, edges.in_target, edges.cross_target)
    return list(zip(*(value[down].tolist() for value in values), strict=True))


def _box(text: str) -> tuple[str, int]:
    """What is shown of a word, and how wide that is."""
    label = text if len(text) <= _LONGEST_WORD else text[: _LONGEST_WORD - 1] + "…"
    cells = sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in label)
    return label, max(_CHARACTER * (cells + 1), _NARROWEST)


def _drawing(words: list[Word], links: Sequence[tuple]) -> Drawing:
    if not words:
        return Drawing([], [], 0, 0)
    # Shorter arcs are placed first, and each rises one level above those that it spans.
    links = sorted(links, key=lambda link: abs(link[0].node - link[1].node))
    taken = [0] * len(words)
    levels = []
    for head, dependent, *_ in links:
        left, right = sorted((head.node - words[0].node, dependent.node - words[0].node))
        levels.append(max(taken[left:right]) + 1)
        taken[left:right] = [levels[-1]] * (right - left)
    step = min(_LEVEL, _TALLEST / max(levels, default=1))
    arcs = [
        Arc(head, dependent, relation_name(relation), round(level * step) + 6, *weights)
        for (head, dependent, relation, *weights), level in zip(links, levels, strict=True)
    ]
    baseline = max((arc.height for arc in arcs), default=0) + _MARGIN
    return Drawing(words, arcs, words[-1].x + words[-1].width // 2 + _MARGIN, baseline)
