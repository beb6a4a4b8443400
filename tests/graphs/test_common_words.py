from graphs import DocumentGraphBuilder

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
