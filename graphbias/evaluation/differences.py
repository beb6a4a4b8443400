"""Paired tests between the variants of a summary."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle, islice, product

import numpy as np
import pandas as pd

from graphbias.evaluation import significance
from graphbias.evaluation.bootstrap import interval, p_value
from graphbias.evaluation.results import Result, Summary
from graphs.support.errors import UserError, suggest

Pair = tuple[Result, Result]


@dataclass(frozen=True)
class Difference:
    """The mean score of ``result`` less that of ``against``.

    Attributes:
        interval: from the bootstrap.
        discordant: from McNemar's test, the groups on which ``result`` does better and worse.
        t: from the 5x2cv test.
    """

    result: Result
    against: Result
    value: float
    p: float = 1.0
    p_holm: float = 1.0
    interval: tuple[float, float] | None = None
    discordant: tuple[int, int] | None = None
    t: float | None = None


def ablation_pairs(summary: Summary) -> list[Pair]:
    """Each variant that has an ablation, with that ablation."""
    return [(own, result) for result in summary.results if (own := _base_of(result, summary))]


def pairs(summary: Summary, against: str | None = None) -> list[Pair]:
    """All with ``against``. By default, ablations with their variant, the rest with the first."""
    base = summary.results[0] if against is None else _named(against, summary)
    return [
        (own, result) if against is None and (own := _base_of(result, summary)) else (result, base)
        for result in summary.results
        if result is not base or (against is None and _base_of(result, summary))
    ]


def same_rows(first: Result, second: Result) -> bool:
    """Whether they have the same splits and, as far as finished, the same rows and labels."""
    if {trial.split for trial in first.planned} != {trial.split for trial in second.planned}:
        return False
    return all(first.rows[split] == second.rows[split] for split in first.rows.keys() & second.rows)


def differences(summary: Summary, chosen: list[Pair], test: str = "bootstrap") -> list[Difference]:
    """Test each pair in which both have a mean, and correct for the number of tests made."""
    found: dict[frozenset[str], Difference] = {}
    for result, against in chosen:
        if not same_rows(result, against):
            raise UserError(
                f"{result.name} and {against.name} were tested on different rows, groups or gold "
                "labels, so a paired test would mean nothing.\n"
                "Pick splits that they share with --split, or list them with --test none."
            )
        own, other = result.overall(summary.metric), against.overall(summary.metric)
        if own and other and result.groups > 1:
            untested = Difference(result, against, own.mean - other.mean)
            # An ablation that comes first would otherwise meet its variant twice.
            found[frozenset((result.name, against.name))] = _TESTS[test](untested, summary)
    adjusted = significance.holm([difference.p for difference in found.values()])
    return [replace(one, p_holm=p) for one, p in zip(found.values(), adjusted, strict=True)]


def _bootstrap(difference: Difference, summary: Summary) -> Difference:
    own, other = difference.result.draws, difference.against.draws
    assert own is not None and other is not None
    return replace(difference, p=p_value(own - other), interval=interval(own - other))


def _mcnemar(difference: Difference, summary: Summary) -> Difference:
    """Counts each group once, by who gets more of it right, and averages the counts over seeds.

    Pooling the seeds would count a row once for each; a vote among them would test an ensemble.
    """
    sides = difference.result, difference.against
    seeds = [_whole_seeds(side) for side in sides]
    counts = []
    for pair in islice(zip(*map(cycle, seeds), strict=True), max(map(len, seeds))):
        lead = _rows_right(sides[0], pair[0]) - _rows_right(sides[1], pair[1])
        counts.append([(lead > 0).sum(), (lead < 0).sum()])
    wins, losses = (round(count) for count in np.mean(counts, axis=0).tolist())
    return replace(difference, p=significance.mcnemar(wins, losses), discordant=(wins, losses))


def _whole_seeds(result: Result) -> list[int]:
    if seeds := set.intersection(*map(set, result.scores.values())):
        return sorted(seeds)
    raise UserError(
        f"No seed of {result.name} has finished every split, which McNemar's test needs. "
        "Finish the run, or use --test bootstrap."
    )


def _rows_right(result: Result, seed: int) -> pd.Series:
    right = pd.Series(dtype=float)
    for trial in result.finished:
        if trial.seed == seed:
            rows = trial.predictions()
            own = (rows["label"] == rows["prediction"]).groupby(rows["group"]).sum()
            right = right.add(own, fill_value=0)
    return right


def _five_by_two(difference: Difference, summary: Summary) -> Difference:
    about = difference.result.run.manifest["splits"]
    places = {(about[name].get("repeat"), about[name].get("fold")): name for name in summary.splits}
    repeats, folds = ({place[axis] for place in places} - {None} for axis in (0, 1))
    if (len(repeats), len(folds), len(places), len(summary.splits)) != (5, 2, 10, 10):
        raise UserError(
            "The 5x2cv test needs all ten splits of a run with protocol.name=folds "
            "protocol.repeats=5 protocol.folds=2. For other runs, use --test bootstrap."
        )
    gaps = []
    for place in product(sorted(repeats), sorted(folds)):
        sides = difference.result, difference.against
        own, other = (side.on(places[place], summary.metric) for side in sides)
        if not (own and other):
            raise UserError(
                f"The split {places[place]} has no {summary.metric}, and the 5x2cv test needs it "
                "in all ten. Use --test bootstrap."
            )
        gaps.append(own.mean - other.mean)
    t, p = significance.five_by_two(np.reshape(gaps, (5, 2)))
    return replace(difference, p=p, t=t)


def _base_of(ablation: Result, summary: Summary) -> Result | None:
    siblings = (result for result in summary.results if result.run is ablation.run)
    return next((one for one in siblings if one.variant == ablation.about.get("control_of")), None)


def _named(name: str, summary: Summary) -> Result:
    found = [result for result in summary.results if result.name == name]
    found = found or [result for result in summary.results if result.variant == name]
    if len(found) > 1:
        names = ", ".join(result.name for result in found)
        raise UserError(f"Several runs have a variant named {name}. Give one of: {names}.")
    if not found:
        valid = (result.name for result in summary.results)
        raise UserError(f"There is no variant named {name}. {suggest(name, valid)}")
    return found[0]


_TESTS: dict[str, Callable[[Difference, Summary], Difference]] = {
    "bootstrap": _bootstrap,
    "mcnemar": _mcnemar,
    "5x2cv": _five_by_two,
}
