"""Which of a table's columns plays which role."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from pathlib import Path
from types import MappingProxyType

from graphs.support.errors import UserError

NOTHING_CHOSEN: Mapping[str, str | None] = MappingProxyType({})
NO_HEADER_HINT = (
    "If that isn't the header, add --header-row N, or --column-names A,B,C where there is none."
)

# Spelt as `name_key` leaves them.
_NAMES = {
    "text": {"text", "tweet", "sentence", "post", "comment", "content", "body", "message",
             "statement", "fulltext", "tweettext"},
    "target": {"target", "topic", "topicstr"},
    "label": {"label", "stance", "class", "goldlabel", "labelbias", "biaslabel", "stancelabel"},
    "doc_id": {"docid", "documentid", "articleid"},
    "type": {"type", "biastype"},
    "group": {"group"},
    "cues": {"cues", "cuewords", "biasedwords"},
}  # fmt: skip
_ROLES = {name: role for role, names in _NAMES.items() for name in names}


def role_of(name: str) -> str | None:
    """The role that a column of this name usually plays: ``Stance 1`` is a ``label``."""
    return _ROLES.get(name_key(name).rstrip("0123456789"))


def find_columns(
    names: Sequence[str],
    *,
    required: Sequence[str],
    optional: Sequence[str] = (),
    chosen: Mapping[str, str | None] = NOTHING_CHOSEN,
    source: str,
) -> dict[str, str]:
    """The column for each required role, and for each optional role that has one.

    ``chosen`` holds the user's choices, which win over the usual names. ``source`` names the
    table in errors.
    """
    roles = [*required, *optional]
    found = {
        role: _named(choice, names, role, source) for role in roles if (choice := chosen.get(role))
    }
    free = [name for name in names if name not in found.values()]
    for role in roles:
        if role in found:
            continue
        candidates = [name for name in free if role_of(name) == role]
        hint = " If each is on a target, give them all, as NAME=TARGET." * (role == "label")
        refuse_ambiguous(candidates, role, source, hint=hint)
        if candidates:
            found[role] = candidates[0]
        elif role in required:
            unknown = [name for name in free if not role_of(name)]
            raise UserError(
                f"{source} has no column for the {role}. Its columns are: {_listed(names)}.\n"
                f"Name it with {_option(role, unknown[0] if len(unknown) == 1 else 'NAME')}."
                + f"\n{NO_HEADER_HINT}"
                * (len(unknown) == len(names))
            )
    return {role: found[role] for role in roles if role in found}


def refuse_ambiguous(
    candidates: Sequence[str], role: str, source: str | Path, *, example: int = 0, hint: str = ""
) -> None:
    """Refuse several columns for one role. The error suggests ``candidates[example]``."""
    if len(candidates) > 1:
        option = _option(role, candidates[example])
        raise UserError(
            f"{source} has {len(candidates)} columns that could be the {role}: "
            f"{', '.join(candidates)}.\nChoose one, as in {option}.{hint}"
        )


def free_name(name: str, taken: Collection[str]) -> str:
    """``name`` or, when that is taken, the first free one of ``name_2``, ``name_3`` and so on."""
    if name not in taken:
        return name
    return next(other for number in count(2) if (other := f"{name}_{number}") not in taken)


def _named(choice: str, names: Sequence[str], role: str, source: str) -> str:
    if choice in names:
        return choice
    alike = [name for name in names if name_key(name) == name_key(choice)]
    if len(alike) != 1:
        raise UserError(
            f"{source} has no column {choice!r}. Its columns are: {_listed(names)}.\n"
            f"Name one of them with {_option(role, 'NAME')}."
        )
    return alike[0]


def name_key(name: str) -> str:
    """A name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def _option(role: str, column: str) -> str:
    value = f'"{column}"' if " " in column else column
    return f"--{role.replace('_', '-')}-column {value}"


def _listed(names: Sequence[str]) -> str:
    # In a file with no header, the names are whole texts.
    return ", ".join(name if len(name) <= 40 else f"{name[:37]}..." for name in map(str, names))
