"""When two labels are the same, and which ones mean favor and against."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")
_FAVOR, _AGAINST = ("favor", "favour", "in favor", "in favour"), ("against",)


def label_key(label: str) -> str:
    """The same for labels that differ only in how they were typed, or saved: as 1 and 1.0."""
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
    if whole := WHOLE_NUMBER.fullmatch(key):
        return whole[1]
    return key.removesuffix(".") if key[:1].isalpha() else key


def matching_labels(wanted: Hashable, classes: Iterable[Hashable]) -> list[Hashable]:
    """The classes that ``wanted`` names, the closest first.

    ``1`` and ``"1"`` are the same, as a file can't say which. So are the spellings of "favor",
    unless the classes hold the very one that was asked for.
    """
    classes, key = list(classes), label_key(str(wanted))
    found = [c for c in classes if c == wanted or label_key(str(c)) == key]
    if not found and key in _FAVOR:
        found = [c for c in classes if label_key(str(c)) in _FAVOR]
    return sorted(found, key=lambda label: (label != wanted, str(label) != str(wanted)))


def find_poles(
    classes: Iterable[Hashable], favor: Hashable | None = None, against: Hashable | None = None
) -> tuple[list[Hashable], list[Hashable]]:
    """The classes that mean favor, and against: those named, or else those spelled so."""
    classes = list(classes)

    def find(named: Hashable | None, spellings: tuple[str, ...]) -> list[Hashable]:
        if named is not None:
            return matching_labels(named, classes)
        return [label for label in classes if label_key(str(label)) in spellings]

    return find(favor, _FAVOR), find(against, _AGAINST)
