import json

import pytest

import graphbias
from graphbias import StanceClassifier, UserError
from graphbias.models.seen import TrainingTexts, remember_held_out
from graphbias.models.settings import StanceSettings, TextSettings, check_settings


def test_german_sets_the_parser_the_encoder_and_the_wording_together():
    settings = check_settings(StanceSettings, {"language": "de"})
    assert settings.parser == "de_core_news_sm"
    assert settings.encoder == "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    assert settings.hypothesis == "Der Autor befürwortet {target}."
    assert "Woche" in settings.anchors[0]
    assert check_settings(TextSettings, {"language": "de"}).encoder == "FacebookAI/xlm-roberta-base"


def test_what_the_user_names_wins_over_the_language():
    own = {"encoder": "mine", "parser": "de_core_news_lg", "hypothesis": "Für {target}."}
    settings = check_settings(StanceSettings, own | {"language": "de"})
    assert {name: getattr(settings, name) for name in own} == own


@pytest.mark.parametrize(
    ("values", "language"),
    [
        ({}, "en"),
        ({"encoder": "mine"}, "en"),
        ({"graph": "none"}, "en"),
        ({"parser": "fr_core_news_sm"}, "fr"),
        ({"parser": "parsers/mine"}, "any"),
        ({"graph": "none", "encoder": "mine"}, "any"),
    ],
)
def test_an_unnamed_language_follows_from_the_parser_or_the_encoder(values, language):
    assert check_settings(TextSettings, values).language == language


@pytest.mark.parametrize(("language", "fix"), [("German", "two-letter"), ("fr", "parser=NAME")])
def test_a_language_that_cannot_work_is_refused(language, fix):
    with pytest.raises(UserError, match=fix):
        check_settings(TextSettings, {"language": language})


def test_a_model_records_its_language_and_its_training_texts(tiny, posts, tmp_path):
    model = StanceClassifier(**tiny).fit(posts[:24], posts["label"][:24])
    remember_held_out(model.seen_, posts["text"][:1], ["solar power"], ["none"])
    model.save(tmp_path / "model")
    assert graphbias.load(tmp_path / "model").language == "en"
    assert "wonderful" not in str(json.loads((tmp_path / "model/model.json").read_text())["fitted"])
    texts = [posts["text"][0].upper(), posts["text"][0], posts["text"][1], posts["text"][99]]
    found = TrainingTexts.of(tmp_path / "model").overlap(texts, ["solar power", "tolls", "a", "b"])
    assert found.values.tolist() == [[True, "none"], [True, ""], [True, ""], [False, ""]]


def test_python_refuses_another_language_as_the_commands_do(tiny, posts):
    german = [
        f"Die Regierung sollte diese Brücke nicht vor {year} schließen." for year in range(20)
    ]
    model = graphbias.TextClassifier(**tiny)
    with pytest.raises(UserError, match="language=de"):
        model.fit(german, ["a", "b"] * 10)
    model.fit(posts["text"][:24], posts["label"][:24])
    with pytest.raises(UserError, match="20 of 20 texts are in another language than en"):
        model.predict(german)
    assert len(model.set_params(language="any").predict(german)) == 20
