"""The page that shows what a model made of each document."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphbias.reports.graph_files import output_file
from graphbias.reports.graph_page import Drawing, draw_sentences
from graphbias.reports.pages import render

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData

BIAS_TYPES = {
    "LL": "loaded language",
    "FR": "framing",
    "IN": "informational",
    "SR": "source restriction",
}
_OPEN_SENTENCES = 2


@dataclass(frozen=True)
class SentenceView:
    """A model's view of one sentence. ``attended`` pairs sentence indices with their weights."""

    score: float
    label: str | None
    type: str | None
    attended: list[tuple[int, float]]


@dataclass(frozen=True)
class Explanation:
    """A model's view of one document.

    Attributes:
        probabilities: of the document's classes; empty for a model that labels sentences.
        score_name: what a sentence's score is, such as "probability of bias".
        sentences: one for each sentence node.
        word_scores, cues: one for each word node. Scores run from 0 to 1.
    """

    name: str
    text: str
    graph: HeteroData
    target: str | None
    prediction: str | None
    probabilities: dict[str, float]
    score_name: str
    sentences: list[SentenceView]
    word_scores: Sequence[float]
    cues: Sequence[bool]

    def __post_init__(self) -> None:
        for field, kind in (("sentences", "sentence"), ("word_scores", "word"), ("cues", "word")):
            given, nodes = len(getattr(self, field)), self.graph[kind].num_nodes
            if given != nodes:
                raise ValueError(f"{self.name} has {nodes} {kind} nodes but {given} {field}.")


@dataclass(frozen=True)
class _Sentence:
    """``before`` is the text since the last sentence; ``runs`` pairs text with "is it a cue"."""

    view: SentenceView
    shade: float
    before: str
    text: str
    runs: list[tuple[str, bool]]
    drawing: Drawing
    opened: bool


def write_explanation(path: str | Path, explanations: Iterable[Explanation], title: str) -> None:
    """Write one self-contained HTML page, a document at a time."""
    with output_file(Path(path)) as draft:
        documents = map(_document, explanations)
        render("explain.html", draft, title=title, documents=documents, types=BIAS_TYPES)


def _document(explanation: Explanation) -> dict[str, Any]:
    return {
        "about": explanation,
        "sentences": list(_sentences(explanation)),
        "scores": [_share(score) for score in explanation.word_scores],
        "types": {view.type for view in explanation.sentences},
        "has_cues": any(explanation.cues),
    }


def _sentences(explanation: Explanation) -> Iterator[_Sentence]:
    text, graph, views = explanation.text, explanation.graph, explanation.sentences
    word_spans = graph["word"].span.tolist()
    shades = [_share(view.score) for view in views]
    opened = sorted(range(len(views)), key=lambda row: -shades[row])[:_OPEN_SENTENCES]
    spans = graph["sentence"].span.tolist()
    reached = spans[0][0] if spans else 0
    for row, ((start, end), drawing) in enumerate(zip(spans, draw_sentences(graph), strict=True)):
        cues = [word_spans[word.node] for word in drawing.words if explanation.cues[word.node]]
        # Between these cuts, plain text and cue words take turns.
        cuts = [start, *(cut for span in cues for cut in span), end]
        runs = [(text[cuts[run] : cuts[run + 1]], run % 2 == 1) for run in range(len(cuts) - 1)]
        before, own = text[reached:start], text[start:end]
        yield _Sentence(views[row], shades[row], before, own, runs, drawing, row in opened)
        reached = end


def _share(score: float) -> float:
    """Within 0 and 1, and 0 for NaN."""
    return min(float(score), 1.0) if score > 0 else 0.0
