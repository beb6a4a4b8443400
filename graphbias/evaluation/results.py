"""Each variant's scores, gathered from run folders one trial at a time."""

import json
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.run_folder import RECIPE
from graphbias.data.runs import Run, Trial
from graphbias.evaluation.bootstrap import Resampler, interval
from graphbias.evaluation.metrics import LabelSpace, confusion
from graphbias.evaluation.scoring import tallies
from graphs.support.errors import UserError, suggest

_ROW = ["id", "group", "label"]


@dataclass(frozen=True)
class Spread:
    """A mean over seeds, and their standard deviation, which is NaN for one seed."""

    mean: float
    sd: float
    seeds: int


@dataclass
class Result:
    """One variant of one run.

    Attributes:
        name: the variant's, after the run's where there are several.
        planned, finished: its trials in the chosen splits.
        scores: by split, seed and metric.
        rows: by split, checksums of its trials' ids, groups and gold labels.
        gnn_weights: by split, the mean weight of the GNN's logits, where it was recorded.
        matrix: the confusion matrix, averaged over seeds and summed over splits.
        predictions: how many there are in all finished trials.
        groups: how many the bootstrap draws from.
        draws: the mean over splits in each resample; ``None`` where there is no such mean.
        complete: whether it has a finished trial in each split of the summary.
    """

    name: str
    run: Run
    variant: str
    planned: list[Trial]
    finished: list[Trial]
    matrix: np.ndarray
    scores: dict[str, dict[int, dict[str, float]]] = field(default_factory=dict)
    rows: dict[str, set[int]] = field(default_factory=dict)
    gnn_weights: dict[str, float] = field(default_factory=dict)
    predictions: int = 0
    groups: int = 0
    draws: np.ndarray | None = None
    complete: bool = False

    @property
    def about(self) -> dict[str, Any]:
        return self.run.manifest["variants"][self.variant]

    @property
    def encoder(self) -> str | None:
        """Its name, None if there is none, or "not recorded", as for a user's own estimator."""
        if "encoder" in self.about:
            return self.about["encoder"]
        with suppress(OSError, ValueError, LookupError):
            recipe = json.loads((self.run.folder / RECIPE).read_bytes())
            if recipe["variants"][self.variant]["baseline"]:
                return None
        return "not recorded"

    @property
    def transductive(self) -> bool:
        return bool(self.about.get("transductive"))

    @property
    def gnn_weight(self) -> float | None:
        """The mean over splits, or None if it wasn't recorded."""
        return fmean(self.gnn_weights.values()) if self.gnn_weights else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return None if self.draws is None else interval(self.draws)

    def on(self, split: str, metric: str) -> Spread | None:
        return _spread(list(self._by_seed(split, metric).values()))

    def overall(self, metric: str) -> Spread | None:
        """The mean over splits. Its deviation is over the seeds that finished all of them.

        A split is left out if the metric doesn't apply to it, as with a type that it lacks.
        """
        splits = [seeds for split in self.scores if (seeds := self._by_seed(split, metric))]
        if not (self.complete and splits):
            return None
        table = pd.DataFrame(splits)
        by_seed = table.dropna(axis=1).mean()
        return Spread(float(table.mean(axis=1).mean()), float(by_seed.std()), len(by_seed))

    def _by_seed(self, split: str, metric: str) -> dict[int, float]:
        seeds = self.scores.get(split, {})
        return {seed: scores[metric] for seed, scores in seeds.items() if metric in scores}


@dataclass(frozen=True)
class Summary:
    """The results of some runs on one metric, all from the same resamples."""

    runs: list[Run]
    metric: str
    splits: list[str]
    results: list[Result]

    @property
    def metrics(self) -> list[str]:
        """All that any finished trial has."""
        splits = (seeds for result in self.results for seeds in result.scores.values())
        trials = (scores for seeds in splits for scores in seeds.values())
        return list(dict.fromkeys(name for scores in trials for name in scores))


