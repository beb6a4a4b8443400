"""From rows of cells, as in a CSV file or a worksheet, to a header and its records."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphbias.data.columns import NO_HEADER_HINT, free_name, role_of
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.limits import check_columns
from graphbias.data.messages import counted
from graphbias.data.values import as_strings, as_text, is_blank, spell
from graphs.support import progress
from graphs.support.errors import UserError

Cells = list[Any]

HEAD_ROWS = 100
_MOST_TITLE_ROWS, _RECORDS_AT_ONCE = 10, 8192
_NO_HEADER = f"\n{NO_HEADER_HINT}"


class Table(NamedTuple):
    """``header`` is the header's row as it stands, and the records begin on ``first_line``."""

    names: list[str]
    records: Iterator[Cells]
    header: Cells | None = None
    first_line: int | None = None


def find_header(head: Sequence[Cells]) -> int | None:
    """Which of a file's first rows is the header. Titles above it fill fewer cells than it does."""
    filled = {place: size for place, row in enumerate(head) if (size := _filled(row))}
    places = list(filled)
    if not places:
        return None
    candidates = [
        place
        for rank, place in enumerate(places[: _MOST_TITLE_ROWS + 1])
        if all(filled[above] < filled[place] for above in places[:rank])
        # A title can be as wide as a one-column table, and then only a gap sets it apart.
        or (not head[place - 1] and all(filled[above] == 1 for above in places[:rank]))
    ]
    known = max(candidates, key=lambda place: known_names(head[place]))
    if known_names(head[known]):
        return known
    # With no familiar name to go by, only lone cells above a regular table count as a title.
    table = [place for place in places if _extent(head[place]) > 1]
    if len(table) > 1 and table[0] in candidates:
        below = [place for place in places if place > table[0]]
        if len(table) > len(below) and all(filled[at] <= filled[table[0]] for at in below):
            return table[0]
    return places[0]


def known_names(row: Cells) -> int:
    """How many cells are usual names of columns."""
    return sum(isinstance(cell, str) and role_of(cell) is not None for cell in row)


def to_table(
    rows: Iterator[tuple[int, Cells]],
    path: Path,
    *,
    delimiter: str | None,
    layout: Layout = AS_FOUND,
) -> Table:
    """The names and records in numbered rows. ``delimiter`` is ``None`` for a worksheet."""
    head = list(islice(dropwhile(lambda row: row[0] < (layout.header_row or 0), rows), HEAD_ROWS))
    start = header_place([row for _, row in head], layout)
    if start is None:
        where = f" from row {layout.header_row} on" if layout.header_row else ""
        raise UserError(f"{path} is empty{where}. It needs a header, then a row for each text.")
    line, header = head[start]
    if any(_filled(row) for _, row in head[:start]):
        progress.note(
            f"{path}: the header is on line {line}; what stands above it is left out. "
            "If it is elsewhere, add --header-row N."
        )
    body = head[start + (not layout.headless) :]
    body = body or list(islice(rows, 1))
    # Spreadsheets pad rows with empty cells. A column with no name counts when it holds something.
    used = max((_extent(row) for _, row in body), default=0)
    width = max(_extent(header), used if delimiter is None else min(used, len(header)))
    if len(given := list(layout.column_names)) > (len(header) if delimiter else len(given)):
        raise UserError(
            f"{path}, line {line} has {counted(len(header), 'cell')}, and --column-names gives "
            f"{len(given)} names.\nGive fewer, or say what stands between cells with --separator."
        )
    width, repeated = max(width, len(given)), None if layout.headless else header
    check_columns(width, path)
    names = _names([*(given or repeated or []), *[None] * width][:width], path, line)
    records = fit_rows(chain(body, rows), width, path, delimiter)
    return Table(names, records, repeated, body[0][0] if body else None)


def header_place(head: Sequence[Cells], layout: Layout) -> int | None:
    """Where the table starts. With ``header_row``, the rows above it are already gone."""
    if layout.header_row or layout.headless:
        return next((place for place, row in enumerate(head) if _filled(row)), None)
    return find_header(head)


