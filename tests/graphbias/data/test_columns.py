import pytest

from graphbias.data.columns import find_columns, free_name
from graphs.support.errors import UserError


def find(names, **options):
    return find_columns(names, required=["text", "label"], source="a.csv", **options)


def test_synonyms_match_in_any_case_and_only_asked_roles_come_back():
    names = ["Tweet", "Target 1", "STANCE 1", "Doc ID", "biased_words", "type"]
    assert find(names, optional=["target", "doc_id", "cues", "group"]) == {
        "text": "Tweet",
        "label": "STANCE 1",
        "target": "Target 1",
        "doc_id": "Doc ID",
        "cues": "biased_words",
    }


def test_a_missing_role_names_the_option_and_the_likely_column():
    with pytest.raises(UserError, match=r"a.csv has no column for the label(?s:.*)column verdict"):
        find(["body", "topic", "verdict"])


def test_two_candidates_are_refused_until_one_is_chosen():
    names = ["text", "label", "doc id", "article_id"]
    with pytest.raises(UserError, match='--doc-id-column "doc id"'):
        find(names, optional=["doc_id"])
    chosen = {"doc_id": "Article_ID", "text": None}
    assert find(names, optional=["doc_id"], chosen=chosen)["doc_id"] == "article_id"


def test_a_chosen_column_plays_no_other_role():
    found = find(["text", "topic"], optional=["target"], chosen={"label": "topic"})
    assert found == {"text": "text", "label": "topic"}


def test_a_chosen_column_must_exist():
    with pytest.raises(UserError, match="no column 'issue'"):
        find(["text", "label"], optional=["target"], chosen={"target": "issue"})


def test_free_name():
    assert free_name("prediction", ["text"]) == "prediction"
    assert free_name("prediction", ["prediction", "prediction_2"]) == "prediction_3"
