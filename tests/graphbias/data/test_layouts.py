from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest
from openpyxl import Workbook

from graphbias.data.formats.articles import is_articles, read_articles
from graphbias.data.labelled import read_rows
from graphbias.data.layout import Layout
from graphbias.data.tables import read_table
from graphs.support.errors import UserError

TWO = {"text": ["a", "b"], "label": ["x", "y"]}


def read(path, **layout):
    rows = read_rows([path], required=["text"], optional=["label"], layout=Layout(**layout))
    return rows.to_dict("list")


@pytest.mark.parametrize(
    ("content", "option", "layout", "expected"),
    [
        ("a,x\nb,y\n", "--column-names", {"column_names": ["text", "label"]}, TWO),
        ("a,x,0,0\nb,y,1,2\n", "--column-names", {"column_names": ["text", "label"]}, TWO),
        ("q,q\na,x\nb,y\n", "--header-row", {"header_row": 1, "column_names": [*TWO]}, TWO),
        ('"Say "hi\n' * 12 + "text,label\na,x\nb,y\n", "--quotes", {"header_row": 13}, TWO),
        ("By,me\n" * 12 + "text,label\na,x\nb,y\n", "--header-row", {"header_row": 13}, TWO),
        (
            "text~label\na,b~x\n",
            "--separator",
            {"separator": "~"},
            {"text": ["a,b"], "label": ["x"]},
        ),
        ('text\na, "b"\n', "--separator", {"separator": "none"}, {"text": ['a, "b"']}),
        ('text,n\n"a" b,1\n', "--quotes none", {"quotes": "none"}, {"text": ['"a" b']}),
        ("text\nŤ\n".encode("cp1250"), "--encoding", {"encoding": "cp1250"}, {"text": ["Ť"]}),
        ("text\na\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, {"text": ["a"]}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_the_message_names_an_option_and_the_layout_settles_it(
    save, content, option, layout, expected
):
    path = save("a.csv", content)
    with pytest.raises(UserError, match=option):
        read(path)
    assert read(path, **layout) == expected


@pytest.mark.parametrize(
    ("name", "content", "option", "layout", "texts"),
    [
        ("a.csv", "text\nмир\n".encode("cp1251"), "--encoding", {"encoding": "cp1251"}, ["мир"]),
        ("a.tsv", 'text\tn\n"a\t1\nb"\t2\n', "--quotes double", {"quotes": "double"}, ["a\t1\nb"]),
    ],
)
def test_a_reading_that_may_be_wrong_names_its_option(
    save, notes, name, content, option, layout, texts
):
    assert read(save(name, content))["text"] != texts and option in notes[0]
    assert read(save(name, content), **layout)["text"] == texts


def test_no_header_names_columns_by_place_and_keeps_every_row(save):
    table = read_table(save("a.csv", "a,x\na,x\n"), layout=Layout(no_header=True))
    assert table.to_dict("list") == {"column_1": ["a", "a"], "column_2": ["x", "x"]}


def test_a_text_file_can_hold_a_text_a_line(save):
    path = save("a.txt", '"One", two\tthree\n\nFour; five\n')
    assert is_articles(path) and not is_articles(path, Layout(column_names=["text"]))
    assert read(path, column_names=["text"]) == {"text": ['"One", two\tthree', "", "Four; five"]}


def test_articles_take_an_encoding(save):
    path = save("a.txt", "мир".encode("cp1251"))
    assert next(read_articles(path, layout=Layout(encoding="cp1251")))["text"][0] == "мир"


def test_a_sheet_and_its_header_row(tmp_path, notes):
    book, path = Workbook(), tmp_path / "a.xlsx"
    for title, rows in {
        "old": [["text"], ["old"]],
        "New": [["text"], ["note"], ["text"], [7]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(path)
    assert read(path) == {"text": ["old"]} and "--sheet" in notes[0]
    assert (
        read(path, sheet="new", header_row=3)
        == read(path, sheet="3", header_row=3)
        == {"text": ["007"]}
    )
    with pytest.raises(UserError, match=r"no sheet 'x'\. Give --sheet one of: .*'New'"):
        read(path, sheet="x")


def test_an_option_of_another_format_is_not_ignored_in_silence(save, notes):
    read(save("a.jsonl", '{"text": "a"}'), separator=";")
    assert "without --separator" in notes[0]


@pytest.mark.parametrize(
    "layout",
    [
        {"separator": ";;"},
        {"separator": ""},
        {"encoding": "klingon"},
        {"encoding": "zip"},
        {"quotes": "single"},
        {"header_row": 0},
        {"header_row": 9},
        {"header_row": 1, "no_header": True},
        {"column_names": ["text", "b", "c"]},
    ],
    ids=str,
)
def test_a_layout_that_cannot_be_is_refused(save, layout):
    with pytest.raises(UserError):
        read(save("a.csv", "text,label\na,x\n"), **layout)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.csv", "text\n" + "a" * 600_000, "line 2: the row goes on"),
        ("a.jsonl", '{"text": "' + "a" * 2_000_000, "line 1: the row goes on"),
        ("a.jsonl", '{"text": ' + "[" * 100_000, "nested too deeply"),
        ("a.csv", "text\nb\n" + "é" * 101, "row 2: the text has 101 characters"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_past_a_limit_is_refused(save, monkeypatch, name, content, said):
    monkeypatch.setattr("graphbias.data.limits.MOST_ROW_CHARACTERS", 500_000)
    monkeypatch.setattr("graphbias.data.limits.MOST_TEXT_CHARACTERS", 100)
    with pytest.raises(UserError, match=said):
        read(save(name, content))
    assert read(save("b.csv", "text\n" + "é" * 100))
    with pytest.raises(UserError, match="more than 100 characters"):
        next(read_articles(save("a.txt", "a" * 101)))


def test_a_workbook_that_unpacks_to_far_more_than_its_size_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("graphbias.data.limits.HARMLESS_BYTES", 1_000_000)
    pd.DataFrame(TWO).to_excel(path := tmp_path / "a.xlsx", index=False)
    assert read(path) == TWO
    with ZipFile(path, "a", ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet9.xml", b" " * 3_000_000)
    with pytest.raises(UserError, match="unpacks to 3 MB"):
        read(path)
