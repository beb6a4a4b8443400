"""Bias: training on BABE, and scoring raw articles."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measure import GRAPHBIAS, row, saved, score, timed
from graphbias.data.benchmarks import load_benchmark
from graphbias.experiments.catalogue import find_recipe, read_toml
from graphbias.models.languages import ENGLISH

# The peer takes over ten minutes on all 3,121 rows. A sample favours it, as start-up weighs more.
TRAIN_ROWS = 1200
ARTICLES = 60


def _babe(folder: Path) -> tuple[Path, Path]:
    rows = load_benchmark("babe").rows
    train = rows[rows["split"] == "train"].sample(TRAIN_ROWS, random_state=0)
    train = train.assign(cues=["" if cues is None else json.dumps(cues) for cues in train["cues"]])
    return (
        saved(train[["text", "label", "cues"]], folder / "train.csv"),
        saved(rows[rows["split"] == "test"][["text", "label"]], folder / "test.csv"),
    )


def train(folder: Path) -> Iterator[str]:
    files, outs = _babe(folder), (folder / "ours.csv", folder / "peer.csv")
    peer = timed("-m", "benchmarks.peers.trainer", ENGLISH.text_encoder, *files, outs[1])
    tuned = read_toml(find_recipe("babe"))["define"]["full"]
    for name, settings in (("the defaults", {}), ("the settings of recipe `babe`", tuned)):
        arguments = "BiasDetector", *files, outs[0], json.dumps(settings)
        ours = timed("-m", "benchmarks.fit_and_predict", *arguments)
        quality = " / ".join(f"{score(out, 'mcc'):.3f}" for out in outs)
        yield row(f"train on {TRAIN_ROWS:,} BABE rows, {name}", ours, peer, f"MCC {quality}")


def predict(folder: Path) -> Iterator[str]:
    model, articles, out = folder / "model", folder / "articles", folder / "ours.csv"
    timed(*GRAPHBIAS, "train", "bias", _babe(folder)[0], "--held-out", 0, "--out", model)
    articles.mkdir()
    texts = load_benchmark("basil").rows.groupby("doc_id")["text"].agg(" ".join)
    for number, text in enumerate(texts.sample(ARTICLES, random_state=0)):
        (articles / f"{number}.txt").write_text(text, encoding="utf-8")
    ours = timed(*GRAPHBIAS, "predict", model, articles, "--out", out)
    sentences = pd.read_csv(out, dtype=str, na_filter=False)[["text"]]
    split = saved(sentences, folder / "sentences.csv")
    peer = timed("-m", "benchmarks.peers.pipeline", ENGLISH.text_encoder, split, folder / "p.csv")
    yield row(f"score {ARTICLES} raw articles, {len(sentences):,} sentences", ours, peer)
