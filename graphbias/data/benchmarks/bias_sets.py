"""Loaders of the media bias benchmarks. Each declares its files' format."""

import ast
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from graphbias.data.benchmarks.published import numbered, read_renamed, read_strings
from graphbias.data.benchmarks.sources import Sources

_LABELS = {"0": "neutral", "1": "biased", "NOT BIASED": "neutral", "BIASED": "biased"}
_BABE_ORIGIN = {"news_link": "article", "outlet": "outlet", "topic": "target"}
# One outlet under two names would stand on both sides of a split by outlet.
_BABE_OUTLETS = {
    "The Federalist": "Federalist",
    "The Daily Beast": "Daily Beast",
    "Huffpost": "HuffPost",
}
_BASIL_TYPES = {"lex": "LL", "inf": "IN"}


def babe(sources: Sources) -> pd.DataFrame:
    own = {"text": "text", "label": "label"}
    train = read_renamed(
        sources.file("babe/babe_train_dev_annomatic.csv"),
        own | _BABE_ORIGIN | {"biased_words": "cues"},
    )
    # The other two files don't say where a sentence is from, but the first release does for
    # most. Its labels were revised since, so nothing else is taken from it.
    origins = read_renamed(
        sources.file("babe/final_labels_SG2.csv"),
        {"text": "text"} | _BABE_ORIGIN,
        sep=";",
        encoding="utf-8-sig",
    ).drop_duplicates("text")
    pool, test = (
        read_renamed(sources.file(name), own).merge(origins, on="text", how="left")
        for name in ("babe/final_pool.csv", "babe/babe_test_annomatic.csv")
    )
    parts = [
        numbered(train, "train", split="train"),
        numbered(pool, "pool", split="train"),
        numbered(test, "test", split="test"),
    ]
    rows = pd.concat(parts, ignore_index=True).fillna("")
    # A blank is unknown on a neutral row too: one in twelve of those with a list has words in it.
    cues = [ast.literal_eval(words) if words else None for words in rows["cues"]]
    return rows.assign(
        label=rows["label"].map(_LABELS),
        outlet=rows["outlet"].replace(_BABE_OUTLETS),
        cues=pd.Series(cues, dtype=object),
    )


def anno_lexical(sources: Sources) -> pd.DataFrame:
    parts = []
    for split in ("train", "dev", "test"):
        path = sources.file(f"anno_lexical/anno-lexical-{split}.parquet")
        rows = pd.read_parquet(path, columns=["text", "label", "source_name"]).astype(str)
        rows = rows.rename(columns={"source_name": "outlet"})
        parts.append(numbered(rows.assign(label=rows["label"].map(_LABELS)), split, split=split))
    return pd.concat(parts, ignore_index=True)


def basil(sources: Sources) -> pd.DataFrame:
    files = sources.json_tree("basil")
    rows: list[dict[str, Any]] = []
    for name in sorted(name for name in files if name.startswith("articles/")):
        path = PurePosixPath(name)
        notes = files[f"annotations/{path.parent.name}/{path.stem}_ann.json"]
        rows.extend(_basil_sentences(path.stem, json.loads(files[name]), json.loads(notes)))
    return pd.DataFrame(rows)


def ukraine(sources: Sources) -> pd.DataFrame:
    bias, framing = (
        read_strings(
            sources.file(f"ukraine_news/sentences-with-binary-labels-{kind}.csv"),
            names=["text", "label"],
        )
        for kind in ("bias", "framing")
    )
    framed = framing["label"] == "1"
    rows = bias.assign(
        label=bias["label"].mask(framed, "1").map(_LABELS),
        type=framed.map({True: "FR", False: ""}),
    )
    return numbered(rows, "ukraine", split="")


def _basil_sentences(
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
            "type": "+".join(code for kind, code in _BASIL_TYPES.items() if kind in kinds),
            "cues": _spans([mark for mark in here if mark["bias"] == "lex"]),
            "spans": _spans(here),
        }


def _spans(marks: list[dict[str, Any]]) -> list[tuple[int, int]]:
    return sorted({(mark["start"], mark["end"]) for mark in marks})


def hyperpartisan(sources: Sources) -> pd.DataFrame:
    """Whole articles, with a blank line between paragraphs."""
    articles, truths = (
        sources.file(f"hyperpartisan/{name}.txt").read_text(encoding="utf-8").split("\n")[:-1]
        for name in ("article", "ground_truth")
    )
    texts = ["\n\n".join(filter(None, map(str.strip, one.split("<SEP>")))) for one in articles]
    labels = [{"True": "hyperpartisan", "False": "mainstream"}[truth.strip()] for truth in truths]
    return numbered(pd.DataFrame({"text": texts, "label": labels}), "article", split="")
