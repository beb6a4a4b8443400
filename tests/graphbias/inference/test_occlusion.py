import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from graphbias import StanceClassifier, TextClassifier
from graphbias.inference import occlusion
from graphbias.inference.occlusion import delete, occlude
from graphs.support.cache import values_file
from graphs.support.errors import UserError

FILLER = "People say the budget goes to a vote on Tuesday."
PLANTED = {"wonderful": "favor", "terrible": "against"}


class WordCounter:
    """A model whose reasons are known: its log odds are the sum of its words' weights."""

    by_sentence, classes_ = False, np.array(["no", "yes"])
    featurizer_ = SimpleNamespace(builder=None, settings=SimpleNamespace(parser="en_core_web_sm"))

    def __init__(self, **weights):
        self.weights, self.read = weights, []

    def predict_table(self, rows, any_language):
        self.read += list(rows["text"])
        odds = [
            sum(self.weights.get(word, 0) for word in re.findall(r"\w+", text))
            for text in rows["text"]
        ]
        yes = 1 / (1 + np.exp(-np.array(odds)))
        labels = np.where(yes > 0.5, "yes", "no")
        return pd.DataFrame({"prediction": labels, "p_no": 1 - yes, "p_yes": yes})


def by_text(text, effects):
    spans = effects.spans[effects.alone]
    return dict(zip((text[a:b] for a, b in spans), effects.falls[effects.alone], strict=True))


@pytest.fixture(scope="module")
def planted():
    """Sentences in which one word, at a random place, gives the label. The first 20 have one."""
    random, rows = np.random.default_rng(0), []
    for word in [*PLANTED] * 10 + [*PLANTED, "on", "on"] * 100:
        words = random.choice(["people", "say", "budget", "on"], random.integers(5, 8)).tolist()
        words.insert(random.integers(6), word)
        rows.append((" ".join(words) + ".", "road tolls", PLANTED.get(word, "none")))
    return pd.DataFrame(rows, columns=["text", "target", "label"])


@pytest.fixture(scope="module")
def stance(tiny, planted):
    return StanceClassifier(**tiny).fit(planted[20:], planted["label"][20:])


def test_effects_are_signed_falls_in_the_predicted_class():
    text = "It is good, I think. But #dear!"
    found = occlude(WordCounter(good=np.log(12), dear=-np.log(3)), text)
    assert found.prediction == "yes" and found.probabilities["yes"] == pytest.approx(0.8)
    supports, opposes = 0.8 - 1 / 4, 0.8 - 12 / 13
    others = dict.fromkeys(["It", "is", "I", "think", "But"], 0)
    words = others | {"good": supports, "#dear": opposes}
    assert by_text(text, found.words) == pytest.approx(words)
    sentences = {"It is good, I think.": supports, "But #dear!": opposes}
    assert by_text(text, found.sentences) == pytest.approx(sentences)


@pytest.mark.parametrize("kind", ["stance", "text", "no graph"])
def test_the_planted_word_is_found_and_beats_random_words(kind, stance, tiny, planted):
    model = stance
    if kind != "stance":
        model = TextClassifier(**tiny, graph="none" if kind == "no graph" else "default")
        model.fit(planted[20:], planted["label"][20:])
    assert model.score(planted[:20], planted["label"][:20]) >= 0.9
    tops, falls = [], []
    for text, target, _ in planted[:20].itertuples(index=False):
        words = occlude(model, text, target).words
        tops.append(text[slice(*words.spans[words.falls.argmax()])])
        falls.append((words.falls.max(), words.falls.mean()))
    assert sum(top in PLANTED for top in tops) >= 16, tops
    top, average = np.mean(falls, axis=0)
    assert top > 3 * abs(average)


def test_an_effect_is_what_the_whole_model_says_after_deletion(stance):
    text = "people say wonderful budget."
    found = occlude(stance, text, "road tolls")
    rows = [(text, "road tolls"), ("people say budget.", "road tolls")]
    before, after = stance.predict_table(rows)[f"p_{found.prediction}"]
    assert by_text(text, found.words)["wonderful"] == pytest.approx(before - after, abs=0.01)


def test_a_language_without_a_parser_is_still_cut_into_words(tiny):
    model = TextClassifier(**tiny, graph="none", language="fr")
    texts = [f"Le projet {n} est {word} pour nous." for n in range(9) for word in ("bon", "nul")]
    model.fit(texts, ["pour", "contre"] * 9)
    assert list(by_text("Très bon.", occlude(model, "Très bon.").words)) == ["Très", "bon"]


@pytest.mark.parametrize("around", [3, 15, 80])
def test_one_word_is_found_in_a_long_text_within_the_budget(around):
    sentence = "We heard that the whole plan is good for the town."
    text = " ".join([*[FILLER] * around, sentence, *[FILLER] * (around // 2)])
    model = WordCounter(good=2)
    found = occlude(model, text)
    assert len(model.read) <= 1 + occlusion.MOST_DELETIONS
    for effects, expected in ((found.words, "good"), (found.sentences, sentence)):
        assert [part for part, fall in by_text(text, effects).items() if fall] == [expected]
    assert not found.words.alone.all()


def test_a_longer_text_gets_fewer_deletions_whose_effects_are_shared(monkeypatch):
    monkeypatch.setattr(occlusion, "MOST_WORDS_READ", 100)
    model = WordCounter(good=np.log(3))
    found = occlude(model, " ".join(["It is good.", *[FILLER] * 7]))
    assert len(model.read) == 1 + 4
    assert found.sentences.falls == pytest.approx([0.125] * 2 + [0] * 6)
    assert not found.sentences.alone.any() and not found.words.alone.any()


@pytest.mark.parametrize("text", ["wonderful", "?!", "👍", " a\n\nb ", "# #", "x" * 300])
def test_odd_texts_have_finite_effects(text, stance):
    found = occlude(stance, text, "road tolls")
    assert np.isfinite([*found.words.falls, *found.sentences.falls]).all()
    assert found.words.alone.all()


@pytest.mark.parametrize(("text", "target"), [(" ", "tolls"), ("Fine.", None)])
def test_a_blank_is_refused(text, target, stance):
    with pytest.raises(UserError, match="is blank"):
        occlude(stance, text, target)


def test_texts_made_by_deletion_stay_out_of_the_cache(stance):
    def entries():
        with closing(sqlite3.connect(values_file())) as database:
            return database.execute("SELECT count(*) FROM entries").fetchone()[0]

    before = entries()
    occlude(stance, "My aunt says that zebras are wonderful on the radio.", "road tolls")
    assert entries() == before + 1  # The parse of the text itself.


@pytest.mark.parametrize(
    ("spans", "left"),
    [([(0, 2)], "like it."), ([(3, 7)], "We it."), ([(8, 10), (0, 2)], "like."), ([(0, 11)], ".")],
)
def test_deletion_leaves_no_stray_space(spans, left):
    assert delete("We like it.", spans) == left
