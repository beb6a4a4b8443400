import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score, f1_score

from graphbias import UserError
from graphbias.audit import fairness_rates as rates
from graphbias.audit.fairness import audit_fairness


def table(*rows):
    """From (label, prediction, group, how many)."""
    cells = [row[:3] for row in rows for _ in range(row[3])]
    return pd.DataFrame(cells, columns=["label", "prediction", "group"])


ROWS = table(
    *[("hate", "hate", "a", 30), ("hate", "ok", "a", 10), ("ok", "ok", "a", 54)],
    *[("ok", "hate", "a", 6), ("hate", "hate", "b", 20), ("ok", "hate", "b", 25)],
    *[("ok", "ok", "b", 25), ("ok", "ok", "c", 3)],
)


def audit(rows, **options):
    return next(iter(audit_fairness(rows, **options).results["by"].values()))


def test_scores_gaps_and_counts():
    found = audit(ROWS)
    a = found["groups"]["a"]
    assert (a["rows"], a["labels"]) == (100, {"hate": 40, "ok": 60})
    assert a["balanced_accuracy"]["value"] == pytest.approx(0.825)
    assert a["f1"]["value"] == pytest.approx(60 / 76)
    assert a["false_negative_rate"]["value"] == 0.25
    wilson = binomtest(6, 60).proportion_ci(method="wilson")
    assert list(a["false_positive_rate"].values()) == pytest.approx([0.1, *wilson])
    gap = found["gaps"]["false_positive_rate"]
    assert (gap["value"], gap["highest"], gap["lowest"]) == (0.5, "b", "c")
    assert 0 < gap["low"] < 0.4


def test_a_group_with_one_class_gets_marked_blanks():
    c = audit(ROWS)["groups"]["c"]
    assert (c["balanced_accuracy"], c["f1"], c["false_negative_rate"]) == (None, None, None)
    assert c["false_positive_rate"]["high"] > 0.5
    scores = audit_fairness(ROWS).main_tables()[0]
    assert str(scores.rows[2].entries[0]) == "–" and "lacks a class" in scores.notes[-1]


@pytest.mark.parametrize("classes", [2, 4])
def test_unknown_classes_are_each_positive_in_turn(classes):
    random = np.random.default_rng(0)
    y, said = random.integers(1, classes + 1, (2, 300))
    found = audit(pd.DataFrame({"y_true": y, "Predicted": said, "Group": "g"}))["groups"]["g"]
    assert found["balanced_accuracy"]["value"] == pytest.approx(balanced_accuracy_score(y, said))
    assert found["f1"]["value"] == pytest.approx(f1_score(y, said, average="macro"))
    assert "false_positive_rate" not in found
    rate = found["classes"]["2"]["false_positive_rate"]["value"]
    assert rate == pytest.approx((said[y != 2] == 2).mean())


def test_the_positive_class_is_announced_or_named():
    numbers = ROWS.replace({"hate": "1", "ok": "0"})
    assert "'1' as the positive" in audit_fairness(numbers).notices[0]
    assert audit(ROWS, positive="OK")["groups"]["a"]["false_positive_rate"]["value"] == 0.25
    three = table(("x", "x", "g", 2), ("y", "z", "g", 3), ("z", "x", "g", 1))
    assert audit(three, positive="x")["groups"]["g"]["balanced_accuracy"]["value"] == 0.875


def test_spellings_are_one_class_or_group():
    untidy = ROWS.copy()
    untidy.loc[0] = ["Hate ", " HATE", "A "]
    assert audit(untidy) == audit(ROWS)
    numbers = ROWS.replace({"hate": "1", "ok": "0"})
    assert audit(numbers.assign(prediction=numbers["prediction"] + ".0")) == audit(numbers)


def test_blanks_are_counted():
    more = table(
        ("hate", "", "a", 1), ("ok", "NA", "a", 1), ("", "ok", "a", 1), ("ok", "hate", " ", 50)
    )
    findings = audit_fairness(pd.concat([ROWS, more]))
    found = findings.results["by"]["group"]
    a = found["groups"]["a"]
    assert (a["rows"], a["no_prediction"], a["no_label"]) == (103, 2, 1)
    assert found["groups"][""]["rows"] == 50 and found["gaps"] == audit(ROWS)["gaps"]
    assert sum(notice.startswith("No ") for notice in findings.notices) == 3


