import random
from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from graphs import DEPENDENCY, DocumentGraphBuilder, UserError

every_word = partial(DocumentGraphBuilder, min_texts=1)

# Texts that hold each word:   a  b  c  d      P(w | against) - P(w | favor): a 0, b -1, c 1, d 1/2
#                on target x   2  1  1  0
#                on target y   2  1  1  1
TEXTS = ["a b b", "a c", "A b", "a c d"]
TARGETS = ["x", "x", "y", "y"]
LABELS = ["favor", "against", "favor", "against"]
FACTOR = np.array([1, 0, 2, 1.5])
# Shares on x are 2/5, 1/3, 1/3, 0, and on y 2/5, 1/3, 1/3, 1/2.
IN_X = np.array([1, 5 / 6, 5 / 6, 0])
IN_Y = np.array([0.4, 0, 0, 1])
# Means over (range + 1) are 2, 1, 1, 1/4.
CROSS = np.array([1, 3 / 7, 3 / 7, 0])


@pytest.fixture
def weights(doc):
    def of(target="x", text="a b c d", targets=TARGETS, labels=None, **options):
        builder = every_word(**options).fit(map(doc, TEXTS), targets, labels)
        words = builder.transform([doc(text)], [target])[0]["word"]
        return np.stack([words.in_target, words.cross_target])

    return of


@pytest.mark.parametrize(("target", "in_target"), [("x", IN_X), ("y", IN_Y)])
def test_both_formulas_match_values_worked_out_by_hand(weights, target, in_target):
    relevance = np.stack([in_target, CROSS])
    assert weights(target, labels=LABELS, formula="paper") == approx(relevance * FACTOR)
    assert weights(target, labels=LABELS) == approx((0.1 + 0.9 * relevance) * FACTOR)


def test_an_edge_weighs_the_sum_of_its_ends(doc):
    builder = every_word(formula="paper").fit(map(doc, TEXTS), TARGETS, LABELS)
    edges = builder.transform([doc("a c")], ["x"])[0][DEPENDENCY]
    assert edges.edge_index.T.tolist() == [[0, 0], [1, 1], [0, 1], [1, 0]]
    assert edges.in_target.tolist() == approx([2, 10 / 3, 8 / 3, 8 / 3])
    assert edges.cross_target.tolist() == approx([2, 12 / 7, 13 / 7, 13 / 7])


def test_with_one_target_relevance_is_one_but_the_paper_favours_common_words(weights):
    assert weights(None, targets=None, labels=LABELS) == approx(np.stack([FACTOR, FACTOR]))
    assert weights(None, targets=None, formula="paper")[0] == approx([1, 5 / 9, 5 / 9, 0])


def test_an_unseen_target_takes_the_cross_target_weights(weights):
    assert weights("z", labels=LABELS)[0] == approx((0.1 + 0.9 * CROSS) * FACTOR)
    assert not weights("z", formula="paper")[0].any()


@pytest.mark.parametrize("targets", [TARGETS, None])
@pytest.mark.parametrize("labels", [None, LABELS, LABELS[::-1]])
def test_an_unseen_word_weighs_no_more_than_a_rare_one(weights, targets, labels):
    unseen, rare = weights(text="new d", targets=targets, labels=labels).T
    assert (unseen > 0).all() and (unseen <= rare).all()


@pytest.mark.parametrize(
    ("labels", "options", "factor"),
    [
        (["FAVOR", "Against", "favour", "AGAINST"], {}, FACTOR),
        (np.array([1, 0, 1, 0]), {"favor": 1, "against": 0}, FACTOR),
        (LABELS, {"favor": "against", "against": "favor"}, 2 - FACTOR),
        (["favor", "against", "none", "none"], {}, [1, 0, 2, 1]),
        ([1, 0, 1, 0], {}, [1, 2, 2, 1.5]),
        ([0, 1, 0, 1], {}, [1, 2, 2, 1.5]),
        (["favor"] * 4, {}, [1, 1, 1, 1]),
        (["favor", "against", None, float("nan")], {}, [1, 0, 2, 1]),
        (pd.Series(["p", "q", pd.NA, pd.NA], dtype="string"), {}, [1, 2, 2, 1]),
    ],
)
def test_the_stance_factor(weights, labels, options, factor):
    assert weights(labels=labels, **options) / weights() == approx(np.stack([factor, factor]))


