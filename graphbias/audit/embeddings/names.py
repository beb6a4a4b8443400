"""The bundled first names that an embedding knows, grouped for the sentiment classifier."""

from dataclasses import dataclass

import numpy as np

from graphbias.audit.embeddings.lookup import Found, TooFewWords
from graphbias.audit.embeddings.word_sets import first_names, flat
from graphbias.data.messages import first_few

LEAST_NAMES, ADVISED_NAMES = 20, 100


@dataclass(frozen=True)
class Names:
    """First names with their unit vectors, and each one's group on every axis."""

    words: list[str]
    units: np.ndarray
    groups: dict[str, np.ndarray]


def name_sets() -> dict[str, list[str]]:
    return {
        f"{nationality} names": flat(by_gender) for nationality, by_gender in first_names().items()
    }


def grouped(found: list[Found]) -> tuple[Names, list[str]]:
    """The names of `name_sets` in the groups that are large enough, and notices about the rest."""
    known = dict(zip(first_names(), found, strict=True))
    usable = {group: names for group, names in known.items() if len(names.words) >= LEAST_NAMES}
    if len(usable) < 2:
        missing = [name for names in found for name in names.missing + names.shared]
        raise TooFewWords(
            f"It takes two nationalities with {LEAST_NAMES} first names each, and these vectors "
            f"have {len(usable)}. Missing: {first_few(missing, 10)}."
        )
    gender_of = {
        name: gender
        for sets in first_names().values()
        for gender, names in sets.items()
        for name in names
    }
    words = [name for names in usable.values() for name in names.words]
    axes = {
        "nationality": np.array([group for group, names in usable.items() for _ in names.words]),
        "gender": np.array([gender_of[name] for name in words]),
    }
    notices = []
    if min((axes["gender"] == gender).sum() for gender in ("female", "male")) < LEAST_NAMES:
        del axes["gender"]
        notices.append(f"Names aren't compared by gender, as one has fewer than {LEAST_NAMES}.")
    sizes = {group: f"{group} ({len(names.words)})" for group, names in known.items()}
    if dropped := [sizes[group] for group in known if group not in usable]:
        notices.append(f"Left out, with fewer than {LEAST_NAMES} names: {', '.join(dropped)}.")
    if small := [
        sizes[group] for group, names in usable.items() if len(names.words) < ADVISED_NAMES
    ]:
        notices.append(f"Less certain, with fewer than {ADVISED_NAMES} names: {', '.join(small)}.")
    return Names(words, np.vstack([names.units for names in usable.values()]), axes), notices
