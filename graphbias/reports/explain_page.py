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
_OPEN_SENTENCES, _LISTED_WORDS = 2, 5
# Effects are shaded against the text's greatest, or against this, so that slight ones look slight.
_LEAST_FULL_SHADE = 0.1


@dataclass(frozen=True)
class SentenceView:
    """A model's view of one sentence.

    Attributes:
        attended: pairs of a sentence's index and the attention that it got from this one.
        approximate: the score is a share of one that was measured for several sentences.
    """

    score: float
    label: str | None
    type: str | None
    attended: list[tuple[int, float]]
    approximate: bool = False


@dataclass(frozen=True)
class Explanation:
    """A model's view of one document.

    Attributes:
        probabilities: of the document's classes; empty for a model that labels sentences.
        score_name: what a sentence's score is, such as "probability of bias".
        sentences: one for each sentence node.
        word_scores, cues: one for each word node. Cues are the words to mark.
        occluded: scores are falls in the predicted class's probability on deleting the word or
            sentence, from -1 to 1. Otherwise they are probabilities that the model gave.
        approximate: some words were only deleted together with others.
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
    occluded: bool = False
    approximate: bool = False

    def __post_init__(self) -> None:
        for field, kind in (("sentences", "sentence"), ("word_scores", "word"), ("cues", "word")):
            given, nodes = len(getattr(self, field)), self.graph[kind].num_nodes
            if given != nodes:
                raise ValueError(f"{self.name} has {nodes} {kind} nodes but {given} {field}.")


@dataclass(frozen=True)
class _Sentence:
    """``before`` is the text since the last sentence; ``runs`` pairs text with a cue's node."""

    view: SentenceView
    shade: float
    before: str
    text: str
    runs: list[tuple[str, int | None]]
    drawing: Drawing
    opened: bool


def write_explanation(
    path: str | Path, explanations: Iterable[Explanation], title: str, with_graphs: bool = True
) -> None:
    """Write one self-contained HTML page, a document at a time."""
    with output_file(Path(path)) as draft:
        values = {"documents": map(_document, explanations), "with_graphs": with_graphs}
        render("explain.html", draft, title=title, types=BIAS_TYPES, **values)


def _document(explanation: Explanation) -> dict[str, Any]:
    scores, words = explanation.word_scores, explanation.graph["word"].text
    cues = [node for node, cue in enumerate(explanation.cues) if cue]
    listed = sorted(cues, key=lambda node: -abs(scores[node]))[:_LISTED_WORDS]
    return {
        "about": explanation,
        "sentences": list(_sentences(explanation)),
        "shades": _shades(scores, explanation.occluded),
        "listed": [(words[node], node) for node in listed],
        "types": {view.type for view in explanation.sentences},
        "has_cues": bool(cues),
        "has_scores": any(scores),
    }


def _sentences(explanation: Explanation) -> Iterator[_Sentence]:
    text, graph, views = explanation.text, explanation.graph, explanation.sentences
    word_spans = graph["word"].span.tolist()
    shades = _shades([view.score for view in views], explanation.occluded)
    opened = sorted(range(len(views)), key=lambda row: -shades[row])[:_OPEN_SENTENCES]
    spans = graph["sentence"].span.tolist()
    reached = spans[0][0] if spans else 0
    for row, ((start, end), drawing) in enumerate(zip(spans, draw_sentences(graph), strict=True)):
        cues = [word.node for word in drawing.words if explanation.cues[word.node]]
        # Between these cuts, plain text and cue words take turns.
        cuts = [start, *(cut for node in cues for cut in word_spans[node]), end]
        runs = [
            (text[cuts[run] : cuts[run + 1]], cues[run // 2] if run % 2 else None)
            for run in range(len(cuts) - 1)
        ]
        before, own = text[reached:start], text[start:end]
        yield _Sentence(views[row], shades[row], before, own, runs, drawing, row in opened)
        reached = end


def _shades(scores: Sequence[float], signed: bool) -> list[float]:
    if not signed:
        return [_share(score) for score in scores]
    full = max([_LEAST_FULL_SHADE, *map(abs, scores)])
    return [_share(abs(score) / full) for score in scores]


def _share(score: float) -> float:
    """Within 0 and 1, and 0 for NaN."""
    return min(float(score), 1.0) if score > 0 else 0.0