def summarise(
    runs: Sequence[Run], metric: str | None = None, splits: Sequence[str] = ()
) -> Summary:
    """Score every finished trial, by default on all splits and the first run's headline metric."""
    known = list(dict.fromkeys(split for run in runs for split in run.manifest["splits"]))
    for split in splits:
        if split not in known:
            raise UserError(f"There is no split named {split}. {suggest(split, known)}")
    chosen = list(dict.fromkeys(splits)) or known
    summary = Summary(list(runs), metric or runs[0].manifest["metric"], chosen, [])
    resampler = Resampler()
    for run, prefix in zip(runs, _prefixes(runs), strict=True):
        trials, size = (
            [trial for trial in run.cells if trial.split in chosen],
            len(label_space_of(run).classes),
        )
        for variant in run.manifest["variants"]:
            planned = [trial for trial in trials if trial.variant == variant]
            finished = [trial for trial in planned if trial.finished]
            matrix = np.zeros((size, size + 1))
            result = Result(prefix + variant, run, variant, planned, finished, matrix)
            _score(result, summary, resampler)
            summary.results.append(result)
    if metric and (found := summary.metrics) and metric not in found:
        raise UserError(f"No trial has the metric {metric}. {suggest(metric, found)}")
    return summary


def label_space_of(run: Run) -> LabelSpace:
    stored = run.manifest["scheme"]
    poles = tuple(stored["poles"]) if stored.get("poles") else None
    return LabelSpace(tuple(stored["classes"]), poles, stored.get("positive"))


def _score(result: Result, summary: Summary, resampler: Resampler) -> None:
    label_space, groups = label_space_of(result.run), set()
    total, splits = np.zeros((2, resampler.resamples))
    for split in summary.splits:
        trials = sorted((c for c in result.finished if c.split == split), key=lambda c: c.seed)
        if not trials:
            continue
        shares = resampler.seed_shares([trial.seed for trial in trials])
        for trial, share in zip(trials, shares, strict=True):
            rows = _read(trial, label_space)
            scores: dict[str, float] = {}
            for tally in tallies(rows, label_space):
                scores |= (own := tally.scores())
                if summary.metric in own:
                    totals, has_rows = resampler.totals(rows["group"], tally.counts)
                    total += share * has_rows * tally.score(totals)[summary.metric]
                    splits += share * has_rows
            result.scores.setdefault(split, {})[trial.seed] = scores
            checksum = pd.util.hash_pandas_object(rows[_ROW], index=False, categorize=False).sum()
            result.rows.setdefault(split, set()).add(int(checksum))
            result.matrix += confusion(rows["label"], rows["prediction"], label_space) / len(trials)
            result.predictions += len(rows)
        if None not in (weights := [trial.details().get("gnn_weight") for trial in trials]):
            result.gnn_weights[split] = float(np.mean(np.array(weights)))
        groups.update(rows["group"].tolist())
    result.groups, result.complete = len(groups), len(result.scores) == len(summary.splits)
    if result.complete and splits.any() and result.groups > 1:
        result.draws = total / np.where(splits > 0, splits, np.nan)


def _read(trial: Trial, label_space: LabelSpace) -> pd.DataFrame:
    try:
        rows = trial.predictions()
        sound = {*_ROW, "prediction"} <= set(rows) and rows["label"].isin(label_space.classes).all()
    except (OSError, ValueError):
        sound = False
    if not sound or rows.empty:
        raise UserError(
            f"The predictions in {trial.folder} are damaged. Delete that folder and run again."
        )
    return rows


def _prefixes(runs: Sequence[Run]) -> list[str]:
    """What tells the runs apart: nothing, their folders' names, or the paths as given."""
    if len(runs) == 1:
        return [""]
    names = [run.folder.resolve().name for run in runs]
    if len(set(names)) < len(names):
        names = [run.folder.as_posix() for run in runs]
    return [f"{name}/" for name in names]


def _spread(values: list[float]) -> Spread | None:
    if not values:
        return None
    sd = float(np.std(values, ddof=1)) if len(values) > 1 else math.nan
    return Spread(float(np.mean(values)), sd, len(values))
