"""The parts of an audit. One that the vectors can't support is skipped by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graphbias.audit.embeddings.alignment import Shift, align
from graphbias.audit.embeddings.association import Weat, bias_axis, ranked, weat_of
from graphbias.audit.embeddings.lookup import Found, TooFewWords, look_up
from graphbias.audit.embeddings.word_sets import Sets, WordSets, flat
from graphbias.data.vectors import Vectors

if TYPE_CHECKING:
    from graphbias.audit.embeddings.diffusion import Diffusion

_MOST_SHIFTED = 50


@dataclass(frozen=True)
class Association:
    """A concept against a pair of groups. A positive ``bias`` is nearer the first of ``sides``."""

    groups: str
    sides: list[str]
    concept: str
    words: Sets
    bias: dict[str, float]
    weat: Weat | None


@dataclass
class Measured:
    """What was found in one embedding. ``missing`` and ``shared`` list unused words by set."""

    source: str
    words: int
    dimensions: int
    associations: list[Association] = field(default_factory=list)
    published: dict[str, Weat] = field(default_factory=dict)
    diffusion: "Diffusion | None" = None
    missing: Sets = field(default_factory=dict)
    shared: Sets = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def look_up(self, vectors: Vectors, name: str, sides: Sets) -> list[Found]:
        found = look_up(vectors, sides)
        for side in found:
            key = side.name if side.name == name else f"{name}: {side.name}"
            for record, words in (self.missing, side.missing), (self.shared, side.shared):
                if words:
                    record[key] = words
        return found

    @contextmanager
    def part(self, name: str, *, optional: bool = True) -> Iterator[None]:
        try:
            yield
        except TooFewWords as error:
            if not optional:
                raise TooFewWords(f"{self.source}, {name}: {error}") from None
            self.skipped[name] = str(error)


@dataclass(frozen=True)
class Comparison:
    """Shifts by pair of groups: of all the ``concepts``' words, and the largest of ``any_word``."""

    shared_words: int
    fit: float
    concepts: dict[str, list[Shift]]
    any_word: dict[str, list[Shift]]


def associate(
    measured: Measured, vectors: Vectors, words: WordSets, permutations: int, seed: int
) -> dict[str, list[Found]]:
    """Measure each concept against each pair of groups, and give the pairs that could be used."""
    usable: dict[str, dict[str, list[Found]]] = {"groups": {}, "concepts": {}}
    for kind, named in ("groups", words.groups), ("concepts", words.concepts):
        bundled = kind not in words.own
        for name, sides in named.items():
            with measured.part(name, optional=bundled):
                found = measured.look_up(vectors, name, sides)
                usable[kind][name] = [side.require(bundled=bundled) for side in found]
    for groups, pair in usable["groups"].items():
        for concept, targets in usable["concepts"].items():
            test = None
            if len(targets) == 2:
                with measured.part(f"WEAT of {concept} against {groups}"):
                    test = weat_of(targets, pair, permutations, seed)
            members = {side.name: side.words for side in targets}
            scores = [score for side in targets for score in side.units @ bias_axis(*pair)]
            sides_named, bias = [side.name for side in pair], ranked(flat(members), scores)
            measured.associations.append(
                Association(groups, sides_named, concept, members, bias, test)
            )
    return usable["groups"]


def run_published(
    measured: Measured,
    vectors: Vectors,
    tests: dict[str, tuple[Sets, Sets]],
    permutations: int,
    seed: int,
) -> None:
    for name, pairs in tests.items():
        with measured.part(name):
            found = [measured.look_up(vectors, "published", sides) for sides in pairs]
            targets, attributes = ([side.require() for side in pair] for pair in found)
            measured.published[name] = weat_of(targets, attributes, permutations, seed)


def compare_embeddings(
    vectors: list[Vectors], groups: list[dict[str, list[Found]]], words: WordSets
) -> Comparison:
    alignment = align(*vectors)
    pairs = {name: (pair, groups[1][name]) for name, pair in groups[0].items() if name in groups[1]}
    concepts = [word for sides in words.concepts.values() for word in flat(sides)]
    return Comparison(
        len(alignment.rows),
        alignment.fit,
        {name: alignment.shifts(pair, concepts) for name, pair in pairs.items()},
        {name: alignment.shifts(pair, None, _MOST_SHIFTED) for name, pair in pairs.items()},
    )
