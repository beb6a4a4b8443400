"""A text's words, without what differs between copies of it."""

import html
import re
import unicodedata

RETWEET = r"(?:\b[rm]t:? ?@\w+:?\s*)+"
"""What a retweet puts before the text, in lower case."""

_OPENING = re.compile(rf"^\W*{RETWEET}")
_LINK = re.compile(r"https?://\S+|pic\.twitter\.com/\S+")
# Punctuation that carries meaning. Each kind becomes a symbol, since symbols are kept.
_MEANINGFUL = re.compile(
    r"(?=[-–.,:;/?])(?:(?P<minus>(?<![\w-])[-–](?=[.$€£]?\d))|(?P<point>(?<=\d)[-–.,:/](?=\d))"
    r"|(?P<smile>[:;]-?\)+)|(?P<frown>:['-]?\(+(?!\w))|(?P<question>\?+))"
)
_SYMBOLS = {"minus": "−", "point": "∙", "smile": "☺", "frown": "☹", "question": "?"}
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class _Spacing(dict[int, str]):
    """For `str.translate`: punctuation becomes a space, and a symbol a word of its own."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind, name = unicodedata.category(character), unicodedata.name(character, "")
        if kind == "Cf" or name.startswith("VARIATION SELECTOR") or character in "'’":
            self[code] = ""
        elif character in "`^~|" or (kind[0] in "PZ" and character not in "%?") or kind == "Cc":
            self[code] = " "
        elif kind[0] in "LMN" and not name.startswith(_UNSPACED):
            self[code] = character
        else:
            self[code] = f" {character} "
        return self[code]


_SPACING = _Spacing()


def folded(text: str) -> str:
    """In lower case, with HTML entities resolved, and without links or a leading ``RT @name:``."""
    text = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    return _LINK.sub("", _OPENING.sub("", text))


def words(text: str) -> list[str]:
    """The words, numbers and symbols of a `folded` text. Unspaced scripts give characters."""
    text = _MEANINGFUL.sub(lambda found: _SYMBOLS[str(found.lastgroup)], text)
    return text.translate(_SPACING).split()
