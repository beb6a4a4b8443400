import re
import subprocess
import sys

import pytest

from graphbias.data.checking import check_files

GERMAN = "Die Stadt hätte diese Brücke niemals schließen dürfen."
TRAIN = (
    "id,Tweet,Topic,Stance\n007,Tolls help.,tolls,pro\n2,tolls HELP,tolls,anti\n"
    "3,Tolls help.,tax,Pro\n4, ,tax,anti\n5,Tax is due.,,\n6,Tax is due.,tax,unclear\n"
)


def lines(result):
    return [re.sub(r"\s+", " ", line).strip() for line in result.stdout.splitlines()]


def test_check_shows_columns_counts_lengths_problems_and_overlap(cli, here):
    here("a.csv", TRAIN)
    here("b.jsonl", '{"text": "New."}\n{"text": "TAX is due"}\n')
    shown = lines(cli("check", "a.csv", "b.jsonl"))
    expected = [
        "a.csv: 6 rows", "id – 007", "Tweet text Tolls help.", "Stance label pro",
        "target anti pro (blank) unclear", "tax 1 1 0 1", "all 2 2 1 1", "characters 10 11 11 11",
        "empty text 1 4", "empty target 1 5", "empty label 1 5",
        "repeats an earlier text 3 2, 3, 6",         "duplicates with conflicting labels 2 1=2",
        "a.csv in b.jsonl 2 5, 6", "b.jsonl in a.csv 1 2",
    ]  # fmt: skip
    assert [line for line in expected if line not in shown] == []


def test_check_takes_the_labels_targets_and_layout_as_train_does(cli, here):
    here("a.csv", "a~pro~anti\nb~unclear~pro\n")
    layout = ["--separator=~", "--column-names=text,x,y", "--labels=pro=favor,unclear=drop"]
    shown = lines(cli("check", "a.csv", *layout, "--label-column=x=tax", "--label-column=y=tolls"))
    assert {"target favor anti", "tolls 1 1", "tax 1 0", "x label on 'tax' pro"} <= set(shown)
    assert "duplicates with conflicting labels 0" in shown


def test_large_files_are_compared_letter_for_letter_but_for_their_labelled_rows(here, monkeypatch):
    monkeypatch.setattr("graphbias.data.checking.MOST_NORMALISED", 50)
    monkeypatch.setattr("graphbias.data.roles.ROWS_AT_ONCE", 2)
    found = check_files([here("a.csv", TRAIN)])
    assert not found.normalised
    assert found.files[0].repeats.tolist() == [3, 6] and found.files[0].conflicts == [[1, 2]]


def test_a_folder_and_a_header_alone(cli, here):
    here("news/left/a.txt", "One. Two.")
    here("a.csv", "text,target,label\n")
    assert {"news: 1 row", "a.csv: 0 rows", "group – left"} <= set(
        lines(cli("check", "news", "a.csv"))
    )


def test_another_language_is_shown_then_refused(cli, here):
    here("a.csv", f"text\n{GERMAN}\n")
    result = cli("check", "a.csv", code=2)
    assert "in another language than en 1 de" in lines(result) and "language=de" in result.stderr
    assert "in another language than de 0" in lines(cli("check", "a.csv", "language=de"))
    assert "language" not in cli("check", "a.csv", "language=any").stdout


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["absent.csv"], "doesn't exist"),
        (["language=de"], "no file to check"),
        (["a.csv", "language=German"], "two-letter"),
        (["a.csv", "--labels=a=b"], "no label column"),
        (["a.csv", "--target-separator=;"], "no column for the target"),
        (["a.csv", "--quotes=single"], "double or none"),
    ],
)
def test_a_mistake_gets_one_message(cli, here, words, said):
    here("a.csv", "text\na\n")
    assert said in cli("check", *words, code=2).stderr


def test_check_imports_no_model_library(here):
    code = (
        "import sys; from graphbias.cli.main import app\n"
        "app(['check', 'a.csv'], standalone_mode=False)\n"
        "assert not {'torch', 'spacy', 'transformers'} & set(sys.modules)"
    )
    here("a.csv", TRAIN)
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_retweets_are_repeats_and_emoji_are_not(here, monkeypatch):
    post = "The ferry has been late on every day of this week"
    rows = [post, f"RT @ann: {post}", f"RT @bo: {post[:30]}…", "Ferries 👍", "Ferries 👎"]
    path = here("a.csv", "\n".join(["text", *rows]))
    found = check_files([path, here("b.csv", f"text\n{post} #late\n")], language="any")
    assert (found.files[0].repeats.tolist(), found.files[0].near_copies.tolist()) == ([2], [3])
    assert found.overlap[0, 1].tolist() == [1, 2, 3]
    monkeypatch.setattr("graphbias.data.checking.MOST_NORMALISED", 50)
    assert check_files([path], language="any").files[0].repeats.tolist() == [2]
