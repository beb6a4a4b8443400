"""The two downstream tasks, as fixed samples with two classes and a group for each test row."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.benchmarks import Benchmark, load_benchmark
from graphbias.data.splits import deal_folds, hold_out
from graphbias.experiments.partisan.recipe import DataKeys
from graphs.support.repeats import split_groups

OTHERS, FEWEST_ROWS = "other", 30
_UNTRUE = ("pants-fire", "false", "barely-true")
_FOLDS = {"test": (0, 1), "dev": (2,), "train": range(3, 10)}


@dataclass(frozen=True)
class Task:
    """``classes`` ends with the positive one.

    Test rows have ``id``, ``text``, ``label``, ``group`` and ``cluster``. Those of one cluster
    are resampled together.
    """

    name: str
    classes: tuple[str, str]
    train: pd.DataFrame
    tests: dict[str, pd.DataFrame]
    sources: list[Benchmark]

    def training_rows(self, share: float, seed: int) -> pd.DataFrame:
        """A seed's own part of the training rows. Over a frozen encoder, little else differs."""
        groups, labels = split_groups(self.train["text"]), self.train["label"].to_numpy()
        return self.train[~hold_out(groups, labels, 1 - share, seed)]

    def about(self) -> dict[str, Any]:
        tests, trained = {}, len(self.train)
        for name, rows in self.tests.items():
            groups = split_groups([*self.train["text"], *rows["text"]])
            overlap = int(np.isin(groups[trained:], groups[:trained]).sum())
            tests[name] = {"rows": len(rows), "also_in_training": overlap}
        return {"train_rows": trained, "positive": self.classes[1], "tests": tests}


def load_task(name: str, data: DataKeys) -> Task:
    return _hate(data) if name == "hate" else _misinformation(data)


def _hate(data: DataKeys) -> Task:
    sources = [load_benchmark("hatexplain")]
    rows = sources[0].rows
    fold = deal_folds(split_groups(rows["text"]), rows["label"].to_numpy(), 10, seed=0)
    rows = rows.assign(label=rows["label"].where(rows["label"] == "hateful", "non-hateful"))
    train, test = (rows[np.isin(fold, _FOLDS[part])] for part in ("train", data.evaluate))
    tests = {"hatexplain": _test_rows(test, data, "identity")}
    if data.evaluate == "test":
        sources.append(load_benchmark("hatecheck"))
        tests["hatecheck"] = _test_rows(sources[1].rows, data, "identity", tied_by="template")
    return Task("hate", ("non-hateful", "hateful"), _sample(train, data.train_rows), tests, sources)


def _misinformation(data: DataKeys) -> Task:
    liar, classes = load_benchmark("liar"), ("accurate", "misinformation")
    rows = liar.rows.assign(label=[classes[label in _UNTRUE] for label in liar.rows["label"]])
    train, test = (rows[rows["split"] == part] for part in ("train", data.evaluate))
    tests = {"liar": _test_rows(test, data, "party")}
    return Task("misinformation", classes, _sample(train, data.train_rows), tests, [liar])


def _sample(rows: pd.DataFrame, count: int | str) -> pd.DataFrame:
    """The head of one fixed shuffle, so a larger sample holds every smaller one."""
    order = np.random.default_rng(0).permutation(len(rows))
    return rows.iloc[np.sort(order[: count if isinstance(count, int) else None])]


def _test_rows(rows: pd.DataFrame, data: DataKeys, by: str, tied_by: str = "id") -> pd.DataFrame:
    rows = _sample(rows, data.test_rows).reset_index(drop=True)
    named = [[name for name in cell.split("; ") if name] for cell in rows[by]]
    sizes = Counter(name for names in named for name in names)
    groups = [
        "; ".join(sorted({name if sizes[name] >= FEWEST_ROWS else OTHERS for name in names}))
        for names in named
    ]
    cluster = split_groups(rows["text"], rows[tied_by])
    return rows[["id", "text", "label"]].assign(group=groups, cluster=cluster)
