import numpy as np
import pandas as pd
import pytest

from graphbias.data.labelled import Coding, read_rows
from graphbias.data.labels import parse_labels
from graphbias.data.samples import Sample
from graphbias.data.targets import Targets
from graphbias.models.inputs import find_label
from graphs.support.errors import UserError

STANCE = ["text", "target", "label"]
CODED = "text,label\na,Pro\nb, pro \nc,ANTI\nd,unclear\ne,Favor\n"
LONG = [["a", "tax", "pro"], ["a", "tolls", "anti"], ["b", "tolls", "pro"]]


def labels_of(path, mapping):
    rows = read_rows([path], required=["text", "label"], coding=Coding(parse_labels(mapping)))
    return dict(zip(rows["text"], rows["label"], strict=True))


def pairs(path, **targets):
    coding = Coding(blank="skip", targets=Targets(**targets))
    return read_rows([path], required=STANCE, coding=coding).to_numpy().tolist()


@pytest.mark.parametrize("drop", ["", "drop"])
def test_labels_are_renamed_or_dropped_in_any_spelling(save, notes, drop):
    found = labels_of(save("a.csv", CODED), f"pro=favor, anti=against, unclear={drop}")
    assert found == {"a": "favor", "b": "favor", "c": "against", "e": "favor"}
    assert "Dropping 1 row labelled 'unclear'." in notes


def test_labels_can_swap_and_those_not_named_stay(save, notes):
    assert labels_of(save("a.csv", "text,label\na,0\nb,1\nc,2\n"), "0=1,1=0") == {
        "a": "1",
        "b": "0",
        "c": "2",
    }
    assert "Keeping the label '2'" in notes[-1]
    assert parse_labels("yes, mostly=favor,no=against") == {"yes, mostly": "favor", "no": "against"}


@pytest.mark.parametrize(
    ("mapping", "said"),
    [
        ("pro=favor,antti=against", "Did you mean 'ANTI'?"),
        ("yes=favor,no=against", "but the labels are"),
        ("pro", "OLD=NEW"),
        ("=none", "OLD=NEW"),
        ("pro=a,PRO=b", "twice"),
    ],
)
def test_a_slip_in_the_mapping_is_refused(save, mapping, said):
    with pytest.raises(UserError, match=said):
        labels_of(save("a.csv", CODED), mapping)


def test_blank_labels_are_refused_skipped_or_kept_as_text(save, notes):
    path, sample = save("a.csv", "text,label\na,x\nb,\n,\nc, \n \t,y\n"), Sample(10)

    def read(blank):
        return read_rows(
            [path], required=["text", "label"], coding=Coding(blank=blank), unlabeled=sample
        )

    with pytest.raises(UserError, match=r"(?s)2 rows: 2, 3.*labels skip.*labels unlabeled"):
        read("refuse")
    assert read("skip")["label"].tolist() == ["x", "y"] and not sample.seen
    assert "skipping 2 rows with no label" in notes[-1]
    assert len(read("unlabeled")) == 2 and sample.rows()["text"].tolist() == ["b", "c"]


def test_a_blank_target_is_named_by_its_row_in_the_file(save):
    path = save("a.csv", "text,target,label\na,,\nb,,spam\nc,tax,x\nd,,y\n")
    with pytest.raises(UserError, match="no target in 1 row: 4"):
        read_rows([path], required=STANCE, coding=Coding({"spam": ""}, "skip"), filled=["target"])


def test_every_coding_of_several_targets_gives_the_same_rows(save):
    listed = save("a.csv", "text,target,label\na,tax; tolls;,pro;anti\nb,tolls,pro\n")
    wide = save("b.csv", "text,tax,tolls\na,pro,anti\nb,,pro\n")
    coded = save("c.csv", "text,Stance 1,Stance 2\na,pro,anti\nb,,pro\n")
    assert pairs(listed, separator=";") == LONG
    assert pairs(wide, label_columns=["tax", "tolls"]) == LONG
    assert pairs(coded, label_columns=["stance_1=tax", "Stance 2=tolls"]) == LONG
    assert pairs(coded, label_columns=["Stance 1", "Stance 2"], names=["tax", "tolls"]) == LONG


def test_one_label_stands_for_all_of_a_cells_targets(save):
    path = save("a.csv", "text,target,stance (1=pro)\na,tax|tolls,1\nb,,0\n")
    found = pairs(path, separator="|", label_columns=["stance (1=pro)"])
    assert found == [["a", "tax", "1"], ["a", "tolls", "1"], ["b", "", "0"]]


@pytest.mark.parametrize(
    ("row", "targets", "said"),
    [
        ("a,x;y;z,1;2", {"separator": ";"}, "row 1: the targets 'x;y;z' and the labels '1;2'"),
        ("a,x,1;2", {"separator": ";"}, "don't pair up"),
        ("a,x,1", {"names": ["x", "y"]}, "One label can't stand for 2 targets"),
        ("a,x,1", {"names": ["x", "x"]}, "given twice"),
        ("a,x,1", {"names": ["x"], "separator": ";"}, "Leave it out"),
        ("a,x,1", {"names": ["x"], "label_columns": ["label", "target"]}, "one target"),
        ("a,x,1", {"label_columns": ["label=x", "absent=y"]}, "no column 'absent'"),
    ],
)
def test_targets_that_do_not_add_up_are_refused(save, row, targets, said):
    with pytest.raises(UserError, match=said):
        pairs(save("a.csv", f"text,target,label\n{row}\n"), **targets)


def test_a_sample_covers_the_whole_stream_however_it_is_cut():
    def drawn(size, seed=0):
        sample, rows = Sample(200, seed), pd.DataFrame({"n": range(10_000)})
        for start in range(0, len(rows), size):
            sample.add(rows[start : start + size])
        return sample.rows()["n"].tolist()

    assert drawn(100) == drawn(7000) == sorted(set(drawn(100))) != drawn(100, seed=1)
    assert len(drawn(100)) == 200 and np.histogram(drawn(100), 4, (0, 10_000))[0].min() > 30


def test_a_whole_number_is_one_label_with_or_without_its_decimal_point(save):
    files = [
        save("a.csv", "text,label\na,1\nb,1\nc,10\n"),
        save("b.csv", "text,label\nd,1.0\ne,1.5\n"),
    ]
    rows = read_rows(files, required=["text", "label"])
    assert rows["label"].tolist() == ["1", "1", "10", "1", "1.5"]


def test_a_label_finds_its_exact_class_before_one_that_is_typed_alike():
    classes = np.array(["1", "A", "a", "not biased"], dtype=object)
    found = [find_label(label, classes, "label") for label in ("a", "A", 1, "1.0", "Not  biased.")]
    assert found == ["a", "A", "1", "1", "not biased"]
