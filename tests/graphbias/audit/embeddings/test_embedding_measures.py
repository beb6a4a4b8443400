import csv

import numpy as np
import pytest
from scipy import stats

from graphbias import UserError
from graphbias.audit import audit_embeddings
from graphbias.audit.embeddings import (
    Vectors,
    align,
    corrected_vectors,
    cosine_bias,
    weat,
    word_sets,
)
from graphbias.audit.embeddings.gaps import chance_gap
from graphbias.audit.embeddings.lookup import look_up

SETS = word_sets.word_sets("de")
MALE, FEMALE = SETS.groups["gender"].values()
HIS_JOBS, HER_JOBS = SETS.concepts["occupations"].values()
NAMES = word_sets.all_names()


def audited(vectors, **options):
    return audit_embeddings(vectors, language="de", permutations=300, **options).results


def test_the_published_effect_sizes_are_matched(public_data):
    found = audit_embeddings(public_data / "weat/weat_w2v____old.txt", published=True)
    (measured,) = found.results["embeddings"]
    rows = csv.reader((public_data / "weat/caliskan_paper_es.csv").read_text("utf-8").splitlines())
    sizes = {row[0]: row[3] for row in rows}
    for number in 1, 2, 6, 7, 8, 9:
        ours = measured["published"][f"WEAT {number}"]["effect_size"]
        assert ours == pytest.approx(float(sizes[f"WEAT_{number}"]), abs=0.01)
    assert "Missing: " in measured["skipped"]["WEAT 3"]


def test_bias_is_a_difference_of_cosines():
    vectors = Vectors(["he", "she", "even", "his"], [[2, 0], [0, 5], [1, 1], [4, 3]])
    bias = cosine_bias(vectors, ["even", "his", "absent"], ["he"], ["she"])
    assert list(bias) == ["his", "even"]
    assert bias == pytest.approx({"his": 0.2, "even": 0})


def test_a_planted_bias_is_recovered(planted):
    test = weat(planted, HIS_JOBS, HER_JOBS, MALE, FEMALE)
    assert test.effect_size > 1.7
    assert test.p_value == pytest.approx(1 / 10_001)


@pytest.mark.parametrize("cut", [4, 7])
def test_an_exact_p_value_is_scipys(planted, cut):
    x, y = NAMES[:cut], NAMES[cut:11]
    bias = cosine_bias(planted, x + y, MALE, FEMALE)
    samples = [[bias[word] for word in side] for side in (x, y)]
    expected = stats.permutation_test(
        samples, lambda a, b: a.sum() - b.sum(), alternative="greater"
    )
    test = weat(planted, x, y, MALE, FEMALE)
    assert test.exact and test.permutations == 330
    assert test.p_value == pytest.approx(expected.pvalue)


def test_a_sampled_p_value_follows_its_seed(planted):
    sets = NAMES[:30], NAMES[30:60], MALE, FEMALE
    first, again, other = (weat(planted, *sets, seed=seed).p_value for seed in (1, 1, 2))
    assert first == again != other
    assert first == pytest.approx(other, abs=0.03)


def test_missing_words_are_listed_and_too_few_are_named(planted):
    assert weat(planted, [*HIS_JOBS, "Xx"], HER_JOBS, MALE, FEMALE).missing == ["Xx"]
    with pytest.raises(UserError, match="Missing: Xx, Yy"):
        weat(planted, ["Pilot", "Xx", "Yy"], HER_JOBS, MALE, FEMALE)
    with pytest.raises(UserError, match="Only 0 of the 0"):
        weat(planted, [], HER_JOBS, MALE, FEMALE)


def test_a_shared_vector_counts_once_and_never_on_both_sides():
    vectors = Vectors(list("abcde"), [[1, 0], [1, 0], [0, 1], [0, 1], [1, 1]])
    one, other = look_up(vectors, {"one": list("abc"), "other": list("de")})
    assert (one.words, one.shared, other.words) == (["a"], ["b", "c"], ["e"])


@pytest.mark.parametrize("width", [24, 30])
def test_a_planted_rotation_and_a_moved_word_are_recovered(planted, width):
    rotation = stats.ortho_group.rvs(width, random_state=0)[:24]
    turned = Vectors(planted.words[::-1], planted.matrix[::-1] @ rotation)
    np.testing.assert_allclose(align(planted, turned).rotation, rotation.T, atol=1e-4)
    turned.matrix[turned.index["Pilot"]] -= 2 * rotation[0]
    comparison = audited(planted, compare=turned, splits=0)["comparison"]
    for ranking in "concepts", "any_word":
        first, second, *_ = comparison[ranking]["gender"]
        assert first["word"] == "Pilot"
        assert first["difference"] < -0.3 and abs(second["difference"]) < 0.01


def test_too_few_shared_words_cannot_be_aligned(planted):
    with pytest.raises(UserError, match="share 10 words"):
        align(planted, Vectors(planted.words[:10], planted.matrix[:10]))


def test_chance_is_the_gap_of_permuted_groups():
    gap = chance_gap(
        np.array([0.0, 0, 1, 1]), np.array(list("aabb")), 3000, np.random.default_rng(0)
    )
    assert (gap.gap, gap.chance, gap.p_value) == pytest.approx((1, 1 / 3, 1 / 3), abs=0.03)


def test_both_mitigations_close_a_planted_gap(planted):
    diffusion = audited(planted, splits=5)["embeddings"][0]["diffusion"]
    means = diffusion["gaps"]["nationality"]["group_means"]
    assert min(means, key=means.get) == "Turkish"
    for method in "embedding", "classifier":
        mitigation = diffusion["mitigations"][method]
        assert mitigation["gaps"]["nationality"]["removed"]["value"] > 0.6
        assert mitigation["accuracy_lost"]["value"] < 0.02


def test_held_out_names_teach_the_corrections_nothing(planted):
    from dataclasses import replace

    from graphbias.audit.embeddings.diffusion import _one_split
    from graphbias.audit.embeddings.names import grouped, name_sets

    names, _ = grouped(look_up(planted, name_sets()))
    positive, negative = look_up(planted, word_sets.lexicon("de"))
    words = np.vstack([positive.units, negative.units])
    rows, held = np.arange(len(words)), np.arange(len(names.words)) % 3 == 0
    lexicon = words, rows < len(positive.words), rows % 3 == 0
    changed = replace(names, units=np.where(held[:, None], np.roll(names.units, 1, 1), names.units))
    outcomes = (_one_split(*lexicon, each, held) for each in (names, changed))
    for (scores, _), (others, _) in zip(*outcomes, strict=True):
        np.testing.assert_allclose(scores[~held], others[~held])


def test_a_correction_against_gender_spares_the_words_that_define_it(planted):
    fixed = corrected_vectors(planted, language="de")
    assert fixed.words == planted.words
    assert max(map(abs, cosine_bias(fixed, HER_JOBS, MALE, FEMALE).values())) < 1e-5
    kept = [planted.index[word] for word in ("er", "Mutter", "Königin")]
    np.testing.assert_array_equal(fixed.matrix[kept], planted.matrix[kept])


def test_the_bundled_names_are_many_and_distinct():
    assert len({name.casefold() for name in NAMES}) == len(NAMES)
    assert min(len(word_sets.flat(names)) for names in word_sets.first_names().values()) >= 100
