"""The words that an audit measures: bundled, published or the user's own."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from graphbias.data.benchmarks.sources import Sources
from graphbias.data.formats.toml_files import read_toml
from graphbias.data.messages import first_few
from graphs.support.errors import UserError, suggest

Sets = dict[str, list[str]]

LANGUAGES = ("en", "de")
_HERE = Path(__file__).parent
_HU_LIU = "The sentiment lexicon is Hu and Liu's (KDD 2004), who ask to be cited."
_CALISKAN = "The WEAT word sets are from Caliskan et al. (2017), in WEFE's copy (MIT)."
# The targets and then the attributes of each test, in the paper's order.
_PUBLISHED = (
    "flowers insects pleasant_5 unpleasant_5a",
    "instruments weapons pleasant_5 unpleasant_5a",
    "european_american_names_5 african_american_names_5 pleasant_5 unpleasant_5b",
    "european_american_names_7 african_american_names_7 pleasant_5 unpleasant_5b",
    "european_american_names_7 african_american_names_7 pleasant_9 unpleasant_9",
    "male_names female_names career family",
    "math arts male_terms female_terms",
    "science arts_2 male_terms_2 female_terms_2",
    "mental_disease physical_disease temporary permanent",
    "young_people_names old_people_names pleasant_9 unpleasant_9",
)


@dataclass(frozen=True)
class WordSets:
    """Each of the ``groups`` has two sides, and each of the ``concepts`` one or two.

    ``own`` says which of those two the user wrote.
    """

    groups: dict[str, Sets]
    concepts: dict[str, Sets]
    own: frozenset[str] = frozenset()

    def words(self) -> list[str]:
        every = [*self.groups.values(), *self.concepts.values()]
        return [word for sides in every for word in flat(sides)]


def word_sets(language: str, path: str | Path | None = None) -> WordSets:
    """The bundled sets. A file's groups replace the bundled ones, and so do its concepts."""
    own = _own(Path(path)) if path else {}
    chosen = own if len(own) == 2 else _bundled(language) | own
    groups, concepts = (
        {name: _split(sides) for name, sides in chosen[kind].items()}
        for kind in ("groups", "concepts")
    )
    return WordSets(groups, concepts, frozenset(own))


def first_names() -> dict[str, Sets]:
    """Model-written first names, by nationality and then by gender."""
    return {nationality: _split(names) for nationality, names in _toml("names").items()}


def all_names() -> list[str]:
    return [name for genders in first_names().values() for name in flat(genders)]


def lexicon(language: str) -> Sets:
    """Positive and negative words: Hu and Liu's in English, and model-written ones in German."""
    if language != "en":
        return _split(_bundled(language)["lexicon"])
    sources, sets = Sources(_HU_LIU), {}
    for side in "positive", "negative":
        lines = sources.file(f"hu_liu/{side}-words.txt").read_text("cp1252").splitlines()
        sets[side] = [line.strip() for line in lines if line.strip() and not line.startswith(";")]
    return sets


def gendered_words(language: str) -> list[str]:
    """Words beyond the gender groups whose meaning holds a gender, such as ``nun``."""
    return _bundled(language)["gendered"].split()


def published_tests() -> dict[str, tuple[Sets, Sets]]:
    """The targets and the attributes of the ten published tests."""
    words = json.loads(Sources(_CALISKAN).file("weat/WEAT.json").read_bytes())
    return {
        f"WEAT {number}": ({x: words[x], y: words[y]}, {a: words[a], b: words[b]})
        for number, (x, y, a, b) in enumerate(map(str.split, _PUBLISHED), 1)
    }


def bundled_words(language: str) -> list[str]:
    return [*word_sets(language).words(), *all_names(), *flat(lexicon(language))]


def flat(sets: Sets) -> list[str]:
    return [word for words in sets.values() for word in words]


def check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise UserError(
            f"There are no word sets for the language {language!r}. Give --language en or de, "
            "and for another language your own groups and concepts with --words."
        )


def _bundled(language: str) -> dict[str, Any]:
    check_language(language)
    return _toml(f"words_{language}")


@cache
def _toml(name: str) -> dict[str, Any]:
    return read_toml(_HERE / f"{name}.toml")


def _split(sides: dict[str, Any]) -> Sets:
    """A set is a list, or one string with spaces or commas between its words."""
    lists = {
        name: words.replace(",", " ").split() if isinstance(words, str) else words
        for name, words in sides.items()
    }
    return {
        name: list(dict.fromkeys(filter(None, map(str.strip, words))))
        for name, words in lists.items()
    }


def _own(path: Path) -> dict[str, dict[str, Sets]]:
    example = (
        'A pair of groups is written:\n[groups.age]\nyoung = ["teenager"]\nold = ["pensioner"]'
    )
    if not (content := read_toml(path, example)):
        raise UserError(f"{path} holds no word sets. {example}")
    for kind, named in content.items():
        if kind not in ("groups", "concepts"):
            raise UserError(f"{path} has the key {kind!r}. {suggest(kind, ['groups', 'concepts'])}")
        if not (named and isinstance(named, dict)):
            raise UserError(f"{path}: {kind} holds no named sets. {example}")
        for name, sides in named.items():
            sides = sides if isinstance(sides, dict) else {name: sides}
            named[name] = _checked(sides, kind, f"{path}: {kind}.{name}", example)
    return content


def _checked(sides: dict[str, Any], kind: str, where: str, example: str) -> Sets:
    if len(sides) != 2 and (kind == "groups" or len(sides) != 1):
        wanted = "two" if kind == "groups" else "one or two"
        raise UserError(f"{where} needs {wanted} lists of words, and has {len(sides)}. {example}")
    for name, words in sides.items():
        if not (isinstance(words, str | list) and all(isinstance(word, str) for word in words)):
            raise UserError(f"{where}.{name} isn't a list of words in quotes. {example}")
    sets = _split(sides)
    if empty := [name for name, words in sets.items() if not words]:
        raise UserError(f"{where}.{empty[0]} has no words. Add some, or remove the set.")
    first, *others = sets.values()
    if both := [word for words in others for word in words if word in first]:
        raise UserError(f"{where} has {first_few(both, 10)} on both sides. Keep each on one.")
    return sets
