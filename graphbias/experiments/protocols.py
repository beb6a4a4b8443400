"""Which rows are trained on and which are tested. Splits don't depend on the seeds."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.splits import deal_folds, hold_out
from graphbias.experiments.dataset import NOT_STRINGS, check_targets, sample
from graphbias.experiments.recipe import Data, Protocol, Recipe
from graphs.support import progress
from graphs.support.errors import UserError

_MOST_TARGETS = 30
_PUBLISHED = ("holdout", "in-target")  # These always follow a published split.


@dataclass
class Split:
    """Masks over a dataset's rows, and what the manifest says about them.

    ``train`` is all that a fit is given. Those of its rows that are ``dev`` only choose the epoch.
    """

    name: str
    train: np.ndarray
    test: np.ndarray
    published: bool = False
    shots: np.ndarray | bool = False  # Training rows that no sampling may take away.
    barred: np.ndarray | np.bool_ = np.False_  # Rows that not even added data may bring.
    dev: np.ndarray | np.bool_ = np.False_
    about: dict[str, Any] = field(default_factory=dict)


def make_splits(rows: pd.DataFrame, recipe: Recipe) -> list[Split]:
    """A training row that repeats a test row's text or article is removed, and counted.

    Only a published split keeps such rows, since its scores are compared with published ones.
    """
    data, protocol = recipe.data, protocol_for(rows, recipe)
    for column in [*data.test_where, *filter(None, [protocol.by])]:
        if column not in rows or column in NOT_STRINGS:
            raise UserError(
                f"The data has no column {column}. In your own file, name the column to group by "
                "with data.columns.group=NAME and protocol.by=group."
            )
    main = (rows["weight"] == 1).to_numpy()
    splits = list(_splits(rows, main, protocol))
    if not splits:
        raise UserError(
            f"The data has too few rows or groups to test on: {main.sum():,} rows in "
            f"{rows['unit'][main].nunique():,} groups, where copies of a text are one group. "
            "Raise protocol.test_share, or add rows."
        )
    follows = protocol.name in _PUBLISHED or protocol.rows == "published"
    chooses = follows and protocol.evaluate == "test" and protocol.name != "folds"
    for split in splits:
        split.dev = split.train & main & (rows["split"] == "dev").to_numpy() & chooses
        _narrow(split, rows, data)
        split.train = (split.train | ~main | split.shots) & ~split.barred
    every_test = np.any([split.test for split in splits], axis=0)
    for split in splits:
        # The splits of these protocols share one model, so it must have seen none of them.
        shared = protocol.name in ("holdout", "unseen")
        _remove_repeats(split, rows, every_test if shared else split.test)
        if not (split.about["train_rows"] and split.test.any()):
            side = "train on" if split.test.any() else "test on"
            hint = ", or set the data's own split aside with protocol.rows=all"
            raise UserError(
                f"The split {split.name} has no rows to {side}. Check the protocol"
                f"{hint * (protocol.rows == 'published' and protocol.name not in _PUBLISHED)}."
            )
    return splits


def protocol_for(rows: pd.DataFrame, recipe: Recipe) -> Protocol:
    """The recipe's protocol, which follows a split in the user's files unless it says otherwise."""
    protocol = recipe.protocol
    if _own_sides(rows, recipe) and "rows" not in protocol.model_fields_set:
        return protocol.model_copy(update={"rows": "published"})
    return protocol


def note_departures(rows: pd.DataFrame, recipe: Recipe) -> None:
    """Say where the scores won't be those of the test rows in the user's files."""
    protocol, sides = protocol_for(rows, recipe), _own_sides(rows, recipe)
    if not sides:
        return
    if protocol.rows == "all" and protocol.name not in _PUBLISHED and protocol.evaluate == "test":
        progress.note("protocol.rows=all sets the data's own split aside.")
    elif protocol.name == "folds":
        progress.note(
            "The folds are cut from the train and dev rows, and no test row is used. "
            "To score the data's own split, set protocol.name=holdout."
        )
    elif protocol.evaluate not in sides:
        progress.note(
            f"The data has no {protocol.evaluate} rows, so {protocol.test_share:.0%} of the "
            "training rows take their place."
        )


def _own_sides(rows: pd.DataFrame, recipe: Recipe) -> set[str]:
    return set(rows["split"][rows["weight"] == 1]) - {""} if recipe.data.files else set()


def scoring_splits(rows: pd.DataFrame, share: float, folds: int | None, seed: int) -> list[Split]:
    """What `graphbias train` scores on: each row once in ``folds``, or else a ``share`` or none.

    The rows whose ``split`` is ``dev`` are never scored.
    """
    among = (rows["split"] != "dev").to_numpy()
    units, labels = rows["unit"].to_numpy(), rows["label"].to_numpy(dtype=object)
    fold = np.full(len(rows), -1)
    if folds:
        fold[among] = deal_folds(units[among], labels[among], folds, seed)
    else:
        fold[among] = np.where(hold_out(units[among], labels[among], share, seed), 0, -1)
    tests = [fold == number for number in range(folds or 1)]
    splits = [Split("held out", ~repeats(rows, test), test) for test in tests]
    usable = [s for s in splits if s.test.any() and len(set(labels[s.train & among])) > 1]
    if folds and len(usable) < folds:
        raise UserError(
            f"These {len(set(units)):,} texts or articles can't fill {folds} folds that each train "
            "on two labels. Use fewer folds, or label more rows."
        )
    return usable


def _narrow(split: Split, rows: pd.DataFrame, data: Data) -> None:
    """Keep the rows that ``test_where``, ``test_rows`` and ``train_rows`` ask for."""
    for column, value in data.test_where.items():
        split.test = split.test & (rows[column] == value).to_numpy()
    unit = rows["unit"].to_numpy()
    articles = np.where(rows["doc_id"] == "", -1 - rows.index, unit)
    split.test = sample(unit, split.test, data.test_rows)
    everything = split.train & ~split.dev
    split.train = sample(articles, everything, data.train_rows)
    if split.dev.any() and everything.any():
        in_proportion = math.ceil(split.dev.sum() * split.train.sum() / everything.sum())
        split.train = split.train | sample(articles, np.asarray(split.dev), in_proportion)


def _remove_repeats(split: Split, rows: pd.DataFrame, tested: np.ndarray) -> None:
    shared = split.train & repeats(rows, tested)
    kept = np.zeros(len(rows), dtype=bool)
    for corpus in rows["corpus"][tested].unique() if split.published else ():
        as_published = ((rows["corpus"] == corpus) & (rows["split"] != "")).to_numpy()
        kept |= shared & as_published & ~repeats(rows, tested & ~as_published)
    removed = shared & ~kept
    split.train = split.train & ~removed
    split.dev = split.dev & split.train
    masks = {
        "train_rows": split.train & ~split.dev,
        "dev_rows": split.dev,
        "test_rows": split.test,
        "removed": removed,
        "overlap": kept,
    }
    split.about |= {name: int(mask.sum()) for name, mask in masks.items()}


def repeats(rows: pd.DataFrame, others: np.ndarray) -> np.ndarray:
    """Which rows share a text, an article or a story with ``others``."""
    same_text = rows["repeat"].isin(rows["repeat"][others]) & (rows["text"].str.strip() != "")
    return (same_text | rows["unit"].isin(rows["unit"][others])).to_numpy()


def _splits(rows: pd.DataFrame, main: np.ndarray, protocol: Protocol) -> Iterator[Split]:
    if protocol.name == "folds":
        yield from _folds(rows, main, protocol)
        return
    published = protocol.name in _PUBLISHED
    trainable, testable = main, main
    if published or protocol.rows == "published" or protocol.evaluate == "dev":
        side = _sides(rows, main, protocol.test_share)
        trainable = main & np.isin(side, list({"train", "dev"} - {protocol.evaluate}))
        testable = main & (side == protocol.evaluate)
    if protocol.name == "holdout":
        parts = rows[protocol.by] if protocol.by else pd.Series(protocol.evaluate, rows.index)
        for name in parts[testable].unique():
            yield Split(name or "(blank)", trainable, testable & (parts == name).to_numpy(), True)
        return
    if protocol.name == "unseen":
        values = rows[str(protocol.by)]
        barred = _barred(values, protocol.unseen)
        for name in protocol.unseen:
            # Added data is tested only on a value that the main data lacks.
            among = testable if (values[main] == name).any() else ~main
            yield Split(
                name, trainable & ~barred, among & (values == name).to_numpy(), barred=barred
            )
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


def _barred(values: pd.Series, unseen: dict[str, list[str]]) -> np.ndarray:
    """The rows whose value is an unseen one, holds one of its words, or is unknown."""
    words = {word.casefold() for own in unseen.values() for word in own}
    alike = [v for v in values.unique() if words & set(re.findall(r"\w+", v.casefold()))]
    return values.isin([*unseen, *alike, ""]).to_numpy()


def _sides(rows: pd.DataFrame, main: np.ndarray, share: float) -> np.ndarray:
    """Each row's published side. A side that is missing is cut by groups, the same every time."""
    side = rows["split"].to_numpy(dtype=object).copy()
    unit, label = rows["unit"].to_numpy(), (rows["target"] + rows["label"]).to_numpy(dtype=object)
    if rows["target"].nunique() > _MOST_TARGETS:
        label = rows["label"].to_numpy(dtype=object)
    for corpus in rows["corpus"][main].unique():
        inside = (rows["corpus"] == corpus).to_numpy()
        for old, new in (("", "test"), ("train", "test"), ("train", "dev")):
            mine = inside & (side == old)
            if mine.any() and (not old or not (inside & (side == new)).any()):
                held = hold_out(unit[mine], label[mine], share, seed=0)
                side[mine] = np.where(held, new, "train")
    return side


def _folds(rows: pd.DataFrame, main: np.ndarray, protocol: Protocol) -> Iterator[Split]:
    if protocol.rows == "published" or protocol.evaluate == "dev":
        main = main & (_sides(rows, main, protocol.test_share) != "test")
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
