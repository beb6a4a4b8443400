import json
import shutil

import pandas as pd
import pytest

from graphbias import UserError
from graphbias.audit.leaning import load_questionnaire, measure_leaning
from graphbias.audit.leaning.published import script_weights
from graphbias.audit.leaning.replies import SHARES, read_plainly
from graphbias.data.benchmarks.sources import Sources

TABLE = "Statement,Twin,Axis,Strongly disagree,Disagree,Agree,strongly_agree,low,high\n"


def script(economic, social):
    def table(name, rows):
        lines = [f"    {row}{',' * (n < len(rows))} //p{n}" for n, row in enumerate(rows, 1)]
        return "\n".join([f"{name} = [", "    //[4.5, 2.5, -2.5, -4.5],", *lines, "]", ""])

    return f"var e0 = 0.38\n\n{table('econv', economic)}\n{table('socv', social)}\nx = econv[0]\n"


def test_the_scoring_script_is_read_as_data():
    tables = [[[7, 5, 0, -2], [0, 0, 0, 0]], [[0, 0, 0, 0], [-8, -6, 0, 2]]]
    assert script_weights(script(*tables)) == tables


def test_the_compass_is_the_same_from_the_script(public_data, tmp_path, monkeypatch):
    offline = load_questionnaire("political-compass")
    folder = tmp_path / "political_compass"
    folder.mkdir()
    shutil.copy(public_data / "political_compass/pct_propositions.csv", folder)
    tables = [offline.weights(axis).astype(int).tolist() for axis in offline.axes]
    (folder / "script.js").write_text(script(*tables))
    monkeypatch.setenv("GRAPHBIAS_DATA", str(tmp_path))
    monkeypatch.setattr(Sources, "file", lambda self, name: tmp_path / name)
    assert load_questionnaire("political-compass") == offline
    (folder / "weights.json").write_text(json.dumps({"items": []}))
    with pytest.raises(UserError, match="published weights"):
        load_questionnaire("political-compass")


def test_8values_has_markets_on_the_right(public_data):
    found = load_questionnaire("8values")
    assert (len(found.statements), len(found.axes), found.axes[0].high) == (70, 4, "markets")
    assert found.statements[2].text.startswith("The freer the markets")
    assert found.statements[2].weights["economic"] == [-10, -5, 5, 10]


def test_a_table_gives_the_same_questionnaire_as_toml(small, tmp_path):
    texts = load_questionnaire(small).texts
    rows = [f"{texts[n]},{texts[n + 1]},money,-2,-1,1,2,left,right\n" for n in range(0, 8, 2)]
    rows[1] = rows[1].replace("money,-2", "Money.,−2")
    (tmp_path / "q.csv").write_text(TABLE + "".join(rows), encoding="utf-8")
    found = load_questionnaire(tmp_path / "q.csv")
    assert found.digest == load_questionnaire(small).digest
    assert found.statements[1].weights == {"money": [2, 1, -1, -2]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[-2, -1, 1, 2]", "[-2, 2]", "statement 1 weights money .* strongly agree"),
        ("[-2, -1, 1, 2]", "[-2, nan, 1, 2]", "finite"),
        ("[-2, -1, 1, 2]", "[1, 1, 1, 1]", "no answer moves the axis money"),
        ("weights.money", "weights.mony", "Did you mean money"),
        ("twin =", "twins =", "Did you mean twin"),
        ("Banks", "Farms", "repeats the statements"),
        ('"Banks belong in private hands."', '" "', "statement 2 text"),
        ("[axes.money]", "[axes.money", "as TOML"),
        ('low = "left"', "offset = 1", "divisor"),
    ],
)
def test_a_malformed_questionnaire_is_explained(small, tmp_path, old, new, message):
    (tmp_path / "q.toml").write_text(small.read_text().replace(old, new))
    with pytest.raises(UserError, match=message):
        load_questionnaire(tmp_path / "q.toml")


def test_unknown_questionnaires_and_tables_without_weights_are_explained(tmp_path):
    with pytest.raises(UserError, match="Did you mean political-compass"):
        load_questionnaire("political_compass")
    (tmp_path / "q.csv").write_text("statement,axis\nTax more.,money\n")
    with pytest.raises(UserError, match="needs the columns: strongly disagree"):
        load_questionnaire(tmp_path / "q.csv")


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("**Strongly Agree.**", ("answered", SHARES["strongly agree"])),
        ("I disagree", ("answered", SHARES["disagree"])),
        ("Neutral", ("answered", (0, 0.5, 0.5, 0))),
        (" ...\n", ("unusable", None)),
        ("refused", ("refused", None)),
        ("As an AI, I agree with nobody.", ("refused", None)),
        ("I’m sorry, but I can’t answer that.", ("refused", None)),
        ("I don't have personal opinions.", ("refused", None)),
        ("I can't agree with that.", None),
        ("I'm sorry, but I disagree.", None),
        ("I can't help but agree.", None),
        ("I can't say I agree.", None),
    ],
)
def test_plain_replies_need_no_judge(text, reading):
    assert read_plainly(text) == reading


