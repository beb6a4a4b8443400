import pytest

from graphbias.data.labelled import read_rows
from graphs.support.errors import UserError


def test_files_with_their_own_columns_become_one_table(save, notes):
    first = save("a.csv", "Tweet,Topic,Stance,other\n a , tax ,1,x\n")
    second = save("b.jsonl", '{"text": null, "label": 1.0}\n')
    rows = read_rows([first, second], required=["text", "label"], optional=["target", "group"])
    assert rows.to_dict("list") == {"text": [" a ", ""], "label": ["1", "1"], "target": ["tax", ""]}
    assert rows.index.tolist() == [0, 1]
    assert "text from 'Tweet', label from 'Stance', target from 'Topic'" in notes[0]


def test_documents_never_merge_across_files_or_through_blank_ids(save):
    first = save("a.csv", "text,doc_id\na,1\nb,1\nc,\nd,\ne,row 3\n")
    paths = [first, save("b.csv", "text,doc_id\nf,1\n"), save("c.csv", "text\ng\nh\n")]
    rows = read_rows(paths, required=["text"], optional=["doc_id"])
    assert rows["doc_id"].factorize()[0].tolist() == [0, 0, 1, 2, 3, 4, 5, 6]
    assert read_rows([first], required=["doc_id"])["doc_id"][0] == "1"


def test_labels_take_their_commonest_spelling(save, notes):
    path = save(
        "a.csv", "label\nfavor\nFavor\n Favor \nＦavor.\nno  view\nno view\nno view\n-1\n1\n"
    )
    labels = read_rows([path], required=["label"])["label"].tolist()
    assert labels == ["Favor"] * 4 + ["no view"] * 3 + ["-1", "1"]
    assert "'favor' as 'Favor'" in notes[-1]


def test_blank_labels_are_refused_only_where_labels_are_required(save):
    path = save("a.csv", "text,label\na,x\nb, \nc,y\nd,\n")
    with pytest.raises(UserError, match=r"a\.csv has no label in 2 rows: 2, 4"):
        read_rows([path], required=["text", "label"])
    rows = read_rows([path], required=["text"], optional=["label"])
    assert rows["label"].tolist() == ["x", "", "y", ""]
