"""Which cells are labels, and which rows are one post, when shares are corrected."""

import pandas as pd
import pytest

from graphbias import summarize


def favor(table, **options):
    shares = summarize(table, unseen=True, **({"random_labels": True} | options))
    return shares.table.query("prediction == 'favor'").iloc[0]


@pytest.fixture
def partly_labelled():
    """Two thirds are in favour, and R wrote the 18 missing labels."""
    said = ["favor", "against", "favor"] * 10
    return pd.DataFrame({"prediction": said, "label": said[:12] + ["NA"] * 18})


@pytest.fixture
def once():
    return pd.DataFrame(
        {
            "text": [f"post number {number}" for number in range(12)],
            "label": ["against", "favor"] * 6,
            "prediction": ["against", "favor", "favor"] * 4,
        }
    )


def coded(table, coders="abcde"):
    return table.merge(pd.DataFrame({"annotator": list(coders)}), how="cross")


@pytest.mark.parametrize("labels", [{}, {"NA": "NA"}, {"NA": "drop"}])
def test_a_missing_label_is_no_class(partly_labelled, labels):
    found = favor(partly_labelled, labels=labels)
    assert found["labelled"] == 12 and found["corrected_share"] == pytest.approx(2 / 3)


def test_a_class_may_be_named_like_a_missing_label(partly_labelled):
    assert favor(partly_labelled, labels={"NA": "against"})["labelled"] == 30
    assert favor(partly_labelled.assign(p_NA=0.1))["labelled"] == 30


def test_a_missing_prediction_is_no_class():
    table = summarize(pd.DataFrame({"prediction": ["favor", "NA"]})).table
    assert table[["prediction", "rows", "no_prediction"]].to_numpy().tolist() == [["favor", 1, 1]]


@pytest.mark.parametrize(
    "shown_by", [["text", "annotator"], ["id", "annotator"], ["id", "text"], ["text", "Coder ID"]]
)
def test_repeated_codings_count_once(once, shown_by):
    table = coded(once.assign(id=range(12)))
    table["Coder ID"] = table["annotator"]
    found = favor(table[[*shown_by, "label", "prediction"]].sample(frac=1, random_state=0))
    assert found["labelled"] == found["rows"] == 12
    assert found.tolist() == pytest.approx(favor(once).tolist())
    assert 0.15 < found["corrected_low"] < 0.21 and 0.79 < found["corrected_high"] < 0.85


def test_the_commonest_label_stands_and_more_coders_add_no_weight(once):
    first = coded(once[:1], "abc").assign(label=["favor", "against", "Against"])
    table = pd.concat([first, coded(once[1:], "a")])
    assert favor(table).tolist() == pytest.approx(favor(once).tolist())
    assert summarize(table).table["rows"][0] == 12


def test_a_sample_in_another_table_counts_its_texts_once(once):
    whole = {"table": once.drop(columns="label"), "random_labels": False}
    assert favor(**whole, sample=coded(once)).equals(favor(**whole, sample=once))


def test_copies_with_no_coder_add_no_certainty(once):
    found = favor(coded(once).drop(columns="annotator"))
    assert found["corrected_low"] < 0.22 and found["corrected_high"] > 0.78


def test_different_posts_and_targets_with_one_text_each_count(once):
    assert favor(coded(pd.concat([once, once[:3]]), "ab"))["labelled"] == 15
    both = coded(pd.concat([once.assign(target="tax"), once.assign(target="tolls")]))
    assert favor(both, pool_targets=True)["labelled"] == 24


def test_a_targets_spellings_are_one_group():
    table = pd.DataFrame({"target": ["COVID-19", "covid-19.", "tax"], "prediction": "favor"})
    assert summarize(table).table["rows"].tolist() == [2, 1]
