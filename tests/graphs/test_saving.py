import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch_geometric.transforms as T

from graphs import DocumentGraphBuilder, UserError
from graphs.transforms import AddLexiconNodes, AddTargetNode, DropEdges

TEXTS = ["cat and dog", "a dog \ud800", "cat naps"]
NEW = ([["a cat", "owl", "dog \ud800"], "dog and owl"], ["x", "z"])


def fitted(**options):
    return DocumentGraphBuilder(min_texts=1, **options).fit(TEXTS, ["x", "y", "x"], [0, 1, 1])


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
        ("builder.json", lambda data: data.replace(b'"format": 3', b'"format": 9'), "Upgrade"),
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


def test_an_embedded_pipeline_holds_none_of_the_words_that_it_read(tiny_nlp, tmp_path):
    DocumentGraphBuilder(tiny_nlp).fit(["Ask zanzibar@example.org of Timbuktu"]).save(tmp_path)
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).lower()
    assert b"zanzibar" not in stored and b"timbuktu" not in stored


def test_an_embedded_pipeline_keeps_its_taggers(same, tmp_path):
    nlp = DocumentGraphBuilder().parser.annotator
    builder = DocumentGraphBuilder(nlp, token_columns=["lemma", "pos", "entity"])
    builder.save(tmp_path / "first")
    DocumentGraphBuilder.load(tmp_path / "first").save(tmp_path / "second")
    texts = ["Mice ran to Paris on Monday, didn't they?"]
    loaded = DocumentGraphBuilder.load(tmp_path / "second")
    assert same(loaded.transform(texts)[0], builder.transform(texts)[0])


OURS = [AddTargetNode(4), AddLexiconNodes({"pet": {"cat"}}, lemmas=False), DropEdges("dependency")]


def test_our_transforms_are_saved_with_their_parameters(same, tmp_path):
    builder = fitted(transforms=OURS)
    builder.save(tmp_path)
    loaded = DocumentGraphBuilder.load(tmp_path)
    assert loaded.transforms == OURS
    assert all(map(same, builder.transform(*NEW), loaded.transform(*NEW)))


def test_a_users_transform_must_be_given_again(tmp_path):
    own = T.ToUndirected()
    fitted(transforms=[AddTargetNode(), own]).save(tmp_path)
    for wrong in (None, [T.AddSelfLoops()]):
        with pytest.raises(UserError, match=r"transforms=\[ToUndirected\]"):
            DocumentGraphBuilder.load(tmp_path, transforms=wrong)
    for right in ([own], [AddTargetNode(), own]):
        loaded = DocumentGraphBuilder.load(tmp_path, transforms=right)
        assert loaded.transforms == [AddTargetNode(), own]


@pytest.mark.parametrize(("number", "transforms"), [(2, []), (3, OURS)])
def test_a_stored_builder_of_each_format_gives_its_weights(doc, number, transforms):
    """Both were fitted on the four texts that test_weights.py works out by hand."""
    builder = DocumentGraphBuilder.load(Path(__file__).parent / "stored" / f"builder-{number}")
    words = builder.transform([doc("a b c d")], ["x"])[0]["word"]
    assert words.in_target.tolist() == pytest.approx([1, 0, 1.7, 0.15])
    assert (builder.min_texts, builder.transforms) == (1, transforms)