def check_distinct(names: Sequence[str], source: str, hint: str = "") -> None:
    """Refuse a name that stands for two columns."""
    for name, times in Counter(names).items():
        if times > 1:
            raise UserError(
                f"{source} has {times} columns named {name!r}. Give each its own name.{hint}"
            )


def _names(header: Cells, path: Path, line: int) -> list[str]:
    names = [spell(cell).strip() for cell in header]
    check_distinct([name for name in names if name], f"{path}, line {line}: the header", _NO_HEADER)
    return [name or free_name(f"column_{at}", names) for at, name in enumerate(names, start=1)]


def fit_rows(
    rows: Iterable[tuple[int, Cells]], width: int, path: Path, delimiter: str | None
) -> Iterator[Cells]:
    """Numbered rows with ``width`` cells each. Only blanks are cut off, and gaps are ``None``."""
    for line, row in rows:
        if len(row) != width:
            if _filled(row[width:]) or (len(row) < width and delimiter and _filled(row)):
                raise _ragged(path, line, len(row), width, delimiter)
            row = [*row, *[None] * width][:width]
        yield row


def to_frames(table: Table, dtype: Any, rows: int = _RECORDS_AT_ONCE) -> Iterator[pd.DataFrame]:
    """The records in at least one frame, of up to ``rows`` rows each."""
    batches = iter(lambda: list(islice(table.records, min(rows, _RECORDS_AT_ONCE))), [])
    for batch in chain([next(batches, [])], batches):
        yield pd.DataFrame(batch, columns=table.names, dtype=dtype)


def drop_non_records(
    frames: Iterable[pd.DataFrame], header: Cells | None, path: Path
) -> Iterator[pd.DataFrame]:
    """Leave out blank rows, and the header's repeats in files that were joined, with a note."""
    blanks = headers = 0
    held, names = None, dict(enumerate(as_text(pd.Series(header, dtype=object))))
    for frame in frames:
        if frame.shape[1] == 1:  # Here a gap is an empty text, unless nothing follows it.
            frame = pd.concat([held, frame])
            end = np.flatnonzero(frame.iloc[:, 0].notna()).max(initial=-1) + 1
            held, blanks = frame.iloc[end:], len(frame) - end
            yield frame.iloc[:end]
            continue
        blank = _rows_where(frame, lambda cells, _: is_blank(cells))
        repeated = _rows_where(frame, lambda cells, at: cells == names.get(at, "")) & ~blank
        blanks, headers = blanks + blank.sum(), headers + repeated.sum()
        yield frame[~(blank | repeated)] if (blank | repeated).any() else frame
    for number, kind in ((blanks, "blank row"), (headers, "repeated header")):
        if number:
            progress.note(f"{path}: skipped {counted(number, kind)}.")


def _rows_where(frame: pd.DataFrame, test: Callable[..., Any]) -> np.ndarray:
    """Which rows pass ``test(cells, column number)`` in every column."""
    passed = np.ones(len(frame), dtype=bool)
    for at in range(frame.shape[1]):
        if not passed.any():
            break
        passed &= np.asarray(test(as_strings(frame.iloc[:, at]), at), dtype=bool)
    return passed


def _ragged(path: Path, line: int, cells: int, width: int, delimiter: str | None) -> UserError:
    if delimiter is None:
        fix = "Give every column that is in use a name in the header."
    elif cells > width:
        fix = f"Put double quotes around a text that holds {delimiter!r}."
    else:
        fix = "Add the missing cells, or put double quotes around a text that holds a line break."
    return UserError(
        f"{path}, line {line}: the row has {counted(cells, 'cell')} "
        f"and the header has {width}.\n{fix}\nIf the file was misread, settle it with "
        f"{'--separator, --quotes' if delimiter else '--sheet'} or --header-row."
    )


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _filled(row: Cells) -> int:
    return sum(not _is_blank(cell) for cell in row)


def _extent(row: Cells) -> int:
    """The number of cells up to the last one that holds something."""
    return max((at for at, cell in enumerate(row, start=1) if not _is_blank(cell)), default=0)
