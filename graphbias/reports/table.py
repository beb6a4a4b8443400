"""A table of results as plain text, which the terminal, Markdown, LaTeX and HTML each render."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from graphbias.data.printable import printable

# Line breaks, and the marks that make the rest of a line run right to left.
_BREAKS = re.compile("[\t\n\r\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


@dataclass(frozen=True)
class Entry:
    """``aside`` is a spread or an interval. ``shade``, from 0 to 1, colours a heat map."""

    text: str
    aside: str = ""
    shade: float | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.aside}" if self.aside else self.text


@dataclass(frozen=True)
class Row:
    """Neighbouring rows of one ``section`` stand under that heading."""

    name: str
    entries: list[Entry]
    section: str = ""


@dataclass(frozen=True)
class Table:
    """The first of the ``columns`` stands over the rows' names. No text here is escaped."""

    title: str
    columns: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    def sections(self) -> dict[str, list[Row]]:
        sections: dict[str, list[Row]] = {}
        for row in self.rows:
            sections.setdefault(row.section, []).append(row)
        return sections


NOTHING = Entry("–")


def points(score: float, sign: str = "") -> str:
    """A score out of 100. ``sign="+"`` suits a difference."""
    return f"{100 * score:{sign}z.1f}"


def bounds(interval: tuple[float, float] | None, sign: str = "") -> str:
    """An interval in `points`, as in ``[41.0, 47.5]``, or a blank for none."""
    return f"[{points(interval[0], sign)}, {points(interval[1], sign)}]" if interval else ""


def entries(texts: Iterable[str]) -> list[Entry]:
    return [Entry(text) for text in texts]


def one_line(text: str) -> str:
    """Users' text with nothing left in it that moves a cursor or ends a row."""
    return printable(_BREAKS.sub(" ", text))
