import sqlite3
from contextlib import closing

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from graphs import Parser, UserError
from graphs.parsing import language
from graphs.parsing import parser as parsing
from graphs.parsing.parse import SENTENCE
from graphs.parsing.passages import PASSAGE_CHARACTERS, RUN_CHARACTERS, passage_spans


@pytest.fixture
def parsed_texts(monkeypatch):
    """The texts that reach spaCy."""
    seen, tokenised = [], language._tokenised

    def spy(nlp, text, whole):
        seen.append(text)
        return tokenised(nlp, text, whole)

    monkeypatch.setattr(language, "_tokenised", spy)
    return seen


def roots(parse):
    return int((parse.heads == np.arange(len(parse.heads))).sum())


def test_only_the_components_that_the_parser_needs_are_loaded():
    assert Parser().nlp.component_names == ["tok2vec", "parser"]


def test_a_given_pipeline_runs_without_its_annotators(tiny_nlp):
    tiny_nlp.add_pipe("tagger")  # Not initialised, so it fails if it runs.
    assert Parser(tiny_nlp).parse(["a b"])[0].words == ["a", "b"]
    assert tiny_nlp.pipe_names == ["parser", "tagger"]


@pytest.mark.parametrize(
    "text",
    ["", " \n ", "Hi", "😀😀", "a \ud800 b\x00", "  I  don't\tknow.\r\n\r\nDo\nyou? ", "!" * 900],
)
def test_words_hold_all_of_the_text_but_its_whitespace(text):
    free, given = Parser().parse([text, [text]])
    assert "".join(free.words) == "".join(given.words) == "".join(text.split())
    assert len(free.sentence_spans) >= 1
    assert given.sentence_spans.tolist() == [[0, len(text)]]
    sentence = free.table[:, SENTENCE]
    assert (sentence[free.heads] == sentence).all()


def test_given_sentences_are_kept_and_parsed_alone():
    sentences = ["He said", "", "It rains. We stay inside.", " "]
    parse, alone, free = Parser().parse([sentences, sentences[2:3], sentences[2]])
    assert [parse.text[start:end] for start, end in parse.sentence_spans] == sentences
    assert parse.table[:, SENTENCE].tolist() == [0] * 2 + [2] * 7
    assert (parse.heads[2:] - 2).tolist() == alone.heads.tolist()
    assert (roots(alone), roots(free)) == (1, 2)


def test_a_word_below_whitespace_joins_the_word_above(doc):
    vocab, words = doc("").vocab, ["a", "\n", "b", "\n", "c"]
    parsed = Doc(vocab, words, heads=[0, 0, 1, 3, 3], deps=["ROOT", "dep", "dobj", "ROOT", "dep"])
    assert Parser().parse([parsed])[0].heads.tolist() == [0, 0, 2]


def test_sentence_spans_are_trimmed_and_end_at_a_blank_line():
    text = " The mayor of\n \nthe town spoke.  We left\r\nat noon.\n"
    spans, none = Parser().sentence_spans([text, " "])
    expected = ["The mayor of", "the town spoke.", "We left\r\nat noon."]
    assert [text[start:end] for start, end in spans] == expected
    assert none == []


def test_a_text_may_be_longer_than_spacy_allows():
    text = "It rains." + " " * Parser().nlp.max_length + "We stay inside today. " * 500
    spans = Parser().sentence_spans([text])[0]
    assert [text[start:end] for start, end in spans[1:]] == ["We stay inside today."] * 500


@pytest.mark.parametrize(
    ("unit", "longest"), [("word ", PASSAGE_CHARACTERS), ("?!", RUN_CHARACTERS)]
)
def test_passages_are_bounded_and_lose_nothing(unit, longest):
    text = unit * 9000
    passages = [text[start:end] for start, end in passage_spans(text)]
    assert max(map(len, passages)) <= longest
    assert "".join(passages).replace(" ", "") == text.replace(" ", "")


def test_a_text_past_the_limit_is_refused_before_any_parsing(parsed_texts):
    with pytest.raises(UserError, match="limit is 5,000,000"):
        Parser().parse(["A new text", "a" * (parsing.MAX_CHARACTERS + 1)])
    assert not parsed_texts


def test_a_text_is_parsed_once(tiny_nlp, empty_cache, parsed_texts):
    first = Parser(tiny_nlp).parse(["a b", "c", "a b"])
    again = Parser(tiny_nlp).parse(["a b"])
    assert sorted(parsed_texts) == ["a b", "c"]
    assert first[2].table.tolist() == again[0].table.tolist()


@pytest.mark.parametrize("stored", [False, True])
def test_a_changed_pipeline_is_not_served_old_parses(tiny_nlp, tmp_path, stored):
    def words():
        tiny_nlp.to_disk(tmp_path)
        return Parser(tmp_path if stored else tiny_nlp).parse(["gimme"])[0].words

    assert words() == ["gimme"]
    tiny_nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    assert words() == ["gim", "me"]


def test_a_users_own_code_is_not_served_old_parses(tiny_nlp):
    for words in (["ab"], ["a", "b"]):
        spaces = [False] * len(words)
        tiny_nlp.tokenizer = lambda text, w=words, s=spaces: Doc(tiny_nlp.vocab, w, s)
        assert Parser(tiny_nlp).parse(["ab"])[0].words == words
    with pytest.raises(UserError, match="tokenizer changed the text"):
        Parser(tiny_nlp).parse(["a  b"])


def test_old_and_damaged_entries_are_parsed_again(tiny_nlp, empty_cache, parsed_texts, monkeypatch):
    parser = Parser(tiny_nlp)
    parser.parse(["a b"])
    with closing(sqlite3.connect(next(empty_cache.glob("*.sqlite")))) as database, database:
        database.execute("UPDATE entries SET value = x'00'")
    assert parser.parse(["a b"])[0].words == ["a", "b"]
    monkeypatch.setattr(parsing, "package_digest", lambda _: "edited")
    parser.parse(["a b"])
    assert len(parsed_texts) == 3


def test_a_pipeline_that_has_met_too_many_words_is_loaded_afresh(monkeypatch):
    used = Parser().nlp
    assert Parser().nlp is used
    monkeypatch.setattr(language, "MAX_LEXEMES", 0)
    assert Parser().nlp is not used


def test_a_pipeline_without_a_parser_or_vectors_is_refused():
    with pytest.raises(UserError, match="no dependency parse"):
        Parser(spacy.blank("en")).parse(["a b"])
    with pytest.raises(UserError, match="no word vectors"):
        Parser().vectors(["cat"])
