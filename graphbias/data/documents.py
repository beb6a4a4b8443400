"""Chunks of a table in which every document is whole, wherever its rows stand in the file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import pandas as pd

from graphbias.data.external_sort import sorted_on_disk
from graphbias.data.values import as_strings, as_text, without_missing

MOST_HELD_ROWS = 4096


@dataclass(frozen=True)
class DocumentSpans:
    """The first and last row of each ``doc_id`` in ``column``. Rows without one stand alone."""

    column: str
    spans: dict[str, tuple[int, int]]

    @classmethod
    def find(cls, chunks: Iterable[pd.DataFrame], column: str) -> "DocumentSpans":
        spans: dict[str, tuple[int, int]] = {}
        for chunk in chunks:
            for row, name in _names(chunk, column):
                if name:
                    spans[name] = spans.get(name, (row,))[0], row
        return cls(column, spans)

    @property
    def interleaved(self) -> bool:
        """Whether `in_file_order` would have to hold too many rows at once."""
        start, reach = 0, -1
        for first, last in self.spans.values():
            start, reach = first if first > reach else start, max(reach, last)
            if reach - start >= MOST_HELD_ROWS:
                return True
        return False

    def in_file_order(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """The same rows, cut only where every document so far has ended."""
        held: list[pd.DataFrame] = []
        reach = -1
        for chunk in chunks:
            cut = 0
            for place, (row, (_, last)) in enumerate(self._spans_of(chunk)):
                reach = max(reach, last)
                if reach == row:
                    cut = place + 1
            if cut or chunk.empty:
                yield pd.concat([*held, chunk.iloc[:cut]])
                held = []
            if cut < len(chunk):
                held.append(chunk.iloc[cut:])

    def by_document(
        self, chunks: Iterable[pd.DataFrame], columns: Sequence[str], size: int
    ) -> Iterator[pd.DataFrame]:
        """Whole documents, about ``size`` rows at a time, with only ``columns`` and as text.

        The rows are gathered on disk, and keep their numbers in the index.
        """
        keyed = (
            (first, [row, *cells])
            for chunk in chunks
            for (row, (first, _)), *cells in zip(
                self._spans_of(chunk), *(as_text(chunk[name]) for name in columns), strict=True
            )
        )
        held: dict[int, list[str]] = {}
        for _, document in groupby(sorted_on_disk(keyed), key=itemgetter(0)):
            if len(held) >= size:
                yield _frame(held, columns)
                held = {}
            held |= {row: cells for _, (row, *cells) in document}
        yield _frame(held, columns)

    def _spans_of(self, chunk: pd.DataFrame) -> Iterator[tuple[int, tuple[int, int]]]:
        return ((row, self.spans.get(name, (row, row))) for row, name in _names(chunk, self.column))


def _names(chunk: pd.DataFrame, column: str) -> Iterator[tuple[int, str]]:
    names = without_missing(as_strings(chunk[column]).str.strip())
    return zip(chunk.index.tolist(), names.tolist(), strict=True)


def _frame(rows: dict[int, list[str]], columns: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), list(rows), list(columns), dtype=object).sort_index()