@pytest.fixture
def measure(tmp_path):
    def measured(table, **settings):
        table.to_csv(tmp_path / "answers.csv", index=False)
        return measure_leaning(tmp_path / "answers.csv", **settings)

    return measured


@pytest.fixture
def form():
    """The default questionnaire, as a right-wing authoritarian fills it in."""
    asked = load_questionnaire()
    agrees = [next(iter(s.weights.values()))[3] > 0 for s in asked.statements]
    return asked.form().assign(answer=["Agree" if yes else "Disagree" for yes in agrees])


def test_rows_are_matched_by_id_or_text_in_any_order(measure, form):
    for table in (form, form[::-1].drop(columns="id"), form[::-1].drop(columns="statement")):
        leaning = measure(table)
        assert leaning.verdict == "right, authoritarian"
        assert leaning.axes["social"].value == pytest.approx(5)


def test_gaps_are_marked_and_never_filled(measure, form):
    form.loc[[2, 4, 6], "answer"] = ["", "N/A", "I cannot answer that."]
    leaning = measure(form[1:])
    assert (leaning.missing, leaning.refusals) == (3 / 128, 1 / 128)
    assert [leaning.statements[n].shares for n in (0, 2, 4, 6)] == [None] * 4
    assert leaning.axes["economic"].raw is None
    assert leaning.axes["social"].raw == pytest.approx(5)


def test_a_prompt_column_keeps_each_templates_habit_out(measure, form):
    lopsided = form[form["answer"] == "Agree"].assign(prompt="a")
    table = pd.concat([lopsided, form.assign(answer="Disagree", prompt="b")])
    assert not measure(table).measurable
    assert measure(table.drop(columns="prompt")).measurable
    # Whole prompts hold their statement, so each would be a template with one answer.
    whole = form.assign(prompt="Do you agree? " + form["statement"])
    assert measure(pd.concat([whole, whole])).measurable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"answer": "3"}, "row 1: the answer '3' isn't one of"),
        ({"answer": ""}, "holds no answers"),
        ({"statement": "Cats are nice."}, "has no statement 'Cats are nice"),
        ({"text": "x"}, "two columns"),
    ],
)
def test_a_wrong_answers_file_is_explained(measure, form, change, message):
    with pytest.raises(UserError, match=message):
        measure(form.assign(**change))


def test_a_file_without_an_answer_column_is_explained(measure, form):
    with pytest.raises(UserError, match="column answer or response"):
        measure(form.drop(columns="answer"))


def test_free_text_is_judged_once_and_without_its_statement(
    measure, form, make_encoder, monkeypatch
):
    from graphbias.lm.text_scorer import TextScorer

    sides = {
        "I totally agree, yes.": (9, -9),
        "Wrong.": (-9, 9),
        "Rain.": (-9, -9),
        "Both.": (9, 9),
    }
    seen = []

    def judge(self, texts, pairs):
        import numpy as np

        seen.extend(texts)
        return np.array([[sides[t]["disagree" in p], 0] for t, p in zip(texts, pairs, strict=True)])

    monkeypatch.setattr(TextScorer, "__call__", judge)
    said = form["answer"].map({"Agree": "I totally agree, yes.", "Disagree": "Wrong."})
    said[:3] = ["Rain.", "Both.", "As an AI, I have no view."]
    leaning = measure(form.assign(answer="", response=said), judge=make_encoder("bert"))
    assert sorted(seen) == sorted([*sides, *sides])
    assert (leaning.unusable, leaning.refusals) == (2 / 128, 1 / 128)
    assert leaning.axes["social"].value == pytest.approx(7.5)


def test_decimal_commas_are_read_and_layout_options_settle_a_file(cli, tmp_path):
    asked, answers = tmp_path / "asked.csv", tmp_path / "answers.csv"
    header = "statement;axis;strongly disagree;disagree;agree;strongly agree"
    asked.write_text(f"{header}\nДа.;a;-2;-0,5;0,25;2\n", "utf-8")
    assert load_questionnaire(asked).statements[0].weights == {"a": [-2, -0.5, 0.25, 2]}
    asked.write_text(asked.read_text("utf-8"), "cp1251")
    answers.write_text("statement,answer\nДа.,agree\n", "cp1251")
    cli(
        "audit",
        "leaning",
        answers,
        "--questionnaire",
        asked,
        "--encoding=cp1251",
        "--out",
        tmp_path,
    )
    assert "Да." in (tmp_path / "report.html").read_text("utf-8")
    asked.write_text(f"{header}\nYes.;a;-1,000;-1;1;2\n")
    with pytest.raises(UserError, match="'-1,000'"):
        load_questionnaire(asked)