def test_poles_that_are_not_among_the_labels_are_refused(weights):
    with pytest.raises(UserError, match="'favor', 'against'"):
        weights(labels=LABELS, favor="pro", against="con")


def test_each_labelled_sentence_counts_as_a_text():
    builder = every_word()
    builder.fit(
        [["cats", "dogs", "owls"], ["dogs"]], labels=[["favor", None, "against"], "against"]
    )
    assert builder.heaviest_words(None) == [("dogs", 1.5), ("owls", 1.5), ("cats", 0)]
    with pytest.raises(UserError, match="2 sentences but 1 labels"):
        builder.fit([["cats", "dogs"]], labels=[["favor"]])


def test_heaviest_words(doc):
    builder = every_word()
    with pytest.raises(UserError, match="fit first"):
        builder.heaviest_words("x", 1)
    builder.fit(map(doc, TEXTS), TARGETS)
    assert builder.heaviest_words("y", 2) == [("d", 1), ("a", approx(0.46))]
    with pytest.raises(UserError, match="x, y"):
        builder.heaviest_words("z", 1)


def random_rows(doc, seed, rows=12):
    chance = random.Random(seed)
    words, targets = "abcdefgh"[: chance.randint(1, 8)], "xyz"[: chance.randint(1, 3)]
    classes = ["favor", "against", "none", None][: chance.randint(1, 4)]
    texts = [" ".join(chance.choices(words, k=chance.randint(0, 5))) for _ in range(rows)]
    return list(map(doc, texts)), chance.choices(targets, k=rows), chance.choices(classes, k=rows)


@pytest.mark.parametrize("seed", range(15))
def test_a_rows_own_label_never_changes_its_graph(doc, same, seed):
    docs, targets, labels = random_rows(doc, seed)
    before = every_word().fit_transform(docs, targets, labels)
    for row in range(0, len(docs), 3):
        for label in ("favor", "against", "new", None):
            changed = [*labels[:row], label, *labels[row + 1 :]]
            after = every_word().fit_transform(docs, targets, changed)
            assert same(before[row], after[row])


@pytest.mark.parametrize("formula", ["default", "paper"])
@pytest.mark.parametrize("seed", range(15))
def test_weights_are_finite_and_a_graph_is_the_same_alone(doc, same, seed, formula):
    docs, targets, labels = random_rows(doc, seed, rows=1 + seed)
    builder = every_word(formula=formula)
    trained = builder.fit_transform(docs, targets, labels)
    docs, targets, _ = random_rows(doc, seed + 100)
    together = builder.transform(docs, targets)
    for graph in trained + together:
        for values in (graph[DEPENDENCY].in_target, graph[DEPENDENCY].cross_target):
            assert ((values >= 0) & (values <= 4)).all()
    for document, target, graph in zip(docs, targets, together, strict=True):
        assert same(graph, builder.transform([document], [target])[0])


@pytest.mark.parametrize(
    ("texts", "groups", "shared"),
    [
        (["a b", "a c"], None, False),
        (["a b", "a c"], [None, None], False),
        (["a b", "a c"], ["story", "story"], True),
        (["a b", "a B !"], None, True),
    ],
)
def test_repeats_and_groups_share_a_fold(doc, texts, groups, shared):
    docs = [doc(text) for text in (*texts, "d")]
    groups = groups and [*groups, "other"]
    graphs = every_word().fit_transform(docs, None, ["p", "p", "q"], groups)
    assert graphs[0]["word"].in_target[0] == (1 if shared else 2)


@pytest.mark.parametrize("options", [{"seed": 1}, {"folds": 2}])
def test_seed_and_folds_change_the_folds(doc, same, options):
    docs = [doc(f"a w{row % 3} v{row % 4} u{row}") for row in range(20)]
    first, again, other = (
        every_word(**chosen).fit_transform(docs, labels=LABELS * 5) for chosen in ({}, {}, options)
    )
    assert all(map(same, first, again))
    assert not all(map(same, first, other))


def test_fitting_on_empty_texts_alone_works(doc):
    builder = every_word().fit([doc(""), doc("")], ["x", "y"], ["favor", "against"])
    assert builder.transform([doc("a")], ["x"])[0]["word"].in_target.tolist() == approx([0.1])
