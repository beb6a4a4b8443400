"""Labels, targets, layouts and languages, through each command that takes them."""

import io

import pandas as pd
import pytest

import graphbias
from graphbias.experiments.dataset import load_dataset
from graphbias.experiments.recipe import load_recipe
from graphs.support.errors import UserError

GERMAN = "Die Stadt hätte diese Brücke niemals schließen dürfen"
WIDE = "text,a,b\nIt is wonderful.,pro,anti\nIt is terrible.,anti,\nIt is great.,pro,pro\n"
BY_COLUMN = ["--label-column=a=road tolls", "--label-column=b=solar power"]
MAPPED = ["--labels=pro=favor,anti=against", "--blank-labels=skip"]


def rows_of(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype=str, na_filter=False)


def test_several_targets_give_a_row_for_each(cli, here, model):
    here("long.csv", "text,target\nIt helps.,road tolls\nIt helps.,tax\nNo.,road tolls\nNo.,tax\n")
    here("bare.csv", "text\nIt helps.\nNo.\n")
    here("listed.csv", "text,target\nIt helps.,road tolls; tax\nNo.,road tolls;tax\n")
    command = ["predict", model("stance")]
    long = rows_of(cli(*command, "long.csv"))
    assert rows_of(cli(*command, "bare.csv", "--target=road tolls", "--target=tax")).equals(long)
    listed = rows_of(cli(*command, "listed.csv", "--target-separator=;"))
    assert listed.pop("target")[1] == "road tolls; tax"
    assert listed.rename(columns={"target_2": "target"}).equals(long)
    refused = cli("predict", model("bias"), "bare.csv", "--target=a", "--target=b", code=2)
    assert "Only a stance model" in refused.stderr


def test_train_and_evaluate_take_a_label_column_a_target(cli, here, tiny_words):
    here("in.csv", WIDE)
    command = ["train", "stance", "in.csv", *tiny_words, *BY_COLUMN, "--held-out=0", "--out=m"]
    refused = cli(*command, code=2).stderr
    assert "--blank-labels skip" in refused and "--blank-labels unlabeled" in refused
    assert "all 5 rows" in cli(*command, *MAPPED).stderr
    assert graphbias.load("m").classes_.tolist() == ["against", "favor"]
    scores = cli("evaluate", "m", "in.csv", *BY_COLUMN, *MAPPED).stdout
    assert "road tolls" in scores and "solar power" in scores
    assert "--labels" in cli("evaluate", "m", "in.csv", *BY_COLUMN, MAPPED[1], code=2).stderr
    assert "skip" in cli("evaluate", "m", "in.csv", "--blank-labels=unlabeled", code=2).stderr


@pytest.mark.parametrize("command", ["predict", "evaluate", "explain"])
def test_a_model_refuses_another_language_unless_told(cli, here, model, command):
    here("in.txt", f"{GERMAN}~favor\n")
    words = [command, model("text"), "in.txt", "--separator=~", "--column-names=text,label"]
    words += ["--out=page.html"] * (command == "explain")
    refused = cli(*words, code=2).stderr
    assert "language=de" in refused and "--any-language" in refused
    cli(*words, "--any-language")


def test_train_refuses_another_language_unless_told(cli, here, tiny_words):
    here("in.csv", f"text,label\n{GERMAN}.,a\n{GERMAN} sollen.,b\n")
    command = ["train", "text", "in.csv", *tiny_words, "--held-out=0", "--out=m"]
    assert "language=de" in cli(*command, code=2).stderr
    cli(*command, "language=any")
    cli("predict", "m", "in.csv")


def test_a_recipe_names_the_layout_and_the_coding(here):
    here("in.csv", WIDE.partition("\n")[2].replace(",", "~"))
    recipe = here(
        "mine.toml",
        '[data]\npath = "in.csv"\nseparator = "~"\ncolumn_names = ["text", "a", "b"]\n'
        'labels = {pro = "favor"}\nlabel_columns = {a = "tolls", b = "tax"}\n',
    )
    with pytest.raises(UserError, match=r"Add data\.blank_labels skip"):
        load_dataset(load_recipe(recipe))
    rows = load_dataset(load_recipe(recipe, ["data.blank_labels=skip"])).rows
    assert rows["target"].tolist() == ["tolls", "tax", "tolls", "tolls", "tax"]
    assert set(rows["label"]) == {"favor", "anti"}
    with pytest.raises(UserError, match=r"data\.sheet is about your own file"):
        load_recipe("quickstart", ["data.sheet=2"])
