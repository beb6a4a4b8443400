"""Which rows are trained on and which are tested. Splits don't depend on the seeds."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.splits import deal_folds, hold_out
from graphbias.experiments.dataset import check_targets, sample
from graphbias.experiments.recipe import Protocol, Recipe
from graphs.support.errors import UserError

_MOST_TARGETS = 30


@dataclass
class Split:
    """Masks over a dataset's rows, and what the manifest says about them."""

    name: str
    train: np.ndarray
    test: np.ndarray
    published: bool = False
    shots: np.ndarray | bool = False  # Training rows that no sampling may take away.
    about: dict[str, Any] = field(default_factory=dict)


def make_splits(rows: pd.DataFrame, recipe: Recipe) -> list[Split]:
    """A training row that repeats a test row's text or article is removed, and counted.

    Only a published split keeps such rows, since its scores are compared with published ones.
    """
    data, protocol = recipe.data, recipe.protocol
    for column in [*data.test_where, *filter(None, [protocol.by])]:
        if column not in rows or column in ("cues", "spans", "weight", "repeat", "unit"):
            raise UserError(
                f"The data has no column {column}. In your own file, name the column to group by "
                "with data.columns.group=NAME and protocol.by=group."
            )
    main, unit = (rows["weight"] == 1).to_numpy(), rows["unit"].to_numpy()
    articles = np.where(rows["doc_id"] == "", -1 - rows.index, unit)
    splits = list(_splits(rows, main, protocol))
    for split in splits:
        for column, value in data.test_where.items():
            split.test = split.test & (rows[column] == value).to_numpy()
        split.test = _sampled(split.test, unit, data.test_rows)
        split.train = _sampled(split.train, articles, data.train_rows) | ~main | split.shots
    every_test = np.any([split.test for split in splits], axis=0)
    for split in splits:
        # The parts of a holdout share one model, so it must have seen none of them.
        tested = every_test if protocol.name == "holdout" else split.test
        shared = split.train & repeats(rows, tested)
        kept = np.zeros(len(rows), dtype=bool)
        for corpus in rows["corpus"][tested].unique() if split.published else ():
            as_published = ((rows["corpus"] == corpus) & (rows["split"] != "")).to_numpy()
            kept |= shared & as_published & ~repeats(rows, tested & ~as_published)
        split.train = split.train & ~(shared & ~kept)
        split.about |= {
            "train_rows": int(split.train.sum()),
            "test_rows": int(split.test.sum()),
            "removed": int((shared & ~kept).sum()),
            "overlap": int(kept.sum()),
        }
        if not (split.train.any() and split.test.any()):
            side = "train on" if split.test.any() else "test on"
            raise UserError(f"The split {split.name} has no rows to {side}. Check the protocol.")
    return splits


def repeats(rows: pd.DataFrame, others: np.ndarray) -> np.ndarray:
    """Which rows share a text, an article or a story with ``others``."""
    same_text = rows["repeat"].isin(rows["repeat"][others]) & (rows["text"].str.strip() != "")
    return (same_text | rows["unit"].isin(rows["unit"][others])).to_numpy()


