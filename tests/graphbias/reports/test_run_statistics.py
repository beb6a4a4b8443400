import tracemalloc

import numpy as np
import pytest

from graphbias.evaluation.differences import differences, pairs
from graphbias.evaluation.results import summarise
from graphbias.evaluation.significance import five_by_two, mcnemar
from graphs.support.errors import UserError


def width(run):
    low, high = summarise([run]).results[0].interval
    return high - low


def compared(*runs, test="bootstrap", against=None):
    summary = summarise(runs)
    return differences(summary, pairs(summary, against), test)


def test_each_split_counts_once_whatever_its_seeds(make_run, scored):
    cells = {("a", "m", 0): scored(60), ("a", "m", 1): scored(80), ("b", "m", 0): scored(90)}
    (result,) = summarise([make_run(cells | {("b", "m", 1): None})]).results
    first = result.on("a", "accuracy")
    assert (first.mean, first.sd, first.seeds) == pytest.approx((0.7, 0.02**0.5, 2))
    assert result.overall("accuracy").mean == pytest.approx(0.8)
    assert result.draws.mean() == pytest.approx(0.8, abs=0.005)


def test_only_new_groups_narrow_the_interval(make_run, scored):
    once = width(make_run({("a", "m", 0): scored(50)}, "once"))
    assert once == pytest.approx(2 * 1.96 * 0.05, rel=0.1)
    again = {(split, "m", seed): scored(50) for split in "abcd" for seed in (0, 1)}
    assert width(make_run(again, "again")) == pytest.approx(once)
    fresh = {(str(n), "m", 0): scored(50, start=100 * n) for n in range(4)}
    assert width(make_run(fresh, "fresh")) == pytest.approx(once / 2, rel=0.15)
    grouped = {("a", "m", 0): scored(50, groups=np.arange(100) // 4)}
    assert width(make_run(grouped, "grouped")) == pytest.approx(once * 2, rel=0.15)


def test_seeds_that_disagree_widen_the_interval(make_run, scored):
    assert width(make_run({("a", "m", seed): scored(20 + 30 * seed) for seed in range(3)})) > 0.6


def test_folds_of_one_group_each_still_vary(make_run, scored):
    cells = {(str(n), "m", 0): scored(10 * n, groups=[n] * 100) for n in range(1, 9)}
    assert width(make_run(cells)) == pytest.approx(2 * 1.96 * 0.23 / 8**0.5, rel=0.25)


def test_a_type_is_averaged_over_the_splits_that_have_it(make_run, scored):
    typed = scored(50).assign(type="LL", predicted_type=["LL", ""] * 50)
    run = make_run({("a", "m", 0): typed, ("b", "m", 0): typed.assign(type="IN")})
    (result,) = summarise([run], "type_f1_LL").results
    assert result.overall("type_f1_LL").mean == pytest.approx(2 / 3)
    assert 0.5 < result.interval[0] < 2 / 3 < result.interval[1] < 0.8


def test_pairing_finds_a_gain_that_the_separate_intervals_hide(make_run, scored):
    shuffled = scored(58).sample(frac=1, random_state=0)
    cells = {("a", "base", 0): scored(50), ("a", "new", 0): shuffled, ("a", "same", 0): scored(50)}
    gain, none = compared(make_run(cells))
    assert gain.result.interval[0] < gain.against.interval[1]
    assert 0 < gain.interval[0] < gain.value == pytest.approx(0.08)
    assert gain.p_holm == 2 * gain.p < 0.01
    assert (none.interval, none.p) == ((0, 0), 1)


def test_controls_meet_their_variant_and_the_rest_the_first(make_run, scored):
    cells = {("a", name, 0): scored(50) for name in ("base", "full", "bare")}
    run = make_run(cells, variants={"bare": {"control_of": "full"}})

    def names(**options):
        return [(one.result.name, one.against.name) for one in compared(run, **options)]

    assert names() == [("full", "base"), ("full", "bare")]
    assert names(against="full") == [("base", "full"), ("bare", "full")]


def test_mcnemar_counts_a_group_once_over_rows_seeds_and_splits(make_run, scored):
    groups = np.arange(100) // 2
    cells = {(split, "base", 0): scored(50, groups=groups) for split in "ab"}
    cells |= {(s, "new", n): scored(56 + 4 * n, groups=groups) for s in "ab" for n in range(3)}
    (found,) = compared(make_run(cells), test="mcnemar")
    assert (found.discordant, found.p) == ((5, 0), mcnemar(5, 0))


def test_five_by_two_takes_the_folds_by_repeat(make_run, scored):
    gains = np.array([[9, 4], [3, 5], [8, 8], [1, 6], [2, 7]])
    splits = {f"{r}.{f}": {"repeat": r, "fold": f} for f in (1, 0) for r in range(5)}
    cells = {(name, "base", 0): scored(50) for name in splits}
    cells |= {(n, "new", 0): scored(50 + gains[s["repeat"], s["fold"]]) for n, s in splits.items()}
    (found,) = compared(make_run(cells, splits=splits), test="5x2cv")
    assert (found.t, found.p) == pytest.approx(five_by_two(gains))
    with pytest.raises(UserError, match="repeats=5"):
        compared(make_run(cells, "plain"), test="5x2cv")


@pytest.mark.parametrize("column", ["id", "group", "label"])
def test_different_rows_are_never_paired(make_run, scored, column):
    other = scored(60)
    other.loc[0, column] = other.loc[1, column]
    runs = make_run({("a", "m", 0): scored(50)}), make_run({("a", "m", 0): other}, "other")
    with pytest.raises(UserError, match="different rows"):
        compared(*runs)


def test_a_damaged_cell_is_named(make_run, scored):
    run = make_run({("a", "m", 0): scored(50)})
    (run.cells[0].folder / "predictions.csv").write_text("id\n1\n")
    with pytest.raises(UserError, match="damaged"):
        summarise([run])


def test_memory_does_not_grow_with_the_cells(make_run, predictions):
    rows, peaks = predictions([True, False] * 250), []
    for seeds in (2, 20):
        run = make_run({("a", "m", seed): rows for seed in range(seeds)}, str(seeds))
        tracemalloc.start()
        summarise([run])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
