import json

import numpy as np
import pandas as pd
import pytest

from graphbias.audit.embeddings import Vectors, load_vectors, read_vectors, write_vectors

OWN = """
[groups.pronoun]
his = ["er", "ihm"]
hers = ["sie", "ihr"]
[concepts]
"<b>jobs" = ["Pilot", "Florist", "Xx"]
"""


@pytest.fixture
def audit(cli, tmp_path):
    def run(source, *words, code=0):
        fast = "--language", "de", "--splits", 0
        result = cli("audit", "embeddings", source, *fast, *words, code=code)
        return " ".join(result.output.split())

    return run


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_whole_audit_writes_a_report_and_corrected_vectors(
    audit, planted, planted_file, tmp_path
):
    fixed = tmp_path / "fixed.bin"
    said = audit(
        planted_file, "--splits", 2, "--permutations", 50, "--out", tmp_path, "--corrected", fixed
    )
    assert "Before and after" in said
    assert (tmp_path / "report.html").read_text().count("<svg") == 8
    (measured,) = results(tmp_path)["embeddings"]
    assert measured["diffusion"]["splits"] == 2
    assert measured["associations"][0]["weat"]["permutations"] == 50
    changed = (read_vectors(fixed).matrix != planted.matrix).any(axis=1)
    assert changed[planted.index["Mehmet"]] and not changed[planted.index["gut"]]


def test_own_words_replace_ours_and_stay_text(audit, planted, planted_file, tmp_path):
    (tmp_path / "own.toml").write_text(OWN, "utf-8-sig")
    fixed = "--corrected", tmp_path / "fixed.txt", "--against", "pronoun"
    audit(planted_file, "--words", tmp_path / "own.toml", "--out", tmp_path, *fixed)
    (measured,) = results(tmp_path)["embeddings"]
    assert [list(each["bias"]) for each in measured["associations"]] == [["Pilot", "Florist"]]
    assert measured["missing"] == {"<b>jobs": ["Xx"]}
    assert "<b>jobs" not in (tmp_path / "report.html").read_text()
    changed = (read_vectors(fixed[1]).matrix != planted.matrix).any(axis=1)
    assert changed.sum() == len(changed) - 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (OWN.replace('"sie", "ihr"', '"Yy", "Zz"'), "Missing: Yy, Zz"),
        (OWN.replace('"sie"', '"er"'), "er on both sides"),
        (OWN.replace('"sie"', "7"), "isn't a list of words"),
        (OWN.replace("groups.", "group."), "Did you mean groups?"),
        ("[groups.a]\nb = ['er']", "needs two lists"),
        ("er, sie", "as TOML"),
    ],
)
def test_a_mistake_in_own_words_is_named(audit, planted_file, tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text)
    assert message in audit(planted_file, "--words", tmp_path / "own.toml", code=2)


def test_a_part_with_too_few_words_is_skipped_by_name(audit, planted, tmp_path):
    rows = [row for row, word in enumerate(planted.words[:170]) if "etero" not in word]
    write_vectors(Vectors([planted.words[r] for r in rows], planted.matrix[rows]), tmp_path / "v")
    said = audit(tmp_path / "v", "--splits", 2)
    assert "Skipped orientation" in said and "Skipped the sentiment classifier" in said
    assert "gender: male / female" in said


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--language", "en"], "too few of the audit's words"),
        (["--language", "fr"], "en or de"),
        (["--splits", 1], "splits is 1"),
        (["--permutations", 0], "permutations is 0"),
        (["--seed", -1], "seed is -1"),
        (["--against", "gender"], "Add --corrected"),
        (["--against", "gendr", "--corrected", "x.txt"], "Did you mean gender?"),
        (["--text-column", "body"], "no source is a corpus"),
        (["--compare", "absent.txt"], "doesn't exist"),
        (["--compare", "en_core_web_sm"], "no table of word vectors"),
    ],
)
def test_mistakes_are_refused(audit, planted_file, words, message):
    assert message in audit(planted_file, *words, code=2)


def test_nothing_of_the_users_is_overwritten(audit, planted_file, tmp_path):
    assert "is the input" in audit(planted_file, "--corrected", planted_file, code=2)
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    (corpus / "a.txt").write_text("Er ist Pilot.")
    for option, place in (("--corrected", corpus / "a.txt"), ("--out", corpus)):
        assert "inside the input" in audit(corpus, "--corpus", option, place, code=2)
    (tmp_path / "report.html").write_text("mine")
    assert "another kind" in audit(planted_file, "--out", tmp_path, code=2)


def test_a_corpus_gives_seeded_vectors_that_hold_its_bias(audit, tmp_path):
    random = np.random.default_rng(0)
    scenes = "Er ihm Pilot Flug Start Motor".split(), "Sie ihr Florist Rose Vase Duft".split()  # noqa: SIM905
    texts = [" ".join(random.permutation(scenes[row % 2])) + "." for row in range(2000)]
    pd.DataFrame({"story": texts}).to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    (tmp_path / "a.txt").write_text("\n".join(texts))
    (tmp_path / "own.toml").write_text(OWN)
    audit(tmp_path / "a.txt", "--corpus", "--words", tmp_path / "own.toml", "--out", tmp_path)
    bias = results(tmp_path)["embeddings"][0]["associations"][0]["bias"]
    assert bias["Pilot"] > 0 > bias["Florist"]
    table = load_vectors(tmp_path / "a.jsonl", text_column="story")
    same, other = (load_vectors(tmp_path / "a.txt", corpus=True, seed=seed) for seed in (0, 1))
    np.testing.assert_array_equal(table.matrix, same.matrix)
    assert not np.array_equal(same.matrix, other.matrix)


def test_a_pipeline_gives_its_vectors_and_its_language(cli, planted, tmp_path):
    import spacy

    nlp = spacy.blank("de")
    nlp.vocab.vectors = spacy.vectors.Vectors(
        strings=nlp.vocab.strings,
        data=planted.matrix,
        keys=[nlp.vocab.strings.add(word) for word in planted.words],
    )
    nlp.to_disk(tmp_path / "nlp")
    vectors = load_vectors(tmp_path / "nlp")
    assert vectors.words == planted.words
    np.testing.assert_array_equal(vectors.matrix, planted.matrix)
    assert (
        "gender: male / female"
        in cli("audit", "embeddings", tmp_path / "nlp", "--splits", 0).output
    )


def test_an_encoder_gives_the_mean_state_of_a_words_own_pieces(make_encoder):
    import torch
    from transformers import AutoModel, AutoTokenizer

    folder = make_encoder("bert")
    (ours,) = load_vectors(folder, words=lambda: ["xq"]).matrix
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    states = []
    for text in "The word is xq.", "It says xq here.":
        pieces = tokenizer(text, return_tensors="pt")
        first = pieces.char_to_token(text.index("xq"))
        states.append(model(**pieces).last_hidden_state[0, first : first + 2])
    np.testing.assert_allclose(ours, torch.cat(states).mean(0).detach(), atol=0.1)
