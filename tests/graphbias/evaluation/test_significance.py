import numpy as np
import pytest

from graphbias.evaluation.significance import five_by_two, holm, mcnemar


def test_mcnemar_by_hand():
    assert mcnemar(1, 9) == mcnemar(9, 1) == pytest.approx(2 * (1 + 10) / 2**10)
    assert mcnemar(0, 0) == mcnemar(4, 4) == 1


def test_five_by_two_by_hand():
    # Each repeat's variance is 2 × 0.5², and 2.571 is the 5% point of t with 5 degrees of freedom.
    first = 2.571 * 0.5**0.5
    t, p = five_by_two(np.array([[first, first - 1], [0, 1], [3, 2], [1, 2], [-1, 0]]))
    assert (t, p) == pytest.approx((2.571, 0.05), abs=1e-4)


def test_five_by_two_without_spread():
    assert five_by_two(np.zeros((5, 2))) == (0, 1)
    assert five_by_two(-np.ones((5, 2))) == (-np.inf, 0)


def test_holm_steps_down_keeps_the_order_and_stops_at_one():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.9, 0.6]) == [1, 1]
    assert holm([]) == []
