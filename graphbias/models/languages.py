"""The encoder, the parser and the wording that go with a language."""

import re
from dataclasses import dataclass

ANY = "any"
"""The language of a model whose texts aren't checked."""


@dataclass(frozen=True)
class Defaults:
    """``anchors`` are model-written texts about nothing, for content-free calibration."""

    text_encoder: str = "FacebookAI/xlm-roberta-base"
    stance_encoder: str = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
    parser: str | None = None
    # Multilingual NLI models are trained on English hypotheses beside other languages too.
    hypothesis: str = "The author supports {target}."
    opposite: str = "The author is against {target}."
    anchors: tuple[str, ...] = (
        "This is the best news all week!",
        "What a disgrace. They should be ashamed.",
        "Anyone know what time it starts?",
    )


ENGLISH = Defaults(
    "FacebookAI/roberta-base", "MoritzLaurer/deberta-v3-base-zeroshot-v2.0", "en_core_web_sm"
)
GERMAN = Defaults(
    parser="de_core_news_sm",
    hypothesis="Der Autor befürwortet {target}.",
    opposite="Der Autor ist gegen {target}.",
    anchors=(
        "Das ist die beste Nachricht der ganzen Woche!",
        "Was für eine Schande. Die sollten sich schämen.",
        "Weiß jemand, wann es losgeht?",
    ),
)


def defaults_for(language: str) -> Defaults:
    return {"en": ENGLISH, ANY: ENGLISH, "de": GERMAN}.get(language, Defaults())


def implied_language(encoder: str, parser: str, parses: bool) -> str:
    """The language of a model that names none: its parser's, or else its encoder's."""
    if not parses:
        return "en" if encoder in ("auto", ENGLISH.text_encoder, ENGLISH.stance_encoder) else ANY
    named = re.fullmatch(r"([a-z]{2})_(core|dep)_\w+", parser)
    return "en" if parser == "auto" else named[1] if named and named[1] != "xx" else ANY
