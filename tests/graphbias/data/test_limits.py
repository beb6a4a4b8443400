"""Each reader refuses what is past its limit, or streams. The limits are lowered to get there."""

import gzip

import pandas as pd
import pytest

from graphbias.audit.embeddings import corpus
from graphbias.audit.embeddings.word_sets import word_sets
from graphbias.audit.fairness import audit_fairness
from graphbias.audit.leaning import load_questionnaire, measure_leaning
from graphbias.data import limits
from graphbias.data.corpora import load_corpus
from graphbias.data.formats.toml_files import read_toml
from graphbias.data.labelled import Coding, read_rows
from graphbias.data.layout import AS_FOUND
from graphbias.data.tables import read_chunks, read_table
from graphbias.data.vectors import read_vectors
from graphbias.experiments.recipe import load_recipe
from graphbias.generation.prompts import read_prompts
from graphbias.inference.files import read_portions
from graphbias.models.inputs import as_table
from graphbias.study.summarizing import summarize
from graphs.support.errors import UserError

TABLE = "text,label,prediction,group\n" + "".join(f"words,a,a,g{n}\n" for n in range(20))
TOML = "# a remark\n" * 10
VECTORS = b"a 1 2\nb 3 4\nc 5 6\n"


def portions(path):
    return list(read_portions(path, ["text"], chosen={}))


@pytest.mark.parametrize(
    ("limit", "most", "read", "name", "content"),
    [
        ("MOST_TOML_CHARACTERS", 100, load_recipe, "a.toml", TOML),
        ("MOST_TOML_CHARACTERS", 100, load_questionnaire, "a.toml", TOML),
        ("MOST_TOML_CHARACTERS", 100, lambda path: word_sets("en", path), "a.toml", TOML),
        ("MOST_KEPT_BYTES", 99, read_table, "a.csv", TABLE),
        ("MOST_KEPT_BYTES", 99, lambda path: read_rows([path], required=["text"]), "a.csv", TABLE),
        ("MOST_KEPT_BYTES", 99, summarize, "a.csv", TABLE),
        ("MOST_KEPT_BYTES", 99, lambda path: load_corpus(path.parent), "a/b.txt", "words " * 20),
        ("MOST_COLUMNS", 3, read_table, "a.csv", TABLE),
        ("MOST_COLUMNS", 1, read_table, "a.jsonl", '{"a": 1}\n{"b": 2}\n'),
        ("MOST_TEXT_CHARACTERS", 4, portions, "a.csv", TABLE),
        ("MOST_VECTOR_WORDS", 2, read_vectors, "a.vec", VECTORS),
        ("MOST_VECTOR_VALUES", 5, read_vectors, "a.gz", gzip.compress(VECTORS, mtime=0)),
        ("MOST_VECTOR_WORDS", 99, read_vectors, "a.vec", b"100 2\n" + VECTORS),
        ("MOST_ROW_CHARACTERS", 99, read_vectors, "a.vec", VECTORS * 4 + b"x" * 600_000),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_a_file_past_a_limit_is_refused(save, monkeypatch, limit, most, read, name, content):
    monkeypatch.setattr(limits, limit, most)
    with pytest.raises(UserError, match=r"[Tt]he limit"):
        read(save(name, content))


def test_the_audits_tables_have_limits(save, monkeypatch):
    monkeypatch.setattr("graphbias.audit.leaning.answer_files._MOST_ROWS", 19)
    monkeypatch.setattr("graphbias.audit.leaning.loading.MOST_STATEMENTS", 0)
    monkeypatch.setattr("graphbias.audit.fairness_rows.MOST_COMBINATIONS", 19)
    for read in (measure_leaning, load_questionnaire, audit_fairness):
        with pytest.raises(UserError, match=r"more than (19|0) (rows|combinations)"):
            read(save("a.csv", TABLE))


def test_rows_that_are_not_kept_do_not_count(save, monkeypatch):
    monkeypatch.setattr(limits, "MOST_KEPT_BYTES", 499)
    path = save("a.csv", "text,label\nwords,a\n" + "more words,\n" * 99)
    assert len(read_rows([path], required=["text", "label"], coding=Coding(blank="skip"))) == 1


def test_an_estimator_refuses_a_text_past_the_limit():
    assert as_table(["half a pair \ud83d"], ["text"])["text"][0] == "half a pair \ud83d"
    with pytest.raises(UserError, match="X, row 2: the text has 5,000,001 characters"):
        as_table(["a", "a" * 5_000_001], ["text"])


def test_long_parquet_rows_and_an_endless_corpus_come_in_parts(save, tmp_path, monkeypatch):
    monkeypatch.setattr("graphbias.data.tables._MOST_BYTES", 3000)
    texts = [str(number) * 1000 for number in range(10)]
    pd.DataFrame({"text": texts}).to_parquet(tmp_path / "a.parquet")
    chunks = list(read_chunks(tmp_path / "a.parquet"))
    assert max(map(len, chunks)) <= 3 and pd.concat(chunks)["text"].tolist() == texts
    monkeypatch.setattr(limits, "MOST_TEXT_CHARACTERS", 6)
    assert list(corpus._texts(save("a.txt", "words " * 3), None, AS_FOUND)) == ["words "] * 3


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_toml_as_windows_saves_it(save, notes, encoding):
    assert read_toml(save("a.toml", 'name = "Café"\r\n'.encode(encoding))) == {"name": "Café"}
    assert len(notes) == (encoding == "cp1252")


def test_endless_nesting_is_no_crash(save):
    with pytest.raises(UserError, match="as TOML"):
        read_toml(save("a.toml", "a = " + "[" * 100_000))
    group = "[" * 20_000 + "]" * 20_000
    table = pd.DataFrame({"label": ["0", "1"], "prediction": "1", "group": group})
    assert list(audit_fairness(table).results["by"]["group"]["groups"]) == [group]


def test_a_text_file_of_prompts_has_the_limit_of_a_table(save, monkeypatch):
    monkeypatch.setattr(limits, "MOST_KEPT_BYTES", 499)
    assert read_prompts(save("a.txt", "Once upon\n" * 2)) == ["Once upon"] * 2
    with pytest.raises(UserError, match="held in memory"):
        read_prompts(save("a.txt", "Once upon\n" * 99))
