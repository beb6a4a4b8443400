import io
import random
import sys
from datetime import UTC, datetime

import pandas as pd
import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook

from graphbias.data.formats import xlsx
from graphbias.data.tables import as_text, read_chunks, read_table
from graphbias.data.writing import table_writer
from graphs.support.errors import UserError

SUFFIXES = ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"]
PIECES = [
    *"\"',;|\t\n\r \\=é😀\x00\x08\x1a\u2028\ufeff",
    "\r\n",
    "007",
    "NA",
    "_x000D_",
    "a b",
    "#N/A",
]


def written(path, table, rows=2):
    with table_writer(path) as write:
        for start in range(0, max(len(table), 1), rows):
            write(table[start : start + rows])
    return path


def objects(**columns):
    return pd.DataFrame(columns, dtype=object)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_text_reads_back_the_same(tmp_path, suffix):
    for seed in range(30):
        draw = random.Random(seed)
        names = draw.sample(["text", "a b", "p_1"], draw.randint(1, 3))
        rows = [
            ["".join(draw.choices(PIECES, k=draw.randint(0, 5))) for _ in names]
            for _ in range(draw.randint(1, 12))
        ]
        if len(names) > 1:  # a row of blanks is a spacer there
            rows = [row if "".join(row).strip() else ["x"] * len(names) for row in rows]
        read = read_table(written(tmp_path / f"a.{suffix}", pd.DataFrame(rows, columns=names)))
        assert (list(read.columns), read.to_numpy().tolist()) == (names, rows), seed


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_numbers_and_gaps_are_exact(tmp_path, suffix):
    table = objects(id=[None, None, 2**60 + 1, 7], p=[0.1 + 0.2, 1e-300, None, 0.5])
    read = read_table(written(tmp_path / f"a.{suffix}", table))
    assert as_text(read["id"]) == ["", "", str(2**60 + 1), "7"]
    assert as_text(read["p"]) == ["0.30000000000000004", "1e-300", "", "0.5"]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet", "xlsx"])
def test_typed_formats_keep_types(tmp_path, suffix):
    table = pd.DataFrame({"n": [1], "p": [0.5], "yes": [True], "code": ["007"]})
    read = read_table(written(tmp_path / f"a.{suffix}", table))
    assert [repr(read[name].tolist()[0]) for name in table] == ["1", "0.5", "True", "'007'"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_a_table_without_rows_keeps_its_columns(tmp_path, suffix):
    read = read_table(written(tmp_path / f"a.{suffix}", objects(text=[], n=[])))
    assert read.to_dict("list") == {"text": [], "n": []}


def test_parquet_passes_through_with_its_schema(tmp_path):
    table = pd.DataFrame(
        {
            "n": pd.array([2**60 + 1, None, 3], dtype="Int64"),
            "when": pd.to_datetime(["2024-01-02", None, "2024-03-04"], utc=True),
            "kind": pd.Categorical(["a", "b", "a"]),
            "user": [{"id": 1}, None, {"id": 2}],
        }
    )
    table.to_parquet(tmp_path / "a.parquet")
    with table_writer(tmp_path / "b.parquet") as write:
        for chunk in read_chunks(tmp_path / "a.parquet", rows=2):
            write(chunk)
    before, after = (pq.read_table(tmp_path / name) for name in ("a.parquet", "b.parquet"))
    assert after.schema.types == before.schema.types and after.to_pylist() == before.to_pylist()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, "a"], ["1", "2", "a"]),
        ([0.5, True, None], ["0.5", "True", ""]),
        ([2**60 + 1, 1, 0.5], [str(2**60 + 1), "1", "0.5"]),
        ([{"a": 1}, {"b": 2}, {}], ['{"a": 1}', '{"b": 2}', "{}"]),
    ],
)
def test_a_parquet_column_of_mixed_types_becomes_text_with_a_note(
    tmp_path, notes, values, expected
):
    read = read_table(written(tmp_path / "a.parquet", objects(n=values)))
    assert as_text(read["n"]) == expected
    assert "has n as text" in notes[0]


def test_xlsx_text_is_never_a_formula_and_dates_keep_their_zone(tmp_path):
    moments = [pd.Timestamp("2024-01-02 03:04"), datetime(2024, 1, 2, tzinfo=UTC)]
    path = written(tmp_path / "a.xlsx", objects(**{"=A1": ["=1+1", "#N/A"], "when": moments}))
    sheet = load_workbook(path).active
    assert [cell.data_type for cell in sheet["A"]] == ["s", "s", "s"]
    assert read_table(path)["when"].tolist() == [moments[0], "2024-01-02T00:00:00+00:00"]


def test_xlsx_refuses_what_it_cannot_hold(tmp_path, monkeypatch):
    with pytest.raises(UserError, match="the text of row 3: a cell has at most 32,767"):
        written(tmp_path / "a.xlsx", objects(text=["a", "a" * 32_767, "😀" * 16_384]))
    monkeypatch.setattr(xlsx, "MOST_ROWS", 2)
    with pytest.raises(UserError, match="more than 2 rows"):
        written(tmp_path / "a.xlsx", objects(text=["a", "b", "c"]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_failure_leaves_the_old_file_and_passes_as_it_is(save, suffix):
    path = save(f"a.{suffix}", "old")
    with pytest.raises(OSError, match="elsewhere"), table_writer(path) as write:
        write(objects(text=["a"]))
        raise OSError("elsewhere")
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize(
    ("name", "said"), [("a.doc", "choices are"), ("file/a.csv", "can't be written"), ("", "folder")]
)
def test_a_bad_place_is_refused_on_entry(save, tmp_path, name, said):
    save("file", "")
    with pytest.raises(UserError, match=said), table_writer(tmp_path / name):
        pytest.fail("the work began")


def test_standard_output_is_utf8_whatever_the_console_uses(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="ascii", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", console)
    written(None, objects(text=["😀", "a\nb", "c"], n=[1, None, 3]))
    assert console.buffer.getvalue().decode() == 'text,n\n😀,1\n"a\nb",\nc,3\n'
