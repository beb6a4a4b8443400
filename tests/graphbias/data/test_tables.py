import json
import subprocess
import sys
import tracemalloc
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook

from graphbias.data.tables import as_text, read_chunks, read_table
from graphs.support.errors import UserError

CLEAN = 'id,text,label\n007,"Café, “yes”",None\n8,NA,null\n9,,a\n'
VALUES = {
    "id": ["007", "8", "9"],
    "text": ["Café, “yes”", "NA", ""],
    "label": ["None", "null", "a"],
}
SEMICOLONS = "id;text;label\n007;Café, “yes”;None\n8;NA;null\n9;;a\n"
SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "sep line": "sep=~\n" + SEMICOLONS.replace(";", "~"),
    "blank rows": "\n" + CLEAN.replace("\n8", "\n\n,,\n \n8") + "\n\n",
    "title": "Comments\nExported on,Monday\n\n" + CLEAN,
    "padded title": "Survey, 2024;;\n;;\n" + SEMICOLONS,
    "spaces in the header": CLEAN.replace("id,text,label", " id ,text , label"),
    "spaces after commas": 'id, text, label\n007, "Café, “yes”", None\n8, NA, null\n9, , a\n',
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "joined files": CLEAN.replace("\n8", "\nid,text,label\n8"),
}


def columns(path):
    return {name: column.tolist() for name, column in read_table(path).items()}


