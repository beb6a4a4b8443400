"""What spreadsheets would run, and what they and other programs write for a missing value."""

import csv
import random
import sys
from zipfile import ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook

from graphbias.data.checking import check_files
from graphbias.data.formats import delimited
from graphbias.data.labelled import Coding, read_rows
from graphbias.data.tables import read_table
from graphbias.data.writing import table_writer
from graphs import UserError

FORMULAS = [
    "=1+1", "=SUM(1,2)", " =A1", "\t=A1", "+SUM(1,2)", "+SUM (1)", "-1+log10(2)", "@SUM(A1:A2)",
    '+"a b"&HYPERLINK("x")', "-2+3+cmd|' /C calc'!A0", "@cmd|calc!A0",
]  # fmt: skip
EXACT = [
    "@user thanks for the news", "@CNN (live) says so", "@user we need more vote(s)", "@a :(",
    "@a news | wow!", "+1 to this idea", "-no way at all", "-5", "+1.5e3", "1=1", "'tis so",
]  # fmt: skip
LABELLED = {"required": ["text", "label"], "optional": ["target", "doc_id"]}


def write(path, table):
    with table_writer(path) as put:
        put(table)
    return path


@pytest.mark.parametrize(("suffix", "mark"), [("csv", ","), ("tsv", "\t")])
def test_only_cells_that_would_run_are_escaped(tmp_path, suffix, mark):
    table = pd.DataFrame({"text": FORMULAS + EXACT, "=A1": "x"})
    with (path := write(tmp_path / f"a.{suffix}", table)).open(newline="") as file:
        header, *rows = csv.reader(file, delimiter=mark)
    assert header == ["text", "'=A1"]
    assert [row[0] for row in rows] == [f"'{cell}" for cell in FORMULAS] + EXACT
    assert read_table(path).to_dict("list") == table.to_dict("list")


@pytest.mark.parametrize("block", [256, delimited.BLOCK_BYTES])
def test_apostrophes_of_the_users_own_come_back(tmp_path, monkeypatch, block):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block)
    draw, pieces = random.Random(0), [*"''=+-@ |!", "f(", "a"]
    texts = ["".join(draw.choices(pieces, k=draw.randint(1, 5))) for _ in range(2000)]
    path = write(tmp_path / "a.csv", pd.DataFrame({"id": "1", "text": texts}))
    assert read_table(path)["text"].tolist() == texts


def test_standard_output_that_goes_to_a_file_is_escaped(tmp_path, monkeypatch):
    with (tmp_path / "a.csv").open("w") as file, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", file)
        write(None, pd.DataFrame({"text": ["=1+1"]}))
    assert (tmp_path / "a.csv").read_text() == "text\n'=1+1\n"


@pytest.mark.parametrize("mark", ["NA", "N/A", "nan", "NULL", "<NA>", "#N/A", "\\N", "."])
def test_a_missing_value_is_no_class(save, mark):
    path = save("a.csv", f"text,label\na,favor\nb,None\nNA,{mark}\n")
    with pytest.raises(UserError, match="no label in 1 row"):
        read_rows([path], **LABELLED)
    skipped = read_rows([path], **LABELLED, coding=Coding(blank="skip"))
    assert skipped["label"].tolist() == ["favor", "None"]
    named = read_rows([path], **LABELLED, coding=Coding({mark: "other"}))
    assert named.iloc[2].tolist() == ["NA", "other"]
    assert check_files([path], language="any").files[0].empty_labels.tolist() == [3]


def test_rows_whose_document_is_missing_are_not_one_document(save):
    rows = read_rows([save("a.csv", "text,label,doc_id\na,x,NA\nb,y,NA\n")], **LABELLED)
    assert rows["doc_id"].nunique() == 2


def test_a_target_has_one_spelling_across_files(save):
    first = save("a.csv", "text,target,label\na,Nuclear Power.,x\nb,nuclear power,y\nc,tolls,x\n")
    second = save("b.csv", "text,target,label\nd,NUCLEAR  POWER,x\ne,nuclear power,y\n")
    counts = read_rows([first, second], **LABELLED)["target"].value_counts()
    assert counts.to_dict() == {"nuclear power": 4, "tolls": 1}


def workbook(path, rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_an_error_cell_is_a_gap(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["text", "label"], ["a", "#N/A"], ["#REF!", "favor"]])
    assert read_table(path).to_dict("list") == {"text": ["a", None], "label": [None, "favor"]}


def test_escaped_characters_are_decoded(tmp_path):
    texts = {"ok _xD83D__xDE00_": "ok 😀", "caf_x00E9_": "café", "cut _xD83D_": "cut _xD83D_"}
    path = workbook(tmp_path / "a.xlsx", [["text"], *([text] for text in texts)])
    assert read_table(path)["text"].tolist() == list(texts.values())


def test_a_strict_workbook_reads_like_a_usual_one(tmp_path):
    link = "http://purl.oclc.org/ooxml/spreadsheetml/main"
    usual = workbook(tmp_path / "a.xlsx", [["text", "n"], [link, 1], ["b", "=B2"]])
    with ZipFile(usual) as old, ZipFile(strict := tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            part = old.read(name).replace(b"<workbook ", b'<workbook conformance="strict" ')
            for kind in (b"spreadsheetml", b"officeDocument", b"drawingml"):
                before = b"http://schemas.openxmlformats.org/%s/2006/" % kind
                part = part.replace(before, b"http://purl.oclc.org/ooxml/%s/" % kind)
            new.writestr(name, part)
    assert read_table(strict).to_dict("list") == {"text": [link, "b"], "n": [1, "=B2"]}
