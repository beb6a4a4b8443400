"""Stance: predicting, training on one pair, and the whole SemEval table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.measure import GRAPHBIAS, row, saved, score, timed
from graphbias.data.benchmarks import load_benchmark
from graphbias.models.languages import ENGLISH


def tweets(*targets: str) -> pd.DataFrame:
    semeval = load_benchmark("semeval")
    rows = semeval.rows[semeval.rows["target"].isin(targets)]
    return rows[["text", "label"]].assign(target=rows["target"].map(semeval.phrases))


def predict(folder: Path) -> Iterator[str]:
    model, train_file = folder / "model", saved(tweets("FM"), folder / "train.csv")
    texts = saved(
        tweets("A", "CC", "LA", "HC", "DT").sample(2000, random_state=0), folder / "t.csv"
    )
    timed(*GRAPHBIAS, "train", "stance", train_file, "--held-out", 0, "--out", model)
    peer = timed("-m", "benchmarks.peers.pipeline", ENGLISH.stance_encoder, texts, folder / "p.csv")
    exact = folder / "fp32.csv"
    for precision in ("fp32", "auto", "int8"):
        out = folder / f"{precision}.csv"
        ours = timed(*GRAPHBIAS, "predict", model, texts, "--precision", precision, "--out", out)
        changed = (pd.read_csv(out)["prediction"] != pd.read_csv(exact)["prediction"]).sum()
        quality = f"f_avg {100 * score(out, 'f_avg'):.1f}; {changed} labels differ from our fp32"
        yield row(f"predict 2,000 tweets, {precision}", ours, peer, quality)


def train(folder: Path) -> Iterator[str]:
    files = saved(tweets("FM"), folder / "train.csv"), saved(tweets("LA"), folder / "test.csv")
    outs = folder / "ours.csv", folder / "peer.csv"
    ours = timed("-m", "benchmarks.fit_and_predict", "StanceClassifier", *files, outs[0])
    peer = timed("-m", "benchmarks.peers.trainer", ENGLISH.stance_encoder, *files, outs[1])
    quality = " / ".join(f"{100 * score(out, 'f_avg'):.1f}" for out in outs)
    yield row("train and test FM→LA", ours, peer, f"f_avg {quality}")

    table = timed(*GRAPHBIAS, "run", "semeval", "variants=full", "--out", folder / "run")
    results = pd.read_csv(folder / "run" / "results.csv")
    quality = f"f_avg {100 * results['value'][results['metric'] == 'f_avg'].mean():.1f}"
    estimate = replace(peer, seconds=20 * peer.seconds)
    yield row("semeval, full, 20 cells (peer: estimate, one pair × 20)", table, estimate, quality)
