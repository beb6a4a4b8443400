from itertools import product

import pytest

from graphs.support import near_copies
from graphs.support.repeats import linked_groups, normalise, split_groups


def test_texts_that_differ_in_case_links_and_punctuation_share_a_group():
    texts = ["Vote NO! http://t.co/a", "vote yes", "vote, no", "🙂", "🙁", "🙂 "]
    assert split_groups(texts).tolist() == [0, 1, 0, 2, 3, 2]


def test_a_repeated_sentence_ties_its_documents_together():
    texts = ["one", "two", "Two.", "three", "four"]
    assert split_groups(texts, ["a", "a", "b", "b", "c"]).tolist() == [0, 0, 0, 0, 1]


POST = "They promised the money would go to playgrounds & parks, and it never did. Repeal it."
OTHER = "They promised a vote on the ferry, and we are still waiting for it."


@pytest.mark.parametrize(
    "copy",
    [
        f"RT @ann_1: {POST}",
        f"rt @ann RT @bo: {POST.replace('&', '&amp;')}",
        f"RT @ann: {POST[:37]}…",
        f"RT @ann: {POST[:40]}",
        f"{POST[:30]}... https://example.org/a",
        f"RT @ann: {POST} htt…",
        f"Just what I have been telling the council all year RT @ann: {POST}",
        f"@ann @bo @cy @di {POST} #tax #sugar #parks #vote via @ed",
        POST.replace("money", "cash"),
        f"So true! {POST} 😡",
    ],
)
def test_retweets_and_near_copies_share_a_group(copy):
    assert split_groups([copy, OTHER, POST]).tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    "texts",
    [
        ["Nuclear power 👍", "Nuclear power 👎", "Nuclear power :)", "Nuclear power :("],
        ["Tolls rose by -5%", "Tolls rose by +5%", "Tolls rose by 1.5%", "Tolls rose by 15%"],
        ["मैं काम करता हूँ", "मैं कम करती हूँ"],
        ["Nuclear is safe.", "Nuclear is safe?!"],
        [f"{POST} 👍", f"{POST} 👎"],
        ["https://example.org/a", "https://example.org/b", "!!!", ""],
    ],
)
def test_emoji_signs_and_vowel_marks_tell_texts_apart(texts):
    assert len(set(map(normalise, texts))) == len(set(split_groups(texts))) == len(texts)


def test_each_text_is_compared_with_few_others(monkeypatch):
    compared, are_near = [], near_copies._are_near
    monkeypatch.setattr(near_copies, "_are_near", lambda *a: compared.append(1) or are_near(*a))
    words = list(map("".join, product("abcdefghijklm", repeat=3)))
    groups = split_groups([*(f"{POST} Signed, {word}" for word in words), *words])
    assert not groups[: len(words)].any()
    assert len(compared) < 32 * len(groups)


def test_a_header_that_all_texts_share_makes_no_copies():
    texts = [f"{POST} {OTHER} I say {a}{b}." for a, b in product("abcdef", repeat=2)]
    assert split_groups([*texts, f"RT @ann: {texts[3]}"]).tolist() == [*range(36), 3]


def test_groupings_are_joined_by_their_values_alone():
    assert linked_groups(["a", "A", "b", "b"], [1, 2, 2, 3], "wxyz").tolist() == [0, 1, 1, 1]
    assert linked_groups([], []).tolist() == split_groups([]).tolist() == []
