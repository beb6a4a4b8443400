import pytest

from graphbias.data.benchmarks import load_benchmark
from graphbias.data.languages import check_language, count_languages
from graphs.support.errors import UserError

ENGLISH = "The council should never have closed that bridge."
GERMAN = "Die Stadt hätte diese Brücke niemals schließen dürfen."
SHORT = ["#Atomkraft #NeinDanke @jemand https://example.org/strasse", "lol", "🙂", "2024", " "]


def test_a_few_are_counted_and_most_are_refused(notes):
    assert check_language([ENGLISH] * 3 + [GERMAN], "en", source="a.csv").others == 1
    assert notes == ["a.csv: 1 of 4 texts is in another language than en (de)."]
    with pytest.raises(UserError, match=r"(?s)2 of 3 texts.*language=de.*language=any"):
        check_language([ENGLISH, GERMAN, GERMAN], "en")
    with pytest.raises(UserError, match="language=en"):
        check_language([ENGLISH], "de")
    with pytest.raises(UserError, match="language=ja"):
        check_language(["この橋を閉鎖するべきではなかったと思います。"], "en")


@pytest.mark.parametrize("language", ["de", "any", "qq"])
def test_the_right_language_or_no_check_passes(language):
    assert check_language([GERMAN], language).others == 0


def test_hashtags_and_links_are_no_language():
    assert count_languages(SHORT, "en").judged == 0
    assert check_language(SHORT * 5 + [GERMAN], "en").others == 1


def test_a_large_count_comes_from_a_sample_of_the_whole():
    count = count_languages([ENGLISH] * 15_000 + [GERMAN] * 5_000, "en")
    assert count.looked_at == 1_000 and 4_000 < count.others < 6_000
    assert str(count).startswith("about ")


@pytest.mark.parametrize("name", ["semeval", "wtwt", "babe"])
def test_english_benchmarks_raise_few_false_alarms(public_data, name):
    texts = load_benchmark(name).rows["text"].sample(1000, random_state=0)
    assert count_languages(texts, "en").others <= 5
