"""The documents that an estimator reads, and how much of them it holds in memory at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from graphbias.encoders.encoder import batches_within
from graphs.parsing.passages import passage_spans

PART_BYTES = 100_000
"""A longer document, about 17,000 English words, is read in parts. A token has at least a byte."""

# The states of this much text take about 150 MB.
_BYTES_AT_ONCE = 300_000
_LEAST_BYTES = 100


@dataclass
class Document:
    """The text of one graph. Its units are the instances: the whole text, or each sentence.

    Attributes:
        content: one text, or a list of sentences.
        rows: the position of each unit among the caller's rows.
        share: how much of its row's text it holds. Under 1 in a part of a very long text.
        position: the place of its first sentence in the article that it is a part of.
    """

    content: str | list[str]
    rows: list[int]
    target: str | None = None
    hypothesis: str | None = None
    share: float = 1.0
    position: int = 0

    @property
    def units(self) -> list[str]:
        return [self.content] if isinstance(self.content, str) else self.content

    @property
    def sizes(self) -> list[int]:
        return [max(_bytes(text), _LEAST_BYTES) for text in self.units]


def rows_of(documents: Iterable[Document]) -> list[int]:
    return [row for document in documents for row in document.rows]


def portions(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    """The documents, as many at a time as fit in memory with ease."""
    sizes = [sum(document.sizes) for document in documents]
    return (documents[part] for part in batches_within(sizes, _BYTES_AT_ONCE))


def in_parts(documents: Iterable[Document]) -> Iterator[Document]:
    """Each document or, where it is very long, its parts."""
    for document in documents:
        if sum(document.sizes) <= PART_BYTES:
            yield document
            continue
        for run in batches_within(document.sizes, PART_BYTES):
            rows, units = document.rows[run], document.units[run]
            texts = _cut(units[0]) if len(units) == 1 else [units]
            total = sum(map(len, texts))
            for text in texts:
                as_sentence = isinstance(text, str) and not isinstance(document.content, str)
                yield replace(
                    document,
                    content=[str(text)] if as_sentence else text,
                    rows=rows,
                    share=len(text) / total,
                    position=run.start,
                )


def _cut(text: str) -> list[str]:
    """Parts that end where a paragraph or a sentence does."""
    spans = passage_spans(text)
    starts = [start for start, _ in spans]
    sizes = [_bytes(text[a:b]) for a, b in zip(starts, [*starts[1:], len(text)], strict=True)]
    runs = batches_within(sizes, PART_BYTES)
    return [text[spans[run.start][0] : spans[run.stop - 1][1]] for run in runs]


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
