"""Building graphs. Each side runs in its own process, and times its work after loading."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.measure import row, timed
from benchmarks.stance import tweets
from graphs import DocumentGraphBuilder, Parser


def graphs(folder: Path) -> Iterator[str]:
    ours, full, bare = (timed("-m", __name__, side) for side in ("ours", "full", "bare"))
    first, again = (replace(ours, seconds=float(seconds)) for seconds in ours.output.split())
    full, bare = (replace(peer, seconds=float(peer.output)) for peer in (full, bare))
    yield row("3,573 graphs (peer: full pipeline, a call a text, dense)", first, full)
    yield row("3,573 graphs (peer: bare parser-only `nlp.pipe`)", first, bare)
    yield row("the same with other labels (peer: our first build)", again, first)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _run(side: str) -> None:
    rows = tweets("FM", "LA", "HC", "DT")
    texts = rows["text"].tolist()
    if side == "ours":

        def build(seed: int) -> None:
            labels = rows["label"].sample(frac=1, random_state=seed)
            DocumentGraphBuilder().fit_transform(texts, rows["target"], labels)

        DocumentGraphBuilder().fit_transform(["Load it.", "All of it."], labels=["a", "b"])
        print(
            _seconds(lambda: build(0)), median(_seconds(lambda s=s: build(s)) for s in range(1, 6))
        )
        return
    import spacy

    unused = ["tagger", "attribute_ruler", "lemmatizer", "ner"] if side == "bare" else []
    nlp = spacy.load(Parser().nlp.path, exclude=unused)
    nlp("Load it.")

    def adjacency(text: str) -> np.ndarray:
        doc = nlp(text)
        matrix = np.eye(len(doc), dtype=np.float32)
        for word in doc:
            matrix[word.i, word.head.i] = matrix[word.head.i, word.i] = 1
        return matrix

    print(_seconds(lambda: list(nlp.pipe(texts) if side == "bare" else map(adjacency, texts))))


if __name__ == "__main__":
    _run(sys.argv[1])
