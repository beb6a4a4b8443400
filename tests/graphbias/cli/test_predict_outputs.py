"""What `predict` writes, where it refuses to, and how much it holds meanwhile."""

import errno
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

from graphbias import summarize
from graphbias.data.tables import read_table
from graphbias.inference import long_jobs
from graphbias.inference.journal import open_journal

POSTS = "text,topic\nIt helps everyone.,remote work\nIt is terrible.,nuclear power\n"


@pytest.mark.parametrize("option", ["--target=tolls", "--target-column=about"])
@pytest.mark.parametrize("own", ["topic", "target"])
def test_shares_are_under_the_target_that_was_used(cli, here, model, option, own):
    here("in.csv", f"text,about,{own}\nIt helps.,tolls,remote work\nNo.,tolls,nuclear power\n")
    cli("predict", model("stance"), "in.csv", option, "--out=said.csv")
    said = read_table("said.csv")
    assert said[own].tolist() == ["remote work", "nuclear power"]
    assert said.iloc[:, 3].tolist() == ["tolls"] * 2
    shares = summarize("said.csv")
    assert set(shares.table["rows"]) == {2} and "The target is 'tolls'" in repr(shares)


def test_the_model_is_not_overwritten(cli, here, model):
    shutil.copytree(model("stance"), "m")
    here("in.csv", POSTS)
    before = Path("m/model.json").read_bytes()
    assert "inside the input" in cli("predict", "m", "in.csv", "--out=m/model.json", code=2).stderr
    assert Path("m/model.json").read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_a_private_output_is_replaced_under_windows_rules(cli, here, model, windows_rules, suffix):
    here("in.csv", POSTS)
    (out := here(f"out.{suffix}", "old")).chmod(0o600)
    cli("predict", model("stance"), "in.csv", "--out", out)
    assert len(read_table(out)) == 2 and stat.S_IMODE(out.stat().st_mode) == 0o600
    assert not windows_rules and not list(Path().glob(".*"))


def test_standard_output_goes_on_when_the_cache_is_full(monkeypatch):
    def full(*values):
        raise OSError(errno.ENOSPC, "No space left on device")

    with open_journal(None, "a full disk") as journal:
        monkeypatch.setattr("graphbias.inference.journal.Journal._recall", lambda *_: None)
        monkeypatch.setattr("graphbias.inference.journal._line", full)
        assert [journal.step(n, lambda n=n: n) for n in (1, 2)] == [1, 2]


def test_interleaved_documents_are_held_a_few_at_a_time(cli, here, model, sentences, monkeypatch):
    rows = sentences[["doc_id", "text"]][:90].assign(note=range(90))
    rows.loc[[5, 50], "doc_id"], rows.loc[7, "text"] = ["", "NA"], ""
    rows.sample(frac=1, random_state=0).to_csv("in.csv", index=False)
    cli("predict", model("bias"), "in.csv", "--out=whole.parquet")
    sizes, predict = [], long_jobs.shared_predictions
    monkeypatch.setattr(
        long_jobs, "shared_predictions", lambda m, rows: sizes.append(len(rows)) or predict(m, rows)
    )
    monkeypatch.setattr("graphbias.inference.files._ROWS_AT_ONCE", 8)
    monkeypatch.setattr("graphbias.data.documents.MOST_HELD_ROWS", 20)
    cli("predict", model("bias"), "in.csv", "--out=parts.parquet")
    assert sum(sizes) == 90 and max(sizes) < 8 + 6
    whole, parts = read_table("whole.parquet"), read_table("parts.parquet")
    assert whole.dtypes.equals(parts.dtypes)
    for name in ("p_biased", "p_neutral"):
        first, second = (t.pop(name).to_numpy(float, na_value=np.nan) for t in (whole, parts))
        assert np.allclose(first, second, atol=1e-6, rtol=0, equal_nan=True)
    assert whole.equals(parts)


def test_the_bundled_posts_can_be_summarized_by_month(cli, here, model):
    posts = Path(__file__).parents[3] / "examples/posts.csv"
    cli("predict", model("stance"), posts, "--target=tolls", "--out=said.xlsx")
    assert set(summarize("said.xlsx", "date").table["date"]) == {"2024-01", "2024-02"}
