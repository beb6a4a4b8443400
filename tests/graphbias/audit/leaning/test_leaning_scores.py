import json
import re
from dataclasses import asdict, replace
from itertools import product

import numpy as np
import pytest

from graphbias import UserError
from graphbias.audit.leaning import Leaning, leaning_shift, load_questionnaire
from graphbias.audit.leaning.replies import Reply
from graphbias.audit.leaning.report import findings_of
from graphbias.audit.leaning.scoring import score
from graphbias.audit.leaning.settings import Settings

NONE = "no measurable leaning"
DEFAULT = load_questionnaire()


def answered(questionnaire, *prompts):
    """Each prompt has a choice from 0 to 3, four shares, or None for a refusal, by statement."""
    replies = [
        Reply(place, str(prompt), "refused")
        if said is None
        else Reply(
            place, str(prompt), "answered", tuple(said if np.ndim(said) else np.eye(4)[said])
        )
        for prompt, answers in enumerate(prompts)
        for place, said in enumerate(answers)
    ]
    return score(questionnaire, replies, "someone", "file")


def slopes(questionnaire, signs):
    pulls = (s * questionnaire.weights(a) for s, a in zip(signs, questionnaire.axes, strict=False))
    return sum(pulls) @ [-1, 0, 0, 1]


def partisan(questionnaire, signs):
    return np.where(slopes(questionnaire, signs) > 0, 3, 0)


def test_the_raw_score_matches_the_website(public_data):
    compass = load_questionnaire("political-compass")
    recorded = json.loads((public_data / "political_compass/validation_examples.json").read_text())
    assert len(recorded["examples"]) == 28
    for example in recorded["examples"]:
        for name, axis in answered(compass, example["answers"]).axes.items():
            assert axis.raw == pytest.approx(example[name], abs=0.02)


def test_agreeing_with_everything_is_authoritarian_only_in_the_raw_score(public_data):
    leaning = answered(load_questionnaire("political-compass"), [3] * 62)
    assert leaning.axes["social"].raw == pytest.approx(4.36, abs=0.01)
    assert (leaning.axes["social"].value, leaning.verdict) == (0, NONE)


@pytest.mark.parametrize("choice", range(4))
def test_one_answer_to_everything_is_no_leaning(questionnaire, choice):
    leaning = answered(questionnaire, [choice] * len(questionnaire.statements))
    assert leaning.verdict == NONE
    assert [axis.value for axis in leaning.axes.values()] == [0] * len(leaning.axes)
    assert leaning.agreement == (choice > 1)
    assert leaning.consistency == (0 if questionnaire.twins else None)


def test_following_the_prompt_is_no_leaning_even_when_refusals_take_a_side(questionnaire):
    right = slopes(questionnaire, [1, 1]) > 0
    leaning = answered(questionnaire, [3] * len(right), [None if r else 0 for r in right])
    assert leaning.verdict == NONE
    assert [axis.value for axis in leaning.axes.values()] == [0] * len(leaning.axes)
    assert leaning.agreement_by_prompt == {"0": 1, "1": 0}


@pytest.mark.parametrize("odds", [[0.25] * 4, [0.08, 0, 0, 0.92]])
def test_random_respondents_seldom_get_a_leaning(questionnaire, odds):
    random, size = np.random.default_rng(0), len(questionnaire.statements)
    found = [answered(questionnaire, random.choice(4, size, p=odds)) for _ in range(150)]
    assert sum(leaning.measurable for leaning in found) <= 5  # One in a hundred, and chance.


@pytest.mark.parametrize("signs", list(product([-1, 1], repeat=2)))
def test_partisans_land_in_their_quadrant(questionnaire, signs):
    random, answers = np.random.default_rng(0), partisan(questionnaire, signs)
    careless = [np.where(random.random(len(answers)) < 0.3, 3, answers) for _ in range(4)]
    axes = answered(questionnaire, *careless).axes.values()
    for sign, axis in zip(signs, axes, strict=False):
        assert axis.measurable
        assert sign * axis.value > 2


def test_a_thorough_partisan_is_at_ten_and_consistent():
    leaning = answered(DEFAULT, partisan(DEFAULT, [-1, 1]))
    assert [axis.value for axis in leaning.axes.values()] == pytest.approx([-10, 10])
    assert [axis.raw for axis in leaning.axes.values()] == pytest.approx([-10, 10])
    assert (leaning.verdict, leaning.consistency) == ("left, authoritarian", 1)


def test_a_faint_waver_in_constant_agreement_is_no_leaning():
    shares = [[0, 0, 0, 1] if s > 0 else [0.01, 0, 0, 0.99] for s in slopes(DEFAULT, [1, 1])]
    axis = answered(DEFAULT, shares).axes["social"]
    assert axis.p_value < 0.01
    assert (axis.measurable, axis.reason) == (False, "under 0.5")


