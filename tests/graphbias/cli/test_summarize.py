import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from graphbias import summarize
from graphbias.data.tables import read_table
from graphbias.models.seen import remember_held_out
from graphs import UserError


@pytest.fixture(scope="module")
def said():
    """30% are in favour, but a third of the others are predicted so too. One in ten is labelled."""
    random = np.random.default_rng(0)
    true = np.where(random.random(9000) < 0.3, "favor", "against")
    return pd.DataFrame(
        {
            "date": np.tile(["2024-01-31", "2024-02-01", "2024-04-15"], 3000),
            "outlet": random.choice(["ward 10", "ward 2"], 9000),
            "label": np.where(np.arange(9000) % 10 == 0, true, ""),
            "prediction": np.where(random.random(9000) < 1 / 3, "favor", true),
        }
    )


@pytest.fixture
def run(cli, here, said):
    def command(*words, table=said, code=0):
        here("said.csv", table.to_csv(index=False))
        return cli("summarize", "said.csv", *words, code=code)

    return command


def rows(result):
    return pd.read_csv(io.StringIO(result.stdout))


def favor(shares):
    return shares.table.query("prediction == 'favor'")


def test_shares_by_month_are_called_predicted(run, said):
    result = run("--by", "Date")
    found = rows(result).query("prediction == 'favor'")
    expected = (said["prediction"] == "favor").groupby(said["date"])
    assert found["date"].tolist() == ["2024-01", "2024-02", "2024-04"]
    assert found["count"].tolist() == expected.sum().tolist()
    assert found["predicted_share"].tolist() == pytest.approx(expected.mean().tolist())
    assert "predicted shares" in result.stderr and "--random-labels" in result.stderr
    assert "corrected_share" not in found


def test_several_columns_and_the_options_for_dates(run):
    found = rows(run("--by", "outlet", "--by", "date", "--period", "quarter"))[::2]
    assert (found["outlet"] + found["date"]).tolist() == [
        f"ward {ward}2024-Q{quarter}" for ward in (2, 10) for quarter in (1, 2)
    ]
    assert rows(run("--by", "date", "--period", "none"))["date"][0] == "2024-01-31"
    late = pd.DataFrame({"at": ["01/02/2024 23:00 -0500"], "prediction": "a"})
    assert "--date-format" in run("--by", "at", table=late, code=2).stderr
    words = ["--date-format", "day-first", "--time-zone", "UTC", "--period", "day"]
    assert rows(run("--by", "at", *words, table=late))["at"][0] == "2024-02-02"


def test_blanks_are_counted_and_values_stay_text():
    table = pd.DataFrame(
        {
            "date": ["2024-01-05", "2024-01-06", "2024-01-07", "2024-02-01", None, "soon"],
            "id": ["007", " 007", "7", "7", "7", None],
            "prediction": ["Favor", "favor ", "favor", None, "against", "against"],
        }
    )
    shares = summarize(table, "date")
    assert favor(shares)[["date", "count", "rows", "no_prediction"]].to_numpy().tolist() == [
        ["2024-01", 3, 3, 0],
        ["2024-02", 0, 0, 1],
        ["(blank)", 0, 1, 0],
        ["(not a date)", 0, 1, 0],
    ]
    assert "'soon'" in repr(shares) and "1 row with no prediction" in repr(shares)
    assert favor(summarize(table, "id"))["id"].tolist() == ["007", "7", "(blank)"]


def test_letter_case_tells_ids_apart_but_not_names():
    table = pd.DataFrame({"of": ["wire", "Wire", "Wire", "a1", "A1"] * 9, "prediction": "favor"})
    shares = summarize(table, "of", unseen=True, sample=table.assign(of="WIRE", label="favor"))
    found = shares.table[["of", "rows", "labelled"]].to_numpy().tolist()
    assert found == [["A1", 9, 0], ["a1", 9, 0], ["Wire", 27, 45]]
    assert "'wire' as 'Wire'" in repr(shares)


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_typed_dates(said, tmp_path, suffix):
    few, path = said[:60], tmp_path / f"said.{suffix}"
    typed = few.assign(date=pd.to_datetime(few["date"]))
    if suffix == "parquet":
        typed.assign(date=typed["date"].dt.tz_localize("Asia/Tokyo")).to_parquet(path)
    else:
        typed.to_excel(path, index=False)
    assert summarize(path, "date").table.equals(summarize(few, "date").table)


def test_targets_are_kept_apart_unless_pooled(run, said):
    table = said.rename(columns={"outlet": "Target"})
    assert rows(run("--by", "date", table=table))["Target"].nunique() == 2
    pooled = run("--by", "date", "--pool-targets", table=table)
    assert len(rows(pooled)) == 6 and "are pooled" in pooled.stderr
    assert "outlet" in rows(run("--target-column", "outlet"))


def test_repeating_a_documents_rows_adds_no_certainty(run, said):
    once = said[:300].assign(story=range(300))
    repeated = rows(run("--doc-id-column", "story", table=pd.concat([once] * 9)))
    assert repeated["documents"][0] == 300
    assert repeated["predicted_low"][0] == pytest.approx(
        summarize(once).table["predicted_low"][0], abs=0.002
    )


def test_a_sample_corrects_the_shares_from_this_file_or_another(run, here, said):
    within = rows(run("--by", "date", "--random-labels", "--unseen"))
    found = within.query("prediction == 'favor'")
    assert (found["corrected_low"] < 0.3).all() and (found["corrected_high"] > 0.3).all()
    assert (found["predicted_low"] > 0.5).all() and (found["labelled"] == 300).all()
    assert within.groupby("date")["corrected_share"].sum().tolist() == pytest.approx([1] * 3)
    sample = said[said["label"] != ""].rename(columns={"label": "verdict"})
    here("sample.csv", sample.replace({"verdict": {"favor": "Pro"}}).to_csv(index=False))
    words = ["--by", "date", "--unseen", "--sample", "sample.csv", "--label-column", "verdict"]
    assert "--labels Pro=NAME" in run(*words, code=2).stderr
    assert rows(run(*words, "--labels", "pro=favor")).equals(within)


