"""Templates filled in with users' text, which stays text."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with a visible sign for each character that HTML or XML can't hold, one for one."""

    def sign(match: re.Match[str]) -> str:
        code = ord(match.group())
        return chr(0x2400 + code) if code < 0x20 else "\ufffd"

    return _UNPRINTABLE.sub(sign, text)


def render(template: str, path: Path, **values: Any) -> None:
    """Stream a page to ``path``, with every value escaped and made printable."""
    environment = Environment(
        loader=PackageLoader("graphbias.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(map(printable, environment.get_template(template).generate(values)))