def workbook(path, **sheets):
    book = Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(save, form):
    assert columns(save("a.CSV", SAVED_AS[form])) == VALUES


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("blank rows", "skipped 5 blank rows"),
        ("title", "header is on line 4"),
        ("joined files", "skipped 1 repeated header"),
        ("cp1252", "Windows-1252"),
    ],
)
def test_what_is_left_out_or_assumed_is_said(save, notes, form, said):
    read_table(save("a.csv", SAVED_AS[form]))
    assert len(notes) == 1 and said in notes[0]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'text\na\n\n""\nb;c\n""\n\n', {"text": ["a", "", "", "b;c", ""]}),
        ("a.csv", "My posts\n\ntext\na\n", {"text": ["a"]}),
        ("a.txt", "text\na, b\nc, d\n", {"text": ["a, b", "c, d"]}),
        ("a.csv", 'text,n\n" a\r\n\r\n""b"" ",1\n', {"text": [' a\r\n\r\n"b" '], "n": ["1"]}),
        ("a.csv", ",text\n0,a\n", {"column_1": ["0"], "text": ["a"]}),
        ("a.csv", "Report\nx,y\n1,2\n", {"x": ["1"], "y": ["2"]}),
        ("a.csv", "x;y\n1,5;a\n2,5;b\n", {"x": ["1,5", "2,5"], "y": ["a", "b"]}),
        ("a.csv", "x,y\ntext,label\n", {"x": ["text"], "y": ["label"]}),
        ("a.csv", "text,label\n", {"text": [], "label": []}),
        ("a.csv", '"my\ntext",label\n', {"my\ntext": [], "label": []}),
        ("a.csv", "\n" * 99 + "text\na\n", {"text": ["a"]}),
        ("a.csv", "text;label\n", {"text": [], "label": []}),
        ("a.csv", "x,y\na,like;post;\nb,c;d;\n", {"x": ["a", "b"], "y": ["like;post;", "c;d;"]}),
        (
            "a.tsv",
            "n\ttext\n1\tlike, comment, post\n",
            {"n": ["1"], "text": ["like, comment, post"]},
        ),
        ("a.tsv", 'text\tn\n"a\t1\n"b"\t2\nc"\t3\n', {"text": ['"a', '"b"', 'c"'], "n": [*"123"]}),
        ("a.tsv", 'text\tn\n"a\t1\nb\t2\nc"\t3\n', {"text": ['"a', "b", 'c"'], "n": [*"123"]}),
        ("a.tsv", 'text\tn\n"a\nb"\t1\n"""c""\t"\t2\n', {"text": ["a\nb", '"c"\t'], "n": [*"12"]}),
        ("a.jsonl", '{"a": 1}\n\n{"b": "007"}\r\n', {"a": [1, None], "b": [None, "007"]}),
        ("a.json", '[\n {"a": 9007199254740993},\n {"a": null}\n]', {"a": [2**53 + 1, None]}),
        ("a.json", '{"a": "\\ud83d\\ude00\u2028"}\n{"a": [1]}', {"a": ["😀\u2028", [1]]}),
    ],
)
def test_rows_and_values_are_the_files(save, name, content, expected):
    assert columns(save(name, content)) == expected


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", 'text,n\n"a\nb",1\nc, d,2\n', "line 4: the row has 3 cells and the header has 2"),
        ("a.csv", "sep=;\ntext;n\na;1\nb\n", "line 4: the row has 1 cell "),
        ("a.csv", "text\na, b\nc, d\n", "line 2: the row has 2 cells"),
        ("a.csv", 'text,n\na,1\n"b,2\nc,3\n', "line 3: a cell opens with a double quote"),
        ("a.csv", "text,n,text \na,1,b\n", "line 1: the header has 2 columns named 'text'"),
        ("a.csv", "text,n\na,1\n".encode("utf-16-le"), "Save it as UTF-8"),
        ("a.csv", b"text\n\x81\x8d\n", "Save it as UTF-8"),
        ("a.csv", "text\né\n".encode() + b"a\n" * 50_000 + b"\xe9\n", "Save it as UTF-8"),
        ("a.csv", b"text\n\xe9\n" + b"a\n" * 50_000 + b"\x81\n", "Save it as UTF-8"),
        ("a.csv", "text,n\n" + "a,1\n" * 200 + '"b" c,2\n', "line 202: a cell opens"),
        ("a.csv", "text,n\r" + '"a\rb",1\r' * 200 + "c\r", "line 402: the row has 1 cell "),
        ("a.csv", "\n \n", "is empty"),
        ("a.xlsx", "", "is empty"),
        ("a.json", "[]", "is empty"),
        ("a.jsonl", '{"a": 1}\n{"a": }\n{"a": 3}\n', "line 2: the record isn't valid JSON"),
        ("a.jsonl", '{"a": 1}\n' * 40_000 + "[1]\n", "line 40001: this isn't a JSON object"),
        ("a.jsonl", '{"a": 1, "a": 2}\n', "line 1: the record has 2 columns named 'a'"),
        ("a.jsonl", '{"a": "cut \\ud83d"}\n', "half of a character"),
        ("a.json", '[{"a": 1},\n{"a": 2}', "cut short"),
        ("a.json", '[{"a": 1}]\n[{"a": 2}]', "line 2: there is more after"),
        ("a.json", '{"text": {"0": "a", "1": "b"}}', "one object that holds lists or objects"),
        ("a.xlsx", "text\na\n", "isn't an Excel workbook"),
        ("a.parquet", "text\na\n", "isn't a Parquet file"),
        ("a.xls", "text\na\n", "Save it as .csv"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_faulty_file_is_refused_with_its_name_and_the_cause(save, name, content, said):
    with pytest.raises(UserError) as error:
        read_table(save(name, content))
    assert name in str(error.value) and said in str(error.value)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(UserError, match="doesn't exist"):
        read_table(tmp_path / "a.csv")
    with pytest.raises(UserError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(save, encoding):
    path = save("a.csv", ("text\n" + "plain words\n" * 20_000 + "café\n").encode(encoding))
    assert read_table(path)["text"].iloc[-1] == "café"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", ["", "a"])
def test_a_very_long_cell_of_emoji(save, encoding, shift):
    text = shift + "😀" * 140_000
    assert columns(save("a.csv", f"text\n{text}\n".encode(encoding))) == {"text": [text]}
    assert columns(save("a.json", f'[{{"text": "{text * 2}"}}]')) == {"text": [text * 2]}


def test_chunks_have_running_row_numbers_and_every_key(save):
    records = [{"text": "a"}] * 4 + [{"text": "b", "late": 1}]
    chunks = list(read_chunks(save("a.json", json.dumps(records)), rows=2))
    assert [chunk.index.tolist() for chunk in chunks] == [[0, 1], [2, 3], [4]]
    assert all(list(chunk.columns) == ["text", "late"] for chunk in chunks)


@pytest.mark.parametrize(
    ("name", "header", "row"), [("a.csv", "text,n\n", "{},1\n"), ("a.jsonl", "", '{{"a":"{}"}}\n')]
)
def test_memory_is_far_below_the_size_of_the_file(save, monkeypatch, name, header, row):
    monkeypatch.setattr("graphbias.data.formats.delimited.BLOCK_BYTES", 1 << 16)
    path = save(name, header + row.format("word " * 400) * 5_000)
    tracemalloc.start()
    count = sum(len(chunk) for chunk in read_chunks(path, rows=50))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5_000 and peak < path.stat().st_size / 3


def test_parquet_keeps_large_whole_numbers_beside_gaps(tmp_path):
    table = pa.table({"id": [2**60 + 1, None], "score": [float("nan"), 1.0]})
    pq.write_table(table, tmp_path / "a.parquet")
    read = read_table(tmp_path / "a.parquet")
    assert as_text(read["id"]) == [str(2**60 + 1), ""]
    assert as_text(read["score"]) == ["", "1"]
    pq.write_table(table.slice(0, 0), tmp_path / "a.parquet")
    assert columns(tmp_path / "a.parquet") == {"id": [], "score": []}


def test_a_workbook_with_a_cover_sheet_a_title_and_gaps(tmp_path, notes):
    rows = [["Posts"], [], ["id", " Text"], ["007", "=) nice"], [], [8], [None, "a_x000D_\nb"]]
    path = workbook(tmp_path / "a.xlsx", cover=[["About this export"]], posts=rows)
    assert columns(path) == {"id": ["007", 8, None], "Text": ["=) nice", None, "a\r\nb"]}
    assert "reading the sheet 'posts', not 'cover'" in notes[0]


def test_a_formula_gives_its_saved_result(tmp_path):
    path = workbook(tmp_path / "a.xlsx", posts=[["n"], [1], ["=A2+1"], [5], ["=A4+1"]])
    with ZipFile(path) as bare, ZipFile(tmp_path / "b.xlsx", "w") as computed:
        for name in bare.namelist():
            computed.writestr(name, bare.read(name).replace(b"A4+1</f><v />", b"A4+1</f><v>6</v>"))
    assert columns(tmp_path / "b.xlsx") == {"n": [1, "=A2+1", 5, 6]}


def test_a_tab_table_with_two_readings_gets_a_note(save, notes):
    assert len(read_table(save("a.tsv", 'text\tn\n"a\t1\nb"\t2\n'))) == 2
    assert "each line is read as a row" in notes[0]


def test_an_empty_workbook_is_refused(tmp_path):
    with pytest.raises(UserError, match="is empty"):
        read_table(workbook(tmp_path / "a.xlsx"))


def test_as_text():
    values = pd.Series([None, float("nan"), 1, 2.0, 0.5, True, "007", ["é"]], dtype=object)
    assert as_text(values) == ["", "", "1", "2", "0.5", "True", "007", '["é"]']


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("semeval2016/trainingdata-all-annotations.txt", (2814, 6)),
        ("semeval2016/testdata-taskB-all-annotations.txt", (707, 6)),
        ("babe/final_labels_SG2.csv", (3674, 8)),
        ("babe/final_labels_SG2.xlsx", (3674, 8)),
        ("hatecheck/test_suite_cases.csv", (3728, 13)),
        ("realtoxicityprompts/toxic.jsonl", (1196, 6)),
        ("weat/caliskan_paper_es.csv", (10, 4)),
    ],
)
def test_published_files(public_data, name, shape):
    assert read_table(public_data / name).shape == shape


def test_reading_imports_no_model_library():
    modules = ", ".join(f"graphbias.data.{name}" for name in ("labelled", "writing", "benchmarks"))
    code = f"import sys, {modules}; assert not {{'torch', 'spacy', 'sklearn'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
