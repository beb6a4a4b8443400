import shutil
import subprocess
import sys

import numpy as np
import pytest

from graphs import DocumentGraphBuilder, UserError

TEXTS = ["cat and dog", "a dog \ud800", "cat naps"]
NEW = ([["a cat", "owl", "dog \ud800"], "dog and owl"], ["x", "z"])


def fitted(**options):
    return DocumentGraphBuilder(**options).fit(TEXTS, ["x", "y", "x"], [0, 1, 1])


@pytest.mark.parametrize(
    "make",
    [
        DocumentGraphBuilder,
        fitted,
        lambda: fitted(formula="paper", context="none", favor=np.int64(1), against=0),
    ],
)
def test_a_loaded_builder_gives_the_same_graphs(make, same, tmp_path):
    builder = make()
    builder.save(tmp_path)
    loaded = DocumentGraphBuilder.load(tmp_path)
    assert all(map(same, builder.transform(*NEW), loaded.transform(*NEW)))
    assert (loaded.parser.source, loaded.favor) == ("en_core_web_sm", builder.favor)
    assert loaded.parser.version == builder.parser.pipeline.version


def test_a_pipeline_given_in_memory_travels_with_the_builder(tiny_nlp, same, tmp_path):
    builder = fitted(parser=tiny_nlp)
    builder.save(tmp_path / "first")
    DocumentGraphBuilder.load(tmp_path / "first").save(tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    loaded = DocumentGraphBuilder.load(tmp_path / "second")
    assert all(map(same, builder.transform(*NEW), loaded.transform(*NEW)))


def test_a_moved_pipeline_can_be_named_again(tiny_nlp, tmp_path):
    tiny_nlp.to_disk(tmp_path / "old")
    fitted(parser=tmp_path / "old").save(tmp_path / "builder")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(UserError, match="old"):
        DocumentGraphBuilder.load(tmp_path / "builder").transform(["cat"])
    graph = DocumentGraphBuilder.load(tmp_path / "builder", moved).transform(["cat"])[0]
    assert graph["word"].x.tolist() == [[1, 2]]


def test_loading_and_parsing_from_the_cache_import_nothing_heavy(tmp_path):
    fitted().save(tmp_path)
    program = f"""
import sys, graphs
assert "numpy" not in sys.modules
builder = graphs.DocumentGraphBuilder.load({str(tmp_path)!r})
assert builder.parser.parse(["cat naps"])[0].words == ["cat", "naps"]
assert not {{"spacy", "torch", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("builder.json", lambda data: data[:50], "damaged"),
        ("builder.json", lambda data: b"[]", "damaged"),
        ("builder.json", lambda data: data.replace(b"naps", b"nips"), "damaged"),
        ("builder.json", lambda data: data.replace(b'"format": 2', b'"format": 9'), "Upgrade"),
        ("words.safetensors", lambda data: data[:-1] + b"\xff", "damaged"),
    ],
)
def test_a_damaged_or_newer_builder_is_refused(tmp_path, file, change, message):
    fitted().save(tmp_path)
    (tmp_path / file).write_bytes(change((tmp_path / file).read_bytes()))
    with pytest.raises(UserError, match=message):
        DocumentGraphBuilder.load(tmp_path)


def test_saving_replaces_a_builder_and_nothing_else(tmp_path):
    with pytest.raises(UserError, match=r"has no builder\.json"):
        DocumentGraphBuilder.load(tmp_path)
    fitted().save(tmp_path)
    fitted(window=7).save(tmp_path)
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(UserError, match="something other"):
        fitted().save(tmp_path)
    assert DocumentGraphBuilder.load(tmp_path).window == 7
