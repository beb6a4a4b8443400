"""Labels as people type and code them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

import pandas as pd

from graphbias.data.messages import counted, first_few
from graphbias.data.values import without_missing
from graphs.support import progress
from graphs.support.errors import UserError
from graphs.support.labels import label_key

_DROP = ("", "drop")
_EXAMPLE = "pro=favor,anti=against,unclear=drop"


def parse_labels(text: str | None) -> dict[str, str]:
    """What ``--labels`` says. A comma that no ``=`` follows belongs to the next old label."""
    pairs, start = [], ""
    for part in text.rstrip(", ").split(",") if text is not None else ():
        old, equals, new = (start + part).rpartition("=")
        start = "" if equals else f"{start}{part},"
        pairs += [(old.strip(), new.strip())] * bool(equals)
    if start or not all(old for old, _ in pairs):
        raise UserError(f"--labels is {text!r}. Give OLD=NEW pairs, as in {_EXAMPLE}.")
    if len({label_key(old) for old, _ in pairs}) < len(pairs):
        raise UserError(f"--labels {text} names one label twice. Give each once.")
    return dict(pairs)


def recoded(labels: pd.Series, mapping: Mapping[str, str]) -> pd.Series:
    """Labels as ``mapping`` renames them, each in one spelling. One that it drops is missing.

    ``NA`` and its like become blanks, unless ``mapping`` names them.
    """
    given, labels = labels, without_missing(labels, but=mapping)
    if marks := given[given != labels].unique().tolist():
        progress.note(no_label_note(marks))
    counts = _commonest_first(labels)
    renamed = {label_key(old): new for old, new in mapping.items()}
    _check_mapping(mapping, counts.index.tolist())
    commonest = {label_key(new): new for new in mapping.values()}
    spelling: dict[str, str | None] = {"": ""}
    merged = []
    for label in counts.index:
        if (key := label_key(label)) in renamed:
            spelling[label] = None if renamed[key] in _DROP else renamed[key]
        else:
            spelling[label] = commonest.setdefault(key, label)
            merged += [f"{label!r} as {spelling[label]!r}"] * (spelling[label] != label)
    if merged:
        progress.note(f"Reading the label {first_few(merged, 20)}.")
    if dropped := [label for label, new in spelling.items() if new is None]:
        rows = counted(counts[dropped].sum(), "row")
        progress.note(f"Dropping {rows} labelled {', '.join(map(repr, dropped))}.")
    return labels.map(spelling).astype(labels.dtype) if merged or mapping else labels


def spellings(names: Iterable[str]) -> dict[str, str]:
    """The commonest spelling of each name, by its `label_key`."""
    return {label_key(name): name for name, _ in reversed(Counter(names).most_common())}


def respelled(names: Iterable[str], spelled: Mapping[str, str]) -> list[str]:
    names = list(names)
    new = {name: spelled.get(label_key(name), name) for name in set(names)}
    return [new[name] for name in names]


def in_one_spelling(names: pd.Series, role: str) -> pd.Series:
    """Each name in its commonest spelling: ``Tolls.`` as ``tolls``. The note calls it ``role``."""
    distinct = _commonest_first(names).index
    spelling = dict(zip(distinct, respelled(distinct, spellings(distinct)), strict=True))
    if not (merged := [f"{old!r} as {new!r}" for old, new in spelling.items() if old != new]):
        return names
    progress.note(f"Reading the {role} {first_few(merged, 5)}.")
    return names.map(spelling | {"": ""}).astype(names.dtype)


def no_label_note(marks: list[str]) -> str:
    return (
        f"Reading {first_few([repr(mark) for mark in marks], 5)} as no label. "
        f"If it is a class, give it a name among the labels, as in {marks[0]}=other."
    )


def _commonest_first(names: pd.Series) -> pd.Series:
    counts = names.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return counts[counts.index != ""]


def _check_mapping(mapping: Mapping[str, str], labels: list[str]) -> None:
    """A small file may lack one of the labels. But a slip of the pen must not pass."""
    if not (mapping and labels):
        return
    found = {label_key(label): label for label in reversed(labels)}
    known = {label_key(label) for label in (*mapping, *mapping.values())}
    others = {key: label for key, label in found.items() if key not in known}
    missing = [old for old in mapping if label_key(old) not in found]
    for old in missing:
        if near := get_close_matches(label_key(old), others, n=1, cutoff=0.75):
            raise UserError(
                f"--labels names {old!r}, which no row has. Did you mean {others[near[0]]!r}?"
            )
    if missing and others and len(missing) == len(mapping):
        raise UserError(
            f"--labels names {first_few(missing, 5)}, but the labels are: {first_few(labels, 20)}."
            "\nGive the file's label first, as in OLD=NEW."
        )
    if missing:
        progress.note(f"No row has the label {', '.join(map(repr, missing))}.")
    if others and any(new not in _DROP for new in mapping.values()):
        kept = first_few([repr(label) for label in others.values()], 20)
        progress.note(f"Keeping the label {kept}, which --labels doesn't name.")
