"""A word's lemma, part of speech and entity, read from a spaCy Doc."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from graphs.support.errors import UserError, suggest

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

Columns = dict[str, list[str]]

# For each column: spaCy's attribute, what sets it, and how a token gives it.
_COLUMNS: dict[str, tuple[str, str, Callable[[Token], str]]] = {
    "lemma": ("LEMMA", "a lemmatizer", lambda token: token.lemma_),
    "pos": ("POS", "a tagger", lambda token: token.pos_),
    "entity": (
        "ENT_IOB",
        "an entity recogniser",
        lambda token: f"{token.ent_iob_}-{token.ent_type_}" if token.ent_type else "O",
    ),
}


def checked_columns(names: str | Iterable[str]) -> tuple[str, ...]:
    """The distinct names, sorted."""
    wanted = {names} if isinstance(names, str) else set(names)
    for name in wanted - _COLUMNS.keys():
        raise UserError(f"There is no token column {name!r}. {suggest(str(name), _COLUMNS)}")
    return tuple(sorted(wanted))


def read_columns(doc: Doc, names: Iterable[str]) -> Columns:
    """Each column's value for each word. Whitespace tokens are not words."""
    columns = {}
    for name in names:
        attribute, component, read = _COLUMNS[name]
        if not doc.has_annotation(attribute):
            raise UserError(
                f"The parse of {doc.text[:40]!r} has no {name}. "
                f"Use a pipeline that has {component}, such as en_core_web_sm."
            )
        columns[name] = [read(token) for token in doc if not token.is_space]
    return columns


def joined_columns(parts: list[Columns], names: Iterable[str]) -> Columns:
    """The columns of a text, from those of its parts."""
    return {name: [value for part in parts for value in part[name]] for name in names}
