from graphs.support.repeats import split_groups


def test_texts_that_differ_in_case_links_and_punctuation_share_a_group():
    texts = ["Vote NO! http://t.co/a", "vote yes", "vote, no", "🙂", "🙁", "🙂 "]
    assert split_groups(texts).tolist() == [0, 1, 0, 2, 3, 2]


def test_a_repeated_sentence_ties_its_documents_together():
    texts = ["one", "two", "Two.", "three", "four"]
    assert split_groups(texts, ["a", "a", "b", "b", "c"]).tolist() == [0, 0, 0, 0, 1]
