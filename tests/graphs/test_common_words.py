import pytest

from graphs import DocumentGraphBuilder, TextWordGraph, UserError

TEXTS = [
    "@anna likes buses, see https://example.org/a",
    "@anna likes trains, write to anna@example.org",
    "Ben likes buses",
    *["Zanzibar again"] * 3,
]
TARGETS = ["buses", "trains", "buses", *["Zanzibar"] * 3]


def test_handles_addresses_and_rare_words_stay_out_of_a_saved_builder(tmp_path):
    builder = DocumentGraphBuilder(min_texts=2)
    graphs = builder.fit_transform(TEXTS, TARGETS, ["favor", "against"] * 3)
    builder.save(tmp_path / "builder")
    loaded = DocumentGraphBuilder.load(tmp_path / "builder")
    assert loaded.vocabulary_ == ["", "buses", "likes"]
    assert loaded.statistics_.targets == ["", "buses"]
    assert graphs[0]["word"].vocab_id[:3].tolist() == [0, 2, 1]
    assert all(graph["word"].in_target.isfinite().all() for graph in graphs)


def test_a_limit_that_leaves_no_word_still_gives_graphs():
    graphs = DocumentGraphBuilder(min_texts=9).fit_transform(TEXTS, TARGETS, ["a", "b"] * 3)
    assert all((graph["word"].cross_target > 0).all() for graph in graphs)


def test_a_handle_that_is_also_typed_bare_stays_out_and_a_common_word_stays_in():
    texts = ["Ask @AnnaB now", "Ask #annab", "Ask annab later", "Meet me @ home"]
    texts += [f"At home on day {day}" for day in range(10)]
    builder = DocumentGraphBuilder(min_texts=2).fit(texts)
    assert "annab" not in builder.vocabulary_ and {"ask", "home"} <= set(builder.vocabulary_)


OPENINGS = ["Buses run", "Nobody likes rain", "Fares went up", "We walk home", "Why wait", "Go on"]
PRIVATE = "@jane_doe jane.doe@example.org https://example.org/abc 555-0142-7788 @kim-lee u/kimlee"
PARTS = ["jane", "example", "abc", "555", "0142", "7788", "kim", "lee"]


@pytest.mark.parametrize("options", [{}, {"min_texts": 1}, {"min_texts": 1, "formula": "paper"}])
def test_no_part_of_a_private_string_is_saved_however_common(options, tmp_path):
    texts = [f"{text} {bit} today" for bit in PRIVATE.split() for text in OPENINGS]
    DocumentGraphBuilder(**options).fit(texts, ["@jane_doe", "buses"] * 18).save(tmp_path)
    saved = (tmp_path / "builder.json").read_text().partition('"targets"')[2]
    saved = saved.partition('"checksum"')[0]
    assert "today" in saved and not [part for part in PARTS if part in saved]


def test_by_default_copies_and_retweets_make_no_word_or_target_common():
    text = "My diagnosis came back from the clinic this morning"
    texts = [text, text.upper(), *(f"RT @user{number}: {text}" for number in range(6))]
    targets = ["my illness"] * 8 + ["buses"] * 6
    builder = DocumentGraphBuilder().fit(texts + [f"{one} today" for one in OPENINGS], targets)
    assert builder.vocabulary_ == ["", "today"]
    assert builder.statistics_.targets == ["", "buses"]


def test_words_with_marks_and_emoji_are_kept(doc):
    builder = DocumentGraphBuilder().fit([doc(f"{one} नहीं n't 👍 , 42") for one in OPENINGS])
    assert set(builder.vocabulary_) == {"", "नहीं", "n't", "👍"}


def test_the_text_word_graph_keeps_the_same_words_out():
    texts = [f"{one} today @kim-lee" for one in OPENINGS] + ["Rare thing", "Rare bird"]
    words = [text.replace("-", " - ").split() for text in texts]
    assert TextWordGraph.of(words, originals=texts).words == ["rare", "today"]
    assert TextWordGraph.of(words, originals=texts, min_texts=5).words == ["today"]
    with pytest.raises(UserError, match="not in its text"):
        TextWordGraph.of(words[::-1], originals=texts)