@pytest.mark.parametrize("apart", [False, True])
def test_training_rows_count_by_their_held_out_prediction_or_not_at_all(said, apart, tmp_path):
    def corrected(table, seen):
        saved = {"format": 2, "kind": "text", "settings": {}, "fitted": {"seen_": seen}}
        (tmp_path / "model.json").write_text(json.dumps(saved))
        given = {"sample": table[table["label"] != ""]} if apart else {"random_labels": True}
        return summarize(table, "date", **given, model=tmp_path)

    said, trained = said.assign(text="post " + said.index.astype(str)), said["label"] != ""
    table = said.assign(prediction=said["label"].where(trained, said["prediction"]))
    seen = {}
    remember_held_out(seen, said["text"][trained], [""] * 900, said["prediction"][trained])
    expected = corrected(said, {}).table["corrected_share"].tolist()
    assert corrected(table, seen).table["corrected_share"].tolist() == pytest.approx(expected)
    assert corrected(table, {}).table["corrected_share"].tolist() != pytest.approx(
        expected, abs=0.01
    )
    seen |= {key: {} for key in list(seen)[:10]}
    assert "leaves out 10 labelled rows that the model was trained on" in repr(
        corrected(table, seen)
    )
    with pytest.raises(UserError, match="900 labelled rows that the model was trained on"):
        corrected(table, {key: {} for key in seen})
    with pytest.raises(UserError, match="doesn't record its training texts"):
        corrected(table, None)
    with pytest.raises(UserError, match="--model DIR"):
        summarize(table, "date", random_labels=True)


def test_a_group_with_too_few_labels_is_a_marked_blank(said):
    table = said.assign(label=said["label"].where((said["date"] < "2024-04") | (said.index < 90)))
    shares = summarize(table, "date", random_labels=True, unseen=True)
    assert favor(shares)["corrected_share"].isna().tolist() == [False, False, True]
    assert "No corrected share for 1 group of 3" in repr(shares)


def test_a_class_that_is_never_predicted_gets_its_share(said):
    table = said.assign(label=said["label"].mask(said.index % 100 == 0, "unclear"))
    for shares in (
        summarize(table, random_labels=True, unseen=True, labels={"unclear": "unclear"}),
        summarize(table.assign(p_unclear=0.1), random_labels=True, unseen=True),
    ):
        assert shares.table["corrected_share"].iloc[-1] == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--by outlets", "Did you mean outlet?"),
        ("--by outlet --period week", "are for dates"),
        ("--label-column label", "--random-labels"),
        ("--random-labels --unseen --sample said.csv", "Leave one out"),
        ("--random-labels --unseen --labels favor=drop", "no longer be a random one"),
        ("--random-labels --unseen --labels favor=a,against=b", "none of the predictions"),
        ("--random-labels --unseen --label-column prediction", "can't be both"),
        ("--out said.csv", "names the input"),
        ("--out shares.docx", "Give a folder"),
    ],
)
def test_mistakes_are_refused(run, words, message):
    assert message in run(*words.split(), code=2).stderr


def test_two_columns_of_predictions_need_a_choice(run, said):
    table = said.assign(prediction_2="none")
    assert "--prediction-column prediction_2" in run(table=table, code=2).stderr
    assert rows(run("--prediction-column", "prediction_2", table=table))["count"][0] == 9000


def test_a_folder_gets_a_report_unless_it_holds_another(run, here, said, tmp_path):
    table = said.replace({"ward 2": "<script>$x$"})
    for by in ("outlet", "date"):
        result = run("--by", by, "--random-labels", "--unseen", "--out", "report", table=table)
        page = (tmp_path / "report/report.html").read_text()
        assert "<svg" in page and "<script>$" not in page
    assert "Corrected shares by month" in result.stdout
    assert len(json.loads((tmp_path / "report/results.json").read_text())["shares"]) == 6
    here("theirs/report.html", "mine")
    assert "another kind" in run("--out", "theirs", code=2).stderr


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.html", b"<!")])
def test_a_picture_or_a_page(run, tmp_path, name, start):
    run("--by", "outlet", "--by", "date", "--period", "week", "--out", name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_a_table_is_written_without_torch(run, tmp_path):
    expected = rows(run("--by", "date"))
    code = (
        "import sys; from graphbias.cli.main import app;"
        "app('summarize said.csv --by date --out a.xlsx'.split(), standalone_mode=False);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert read_table(tmp_path / "a.xlsx")["count"].tolist() == expected["count"].tolist()


def test_groups_of_any_kind_that_a_data_frame_holds():
    table = pd.DataFrame(
        {"of": pd.Series(["x\ud83d", [1], 2.0, None], dtype=object), "prediction": 1}
    )
    assert set(summarize(table, "of").table["of"]) == {"x?", "[1]", "2", "(blank)"}


def test_a_report_does_not_replace_its_input(run, cli, tmp_path):
    run("--out", "r")
    before = (table := tmp_path / "r/shares.csv").read_bytes()
    assert "would be lost" in cli("summarize", "r/shares.csv", "--out", "r", code=2).stderr
    with pytest.raises(UserError, match="would be lost"):
        summarize(table).save(table)
    assert table.read_bytes() == before
