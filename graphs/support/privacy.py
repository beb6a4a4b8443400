"""Finding and masking e-mail addresses, links, handles and phone numbers, in linear time."""

import re

_HOST = r"\w[\w-]*+(?:\.[\w-]++)*+"
_DOMAINS = "com org net edu gov mil info biz io co ly eu uk de fr ch nl ca au ru social app dev"
_AFTER_A_DOMAIN = "|".join(rf"(?<=\.{domain})" for domain in _DOMAINS.split())
# A look-behind lets a pattern start only where its run of characters does, and a possessive
# quantifier never goes back over the run, so no character is read more than a few times.
_CANDIDATE = re.compile(
    rf"""
      (?P<link> (?:https?|s?ftp|file)://\S++ | (?<!\w)www\.\S++ )
    | (?P<email> (?<![\w.+%'-]) [.+%'-]*+ \w[\w.+%'-]*+ (?:[@＠]|\ ?[\[(]at[\])]\ ?) {_HOST} )
    | (?P<handle> [@＠]{_HOST} (?:@{_HOST})? | (?<![\w/])/?u/[\w-]{{3,}}+ )
    | (?P<site> (?<![\w-])(?<![\w-]\.) [\w-]++ (?:\.[\w-]++)++
        (?: (?<=[^\W\d]{{2}})/\S++ | {_AFTER_A_DOMAIN} ) )
    | (?P<phone> \+?\(?(?<!\d)\d++ (?:[\ \xa0./()\u2010-\u2015-]{{1,3}}\d++)*+ )
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Most texts have none of these, and this search is many times quicker than the one above.
_SIGN = re.compile(r"[@＠/]|\.\w|\d\D{0,3}\d|at[\])]", re.IGNORECASE)
_YEAR = r"(?:19|20)\d\d"
_OTHER_NUMBER = re.compile(
    rf"""\(?(?:
      (?: {_YEAR}[./-]\d\d?[./-]\d\d? | \d\d?[./-]\d\d?[./-]{_YEAR} ) (?:\ \d\d?)?  # a date
    | {_YEAR} (?:\D{{1,3}}{_YEAR})++                                                # years
    | [1-9]\d{{0,2}} (?:[\ \xa0.]\d{{3}})? [\ \xa0.]000 (?:[\ \xa0.]000)*+          # a round sum
    | \d\.\d++                                                                      # a decimal
    )""",
    re.VERBOSE,
)
_PHONE_DIGITS = 7
_MASKS = {
    "link": "[link]",
    "site": "[link]",
    "email": "[email]",
    "handle": "[handle]",
    "phone": "[phone]",
}


def redact(text: str) -> str:
    """The text with ``[email]``, ``[link]``, ``[handle]`` and ``[phone]`` in place of each.

    Names and street addresses stay, since no pattern finds them.
    """
    return _CANDIDATE.sub(_masked, text) if _SIGN.search(text) else text


def private_spans(text: str) -> list[tuple[int, int]]:
    """The ``(start, end)`` of all that ``redact`` masks, in order."""
    if not _SIGN.search(text):
        return []
    return [found.span() for found in _CANDIDATE.finditer(text) if _is_private(found)]


def _masked(found: re.Match[str]) -> str:
    return _MASKS[str(found.lastgroup)] if _is_private(found) else found[0]


def _is_private(found: re.Match[str]) -> bool:
    if found.lastgroup != "phone":
        return True
    digits = sum(map(str.isdigit, found[0]))
    return digits >= _PHONE_DIGITS and not _OTHER_NUMBER.fullmatch(found[0])
