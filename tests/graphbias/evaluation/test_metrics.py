import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from graphbias.evaluation.metrics import LabelSpace, class_scores, confusion, matrix_scores
from graphbias.evaluation.scoring import score_predictions

STANCE = LabelSpace(("against", "favor", "none"), ("favor", "against"))
BIAS = LabelSpace(("biased", "neutral"), positive="biased")


def test_scores_equal_scikit_learns():
    random = np.random.default_rng(0)
    gold = pd.Series(random.choice(STANCE.classes, 300, p=[0.5, 0.3, 0.2]))
    said = gold.where(random.random(300) < 0.5, random.choice([*STANCE.classes, ""], 300))
    poles = sk.f1_score(gold, said, labels=STANCE.poles, average="macro")
    precision, recall, f1, rows = sk.precision_recall_fscore_support(
        gold, said, labels=STANCE.classes
    )
    expected = {
        "f_avg": poles,
        "f_m": (poles + sk.f1_score(gold, said, labels=STANCE.poles, average="micro")) / 2,
        "macro_f1": f1.mean(),
        "accuracy": sk.accuracy_score(gold, said),
        "mcc": sk.matthews_corrcoef(gold, said),
    } | {f"f1_{name}": score for name, score in zip(STANCE.classes, f1, strict=True)}
    matrix = confusion(gold, said, STANCE)
    table = pd.DataFrame({"label": gold, "prediction": said})
    assert score_predictions(table, STANCE) == pytest.approx(expected)
    assert {k: float(v) for k, v in matrix_scores(matrix, STANCE).items()} == pytest.approx(
        expected
    )
    assert np.allclose(list(class_scores(matrix).values()), [precision, recall, f1, rows])


def test_macro_f1_leaves_out_a_class_that_never_occurs():
    rows = pd.DataFrame({"label": ["favor", "against"], "prediction": ["favor", "favor"]})
    scores = score_predictions(rows, STANCE)
    assert scores["macro_f1"] == pytest.approx((2 / 3 + 0) / 2)
    assert scores["mcc"] == 0


def test_poles_are_found_by_spelling_and_never_guessed_from_numbers():
    assert LabelSpace.of(["Favour", "AGAINST", ""]) == LabelSpace(
        ("AGAINST", "Favour"), ("Favour", "AGAINST")
    )
    assert LabelSpace.of([0, 1.0, 2]).headline == "macro_f1"
    assert LabelSpace.of([0, 1, 2], favor=1, against=0).poles == ("1", "0")
    assert LabelSpace.of([0, 1], positive=1).headline == "biased_f1"


def test_types_are_scored_where_they_are_known():
    rows = pd.DataFrame(
        [
            ("biased", "LL+IN", "LL"),  # a hit for LL, a miss for IN
            ("biased", "IN", "IN"),
            ("biased", "", "LL"),  # unknown, so no false alarm
            ("neutral", "", "IN"),  # a false alarm
            ("neutral", "", "FR"),  # no gold row has this type
        ],
        columns=["label", "type", "predicted_type"],
    ).assign(prediction="biased")
    scores = score_predictions(rows, BIAS)
    assert {k: v for k, v in scores.items() if "type" in k} == {"type_f1_LL": 1, "type_f1_IN": 0.5}
    assert scores["biased_f1"] == 0.75
    assert "type_f1_LL" not in score_predictions(rows.drop(columns="predicted_type"), BIAS)


def test_cue_f1_is_micro_over_rows_with_known_cues():
    cues = {"cues_hit": [1, 0, None], "cues_gold": [3, 0, None], "cues_marked": [1, 1, 9]}
    rows = pd.DataFrame(cues).assign(label="biased", prediction="biased")
    assert score_predictions(rows, BIAS)["cue_f1"] == pytest.approx(2 * 1 / (3 + 2))
    assert "cue_f1" not in score_predictions(rows.tail(1), BIAS)