@pytest.mark.parametrize(
    ("cell", "options"),
    [("a; b;a", {}), (["a", "b"], {}), ("['a', 'b']", {}), ("a,b", {"group_separator": ","})],
)
def test_a_row_counts_in_each_of_its_groups(cell, options):
    results = audit_fairness(pd.concat([ROWS, table(("ok", "ok", cell, 1))]), **options).results
    assert [g["rows"] for g in results["by"]["group"]["groups"].values()] == [101, 71, 3]
    assert results["overall"]["rows"] == 174


@pytest.mark.parametrize("score", [rates.balanced_accuracy, rates.f1])
def test_intervals_hold_for_small_groups_and_equal_groups_show_no_gap(score):
    random, gold = np.random.default_rng(0), np.tile([15, 5], (3000, 1))

    def counts(hits):
        return rates.Counts(hits, gold, hits + (gold - hits)[:, ::-1])

    truth = score(counts(gold * [0.9, 0.7]))[0, 0]
    drawn = counts(random.binomial(gold, [0.9, 0.7]))
    _, low, high = score(drawn)
    assert ((low <= truth) & (truth <= high)).mean() > 0.93
    gaps = [rates.largest_gap(score, drawn.of(some)) for some in np.arange(3000).reshape(-1, 15)]
    assert np.mean([gap.value for gap in gaps]) > 0.2
    assert np.mean([gap.low > 0 for gap in gaps]) <= 0.05


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS[:0], {}, "no rows"),
        (ROWS.assign(prediction=""), {}, "both a label and a prediction"),
        (ROWS.assign(prediction=0.73), {}, "must be classes"),
        (ROWS.assign(prediction=[0, 1] * 86 + [0]), {}, "spelt as the labels"),
        (ROWS.assign(prediction_2="ok"), {}, "--prediction-column prediction_2"),
        (ROWS.drop(columns="group"), {}, "--group-column"),
        (ROWS, {"positive": "hat"}, "Did you mean hate"),
        (pd.concat([ROWS] * 6).assign(group=range(1038)), {}, "the most is 1,000"),
    ],
)
def test_a_mistake_is_named(rows, options, message):
    with pytest.raises(UserError, match=message):
        audit_fairness(rows, **options)


def test_the_command_writes_a_report_over_nothing_but_its_own(cli, tmp_path):
    rows = ROWS.set_axis(["is", "said", "race"], axis=1).assign(sex="<b>f</b>")
    rows.to_csv(tmp_path / "p.csv", index=False)
    words = ["audit", "fairness", tmp_path / "p.csv", "--label-column", "is", "--positive", "ok"]
    words += ["--prediction-column", "said", "--group-column", "race", "--group-column", "sex"]
    for _ in range(2):
        assert "82.5" in cli(*words, "--out", tmp_path).stdout
    results = json.loads((tmp_path / "results.json").read_text())
    assert (list(results["by"]), results["positive"]) == (["race", "sex"], "ok")
    assert "<b>f" not in (tmp_path / "report.html").read_text()
    (tmp_path / "results.json").write_text("[]")
    assert "another folder" in cli(*words, "--out", tmp_path, code=2).stderr


@pytest.mark.parametrize(
    ("size", "missed", "more", "verdict"),
    [
        (3, 2, [], "too few rows to tell"),
        (300, 200, [], "groups differ"),
        (300, 0, [], "at most 1.2 apart"),
        (300, 0, [("ok", "ok", "c", 5)], "too few rows to tell"),
    ],
)
def test_a_wide_interval_or_a_missing_score_is_no_finding(size, missed, more, verdict):
    rows = table(
        *[("hate", "hate", "a", size), ("ok", "ok", "a", size), ("ok", "ok", "b", size)],
        *[("hate", "hate", "b", size - missed), ("hate", "ok", "b", missed), *more],
    )
    gaps = audit_fairness(rows).main_tables()[1]
    assert str(gaps.rows[-1].entries[-1]) == verdict
    assert "no difference" not in " ".join(gaps.notes)


def test_a_report_replaces_neither_its_input_nor_another_report(tmp_path):
    ROWS.to_json(tmp_path / "results.json", orient="records")
    with pytest.raises(UserError, match="is the input"):
        audit_fairness(tmp_path / "results.json").write(tmp_path)
    with pytest.raises(UserError, match="another kind"):
        audit_fairness(ROWS).write(tmp_path)
    assert len(pd.read_json(tmp_path / "results.json")) == len(ROWS)
