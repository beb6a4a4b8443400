"""BASIL: lexical and informational bias in each sentence of 300 news articles."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from graphbias.data.benchmarks.sources import Sources

CREDIT = "BASIL, second release (Fan et al.). Terms: none stated; the news text is its publishers'."
_TYPES = {"lex": "LL", "inf": "IN"}


def load(sources: Sources) -> pd.DataFrame:
    files = sources.json_tree("basil")
    rows: list[dict[str, Any]] = []
    for name in sorted(name for name in files if name.startswith("articles/")):
        path = PurePosixPath(name)
        notes = files[f"annotations/{path.parent.name}/{path.stem}_ann.json"]
        rows.extend(_sentences(path.stem, json.loads(files[name]), json.loads(notes)))
    return pd.DataFrame(rows)


def _sentences(
    doc_id: str, article: dict[str, Any], notes: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    marks = defaultdict(list)
    for mark in notes["phrase-level-annotations"]:
        marks[mark["id"]].append(mark)
    sentences = (sentence for paragraph in article["body-paragraphs"] for sentence in paragraph)
    for number, text in enumerate(sentences):
        here = marks[f"p{number}"]
        kinds = {mark["bias"] for mark in here}
        yield {
            "id": f"{doc_id}-p{number}",
            "text": text,
            "target": ", ".join(article["main-entities"]),
            "label": "biased" if here else "neutral",
            "split": "",
            "doc_id": doc_id,
            "story": article["triplet-uuid"],
            "outlet": article["source"].lower(),
            "type": "+".join(code for kind, code in _TYPES.items() if kind in kinds),
            "cues": _spans([mark for mark in here if mark["bias"] == "lex"]),
            "spans": _spans(here),
        }


def _spans(marks: list[dict[str, Any]]) -> list[tuple[int, int]]:
    return sorted({(mark["start"], mark["end"]) for mark in marks})
