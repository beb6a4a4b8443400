"""Whether `explain` marks the words that a prediction rests on, tested by deleting them."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphbias
from benchmarks.measure import GRAPHBIAS, saved, timed
from graphbias.data.benchmarks import load_benchmark
from graphbias.evaluation.bootstrap import Resampler, interval
from graphbias.inference.occlusion import delete, occlude, predict_texts

TWEETS, DELETED, RANDOM_DRAWS = 200, 3, 5


def faithfulness(folder: Path) -> Iterator[str]:
    """On SemEval's test tweets for two targets that the ready-made model never saw."""
    semeval = load_benchmark("semeval")
    rows = semeval.rows.query("split == 'test' and target in ('LA', 'HC')")
    rows = rows.sample(TWEETS, random_state=0)
    rows = rows[["text"]].assign(target=rows["target"].map(semeval.phrases))
    # The process is timed first, while this one is small.
    file = saved(rows[:100], folder / "tweets.csv")
    page = timed(*GRAPHBIAS, "explain", "stance", file, "--out", folder / "page.html")
    model, started = graphbias.load("stance"), time.process_time()
    falls = deletion_test(model, rows)
    seconds = time.process_time() - started
    yield f"\n| top {DELETED} words | {DELETED} at random | ratio | processor time | 100 tweets |"
    yield "|---|---|---|---|---|"
    yield f"| {' | '.join(summary(falls))} | {seconds:.0f} s | {page} |"


def deletion_test(model: Any, rows: pd.DataFrame) -> np.ndarray:
    """``[texts, 2]``: the predicted class's fall without the top words, and without random ones."""
    random, falls = np.random.default_rng(0), []
    for text, target in zip(rows["text"], rows["target"], strict=True):
        found = occlude(model, text, target)
        spans, label = found.words.spans, str(found.prediction)
        orders = [np.argsort(-found.words.falls, kind="stable")]
        orders += [random.permutation(len(spans)) for _ in range(RANDOM_DRAWS)]
        texts = [delete(text, spans[order[:DELETED]]) for order in orders]
        after = predict_texts(model, texts, target)[f"p_{label}"].to_numpy()
        falls.append(found.probabilities[label] - np.array([after[0], after[1:].mean()]))
    return np.array(falls)


def summary(falls: np.ndarray) -> list[str]:
    """The two mean falls and their ratio, each with a 95% bootstrap interval over texts."""
    counts = np.column_stack([falls, np.ones(len(falls))])
    top, random, texts = Resampler().totals(pd.Series(range(len(falls))), counts)[0].T
    means = falls.mean(axis=0)
    figures = (means[0], top / texts, 3), (means[1], random / texts, 3)
    return [
        "{1:.{0}f} [{2:.{0}f}, {3:.{0}f}]".format(digits, value, *interval(draws))
        for value, draws, digits in (*figures, (means[0] / means[1], top / random, 1))
    ]
