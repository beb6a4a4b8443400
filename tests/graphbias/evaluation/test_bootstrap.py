import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graphbias.evaluation.bootstrap import Resampler, interval, p_value


def means(resampler, groups, values):
    totals, _ = resampler.totals(pd.Series(groups), np.column_stack([values, np.ones(len(values))]))
    return totals[:, 0] / totals[:, 1]


def test_the_interval_equals_scipys():
    right = np.random.default_rng(0).random(400) < 0.7
    expected = stats.bootstrap([right], np.mean, method="percentile", random_state=0)
    found = interval(means(Resampler(), range(400), right))
    assert found == pytest.approx(tuple(expected.confidence_interval), abs=0.005)


def test_a_group_is_drawn_alike_wherever_it_turns_up():
    resampler = Resampler(50)
    first, _ = resampler.totals(pd.Series(["a", "b"]), np.eye(2))
    second, _ = resampler.totals(pd.Series(["c", "b", "b"]), np.eye(3))
    assert (first[:, 1] == second[:, 1]).all() and (first[:, 1] == second[:, 2]).all()
    assert (first[:, 0] != second[:, 0]).any()


def test_drawing_seeds_gives_the_standard_error_of_their_mean():
    scores = np.array([0.6, 0.7, 0.9])
    draws = scores @ Resampler(20_000).seed_shares([0, 1, 2])
    assert (draws.mean(), draws.std()) == pytest.approx(
        (scores.mean(), stats.sem(scores)), rel=0.02
    )


def test_p_values_by_hand():
    assert p_value(np.array([-1.0, np.nan, *[1] * 98])) == 2 * 2 / 100
    assert p_value(np.ones(99)) == 2 / 100
    assert p_value(np.full(99, 1e-17)) == 1


def test_intervals_cover_and_null_differences_are_rarely_found():
    """Rows of an article are alike and seeds differ, so ignoring either would fail this."""
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    covered = found = 0
    for trial in range(200):
        resampler, draws = Resampler(300, trial), []
        for _ in range(2):
            by_group = random.uniform(-0.35, 0.35, 60)[groups]
            chances = 0.5 + by_group + random.uniform(-0.06, 0.06, (5, 1))
            seeds = [means(resampler, groups, row) for row in random.random((5, 300)) < chances]
            draws.append((resampler.seed_shares(range(5)) * seeds).sum(axis=0))
        low, high = interval(draws[0])
        covered += low < 0.5 < high
        found += p_value(draws[0] - draws[1]) < 0.05
    assert 184 <= covered < 200
    assert 0 < found <= 14