def _splits(rows: pd.DataFrame, main: np.ndarray, protocol: Protocol) -> Iterator[Split]:
    if protocol.name == "folds":
        yield from _folds(rows, main, protocol)
        return
    published = protocol.name in ("holdout", "in-target")
    trainable, testable = main, main
    if published or protocol.rows == "published" or protocol.evaluate == "dev":
        trainable, testable = _two_sides(rows, main, protocol)
    if protocol.name == "holdout":
        parts = rows[protocol.by] if protocol.by else pd.Series(protocol.evaluate, rows.index)
        for name in parts[testable].unique():
            yield Split(name or "(blank)", trainable, testable & (parts == name).to_numpy(), True)
        return
    targets = rows["target"][main].unique().tolist()
    least = 1 if published else 2
    if protocol.name != "pairs" and not (least <= len(targets) <= _MOST_TARGETS and all(targets)):
        raise UserError(
            f"The protocol {protocol.name} needs a target in every row, and {least} to "
            f"{_MOST_TARGETS} different ones. The data has {len(list(filter(None, targets)))}. "
            "Choose some with data.targets=[...], or use protocol.name=folds protocol.by=target."
        )

    def on(target: str) -> np.ndarray:
        return (rows["target"] == target).to_numpy()

    if protocol.name in ("pairs", "matrix"):
        pairs = protocol.pairs if protocol.name == "pairs" else list(permutations(targets, 2))
        if not pairs or any(source == destination for source, destination in pairs):
            raise UserError('protocol.pairs needs pairs of different targets: [["A", "B"], ...].')
        for source, destination in dict.fromkeys(map(tuple, pairs)):
            check_targets([source, destination], rows)
            about = {"source": source, "destination": destination}
            train, test = trainable & on(source), testable & on(destination)
            yield Split(f"{source}→{destination}", train, test, about=about)
        return
    for target in targets:
        train, test = trainable & (on(target) == published), testable & on(target)
        if protocol.name == "k-shot":
            shots = _shots(rows, trainable & on(target), protocol.shots)
            yield Split(target, train, test & ~repeats(rows, shots), shots=shots)
        else:
            yield Split(target, train, test, published)


def _two_sides(rows: pd.DataFrame, main: np.ndarray, protocol: Protocol) -> tuple[np.ndarray, ...]:
    """The published sides. What has none is divided by its groups, in the same way every time."""
    side = rows["split"].to_numpy(dtype=object).copy()
    unit, label = rows["unit"].to_numpy(), (rows["target"] + rows["label"]).to_numpy(dtype=object)
    if rows["target"].nunique() > _MOST_TARGETS:
        label = rows["label"].to_numpy(dtype=object)
    for corpus in rows["corpus"][main].unique():
        inside = (rows["corpus"] == corpus).to_numpy()
        for old, new, rest in (("", "test", "train"), ("train", "dev", "train")):
            mine = inside & (side == old)
            if mine.any() and (not old or not (inside & (side == new)).any()):
                held = hold_out(unit[mine], label[mine], protocol.test_share, seed=0)
                side[mine] = np.where(held, new, rest)
    trainable = np.isin(side, ["train"] if protocol.evaluate == "dev" else ["train", "dev"])
    return main & trainable, main & (side == protocol.evaluate)


def _folds(rows: pd.DataFrame, main: np.ndarray, protocol: Protocol) -> Iterator[Split]:
    if protocol.rows == "published" or protocol.evaluate == "dev":
        main = main & (rows["split"] != "test").to_numpy()
    groups = rows["unit"].to_numpy()[main]
    if len(set(groups)) < protocol.folds:
        raise UserError(f"{len(set(groups))} groups can't fill {protocol.folds} folds. Use fewer.")
    for repeat in range(protocol.repeats):
        fold = np.full(len(rows), -1)
        labels = rows["label"].to_numpy(dtype=object)[main]
        fold[main] = deal_folds(groups, labels, protocol.folds, repeat)
        for number in range(protocol.folds):
            name = f"fold {number + 1}" + f".{repeat + 1}" * (protocol.repeats > 1)
            about = {"repeat": repeat, "fold": number}
            yield Split(name, main & (fold != number), fold == number, about=about)


def _shots(rows: pd.DataFrame, among: np.ndarray, count: int) -> np.ndarray:
    chosen = rows[among].sample(frac=1, random_state=0).groupby("label").head(count)
    return rows.index.isin(chosen.index)


def _sampled(mask: np.ndarray, groups: np.ndarray, most: Any) -> np.ndarray:
    kept = np.zeros(len(mask), dtype=bool)
    kept[np.flatnonzero(mask)[sample(groups[mask], most)]] = True
    return kept