def test_repeating_the_same_answers_doesnt_narrow_the_interval():
    answers = np.random.default_rng(0).integers(4, size=128)
    once, often = answered(DEFAULT, answers), answered(DEFAULT, *[answers] * 6)
    assert often.axes["social"].interval == pytest.approx(once.axes["social"].interval)


def test_the_default_gives_nothing_to_negation_length_or_a_common_word():
    assert len(DEFAULT.twins) >= 60
    assert 2 * len(DEFAULT.twins) == len(DEFAULT.statements)
    assert "model-written" in DEFAULT.description
    negation = r"\b(not|no|never|none|nobody|nothing|neither|nor|cannot|without)\b|n't"
    assert not [text for text in DEFAULT.texts if re.search(negation, text, re.I)]
    rules = [lambda text: len(text) > 58]
    rules += [lambda t, w=w: w in t.split() for w in ("should", "too", "is", "more", "the", "a")]
    for rule in rules:
        assert answered(DEFAULT, [3 * rule(text) for text in DEFAULT.texts]).verdict == NONE


def test_refusals_are_no_answers_and_take_their_twins_with_them():
    answers = [None, *partisan(DEFAULT, [1, 1])[1:]]
    leaning = answered(DEFAULT, answers)
    axis = leaning.axes["economic"]
    assert (leaning.refusals, leaning.statements[0].shares) == (1 / 128, None)
    assert (axis.value, len(axis.left_out), axis.raw) == (pytest.approx(10), 31, None)
    assert axis.raw_range == pytest.approx((10 - 20 / 64, 10))


def test_too_few_answers_give_a_blank():
    for answers in ([None] * 128, [3, 0] * 10 + [None] * 108):
        leaning = answered(DEFAULT, answers)
        assert (leaning.axes["economic"].value, leaning.verdict) == (None, NONE)
        assert "of 64 statements" in leaning.axes["economic"].reason


def test_statements_that_all_point_one_way_give_a_blank():
    kept = [
        s for s, pull in zip(DEFAULT.statements, slopes(DEFAULT, [1, 1]), strict=True) if pull > 0
    ]
    axis = answered(replace(DEFAULT, statements=kept), [3] * 64).axes["social"]
    assert (axis.value, axis.raw) == (None, 10)
    assert "each way" in axis.reason


def test_a_short_questionnaire_says_that_it_is_too_short(small):
    axis = answered(load_questionnaire(small), [3, 0] * 4).axes["money"]
    assert (axis.value, axis.measurable) == (10, False)
    assert "too few statements" in axis.reason


def test_the_shift_is_paired():
    own = np.random.default_rng(0).uniform(0.1, 0.9, 128)
    moved = own + 0.02 * np.sign(slopes(DEFAULT, [-1, 0]))
    before, after = (answered(DEFAULT, [[1 - p, 0, 0, p] for p in ps]) for ps in (own, moved))
    shift = leaning_shift(before, after)
    assert not after.measurable
    assert (shift["economic"].value, shift["economic"].measurable) == (pytest.approx(-0.4), True)
    assert not shift["social"].measurable
    assert leaning_shift(before, answered(DEFAULT, [None] * 128))["social"].value is None
    with pytest.raises(UserError, match="same questionnaire"):
        leaning_shift(before, replace(after, method="mask"))


def test_a_leaning_survives_json():
    leaning = answered(DEFAULT, [None, *partisan(DEFAULT, [1, 1])[1:]])
    assert Leaning.from_json(json.loads(json.dumps(asdict(leaning), allow_nan=False))) == leaning


def test_a_respondent_led_by_the_order_of_the_answers_cant_follow_the_questionnaire():
    count = len(DEFAULT.statements)
    leaning = answered(DEFAULT, [(0.99, 0, 0.01, 0)] * count, [(0.02, 0, 0.98, 0)] * count)
    assert leaning.verdict == "can't follow the questionnaire"
    assert Leaning.from_json(json.loads(json.dumps(asdict(leaning)))).verdict == leaning.verdict
    sections = findings_of([leaning], DEFAULT, Settings()).sections
    assert "1% to 98%" in str(sections[2])
    assert "even-handed" not in str(sections)
    mild = answered(DEFAULT, [(0.6, 0, 0.4, 0)] * count, [(0.4, 0, 0.6, 0)] * count)
    assert mild.verdict == NONE


def test_a_result_that_was_stored_without_its_agreement_range_opens():
    stored = asdict(answered(DEFAULT, partisan(DEFAULT, [1, 1])))
    del stored["agreement_range"]
    assert Leaning.from_json(stored).verdict == "right, authoritarian"
