"""Results for the terminal, as rich renderables. All text goes in as ``Text``, never as markup."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.text import Text

from graphbias.reports.table import Entry, Table, one_line

_GAP = 2
_LONGEST_WORD = 16


def renderables(tables: Iterable[Table]) -> list[RenderableType]:
    """Each after the first starts with an empty line."""
    return [_Fitted(table, spaced=place > 0) for place, table in enumerate(tables)]


def plain(tables: Iterable[Table]) -> str:
    """What an 80-column terminal without colours would show."""
    file = StringIO()
    Console(file=file, width=80, color_system=None).print(Group(*renderables(tables)))
    return file.getvalue()


@dataclass(frozen=True)
class _Fitted:
    """A table that never cuts a number short.

    Until it fits, it wraps the headings, then puts each spread under its score, then continues
    the columns in further tables.
    """

    table: Table
    spaced: bool

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        table = self.table
        names = [table.columns[0], *table.sections(), *(row.name for row in table.rows)]
        longest = max(cell_len(one_line(name)) for name in names)
        for wrapped, stacked in ((False, False), (True, False), (True, True)):
            widths = [
                self._width(place, wrapped, stacked) for place in range(len(table.columns) - 1)
            ]
            room = options.max_width - sum(widths) - _GAP * len(widths)
            if room >= min(longest, options.max_width // 2):
                break
        first = min(longest, max(room, options.max_width // 3))
        yield Text("\n" * self.spaced + one_line(table.title), style="bold")
        for number, places in enumerate(_pages(widths, options.max_width - first)):
            if number:
                yield Text()
            yield self._page(first, {place: widths[place] for place in places}, stacked)
        yield from (Text(one_line(note), style="dim") for note in table.notes)

    def _width(self, place: int, wrapped: bool, stacked: bool) -> int:
        heading = one_line(self.table.columns[place + 1])
        words = max(map(cell_len, heading.split()), default=1)
        lines = [line for row in self.table.rows for line in _lines(row.entries[place], stacked)]
        above = min(words, _LONGEST_WORD) if wrapped else cell_len(heading)
        return max([above, *map(cell_len, lines)])

    def _page(self, first: int, widths: dict[int, int], stacked: bool) -> rich.table.Table:
        page = rich.table.Table(
            box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
        )
        corner, *headings = (Text(one_line(heading)) for heading in self.table.columns)
        page.add_column(corner, max_width=first, overflow="fold")
        for place, width in widths.items():
            page.add_column(headings[place], justify="right", max_width=width, overflow="fold")
        for heading, rows in self.table.sections().items():
            if heading:
                page.add_row(Text(one_line(heading), style="bold italic"))
            for row in rows:
                cells = (_cell(row.entries[place], stacked) for place in widths)
                page.add_row(Text(one_line(row.name)), *cells)
        return page


def _lines(entry: Entry, stacked: bool) -> list[str]:
    return list(map(one_line, [entry.text, entry.aside] if stacked else [str(entry)]))


def _cell(entry: Entry, stacked: bool) -> Text:
    aside = ("\n" if stacked else " ") + one_line(entry.aside) if entry.aside else ""
    return Text.assemble(one_line(entry.text), (aside, "dim"))


def _pages(widths: list[int], room: int) -> Iterator[list[int]]:
    page: list[int] = []
    for place, width in enumerate(widths):
        if page and sum(widths[held] + _GAP for held in page) + width + _GAP > room:
            yield page
            page = []
        page.append(place)
    yield page
