"""The error for a user's mistake."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Something that the user can put right. The message gives the value, the cause and the fix.

    The command line prints the message alone and exits with 2.
    """


def suggest(word: str, valid: Iterable[str]) -> str:
    """A sentence that names the nearest valid word or, when none is near, all of them."""
    choices = sorted(valid)
    nearest = get_close_matches(word, choices, n=1)
    return f"Did you mean {nearest[0]}?" if nearest else f"The choices are: {', '.join(choices)}."
