"""A parsed document as two small arrays, free of spaCy and torch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from graphs.schema import relation_id
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from spacy.strings import StringStore
    from spacy.tokens import Doc

# The columns of ``Parse.table``.
START, END, HEAD, RELATION, SENTENCE = range(5)
_COLUMNS = 5
_STORED = np.dtype("<i4")
_RELATION_OF_HASH: dict[int, int] = {}


@dataclass(frozen=True, slots=True, eq=False)
class Parse:
    """The words, dependency trees and sentences of one document.

    Attributes:
        text: what the character spans refer to.
        table: ``[words, 5]``: start, end, head (a root is its own), relation id and sentence.
        sentence_spans: ``[sentences, 2]``.
        columns: the token columns that were asked for, each with a string a word.
    """

    text: str
    table: np.ndarray
    sentence_spans: np.ndarray
    columns: dict[str, list[str]] = field(default_factory=dict)

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.word_spans.tolist()]

    @property
    def word_spans(self) -> np.ndarray:
        return self.table[:, START : END + 1]

    @property
    def heads(self) -> np.ndarray:
        return self.table[:, HEAD]

    def to_bytes(self) -> bytes:
        """The arrays alone: whoever looks a parse up has its text already."""
        parts = ([len(self.table)], self.table.ravel(), self.sentence_spans.ravel())
        return np.concatenate(parts, dtype=_STORED).tobytes()

    @classmethod
    def from_bytes(cls, text: str, stored: bytes) -> Parse:
        numbers = np.frombuffer(stored, _STORED)
        end = 1 + _COLUMNS * numbers.item(0)
        return cls(text, numbers[1:end].reshape(-1, _COLUMNS), numbers[end:].reshape(-1, 2))

    @classmethod
    def from_doc(cls, doc: Doc, text: str | None = None) -> Parse:
        """Read a spaCy parse, less its whitespace tokens. ``text`` saves spaCy rebuilding it."""
        if not doc.has_annotation("DEP"):
            raise UserError(
                f"The spaCy Doc {doc.text[:40]!r} has no dependency parse. "
                "Use a pipeline that has a parser, such as en_core_web_sm."
            )
        tokens = doc.to_array(["IDX", "LENGTH", "HEAD", "DEP", "SENT_START", "IS_SPACE"])
        tokens = tokens.reshape(-1, 6)
        strings = doc.vocab.strings
        relations = [_relation(strings, label) for label in tokens[:, 3].tolist()]
        # Plain lists beat numpy's overhead on the few dozen tokens of a usual text.
        rows = tokens.view(np.int64).tolist()
        kept = [token for token, row in enumerate(rows) if not row[5]]
        word_of = dict(zip(kept, range(len(kept)), strict=True))
        table: list[tuple[int, ...]] = []
        sentences: list[list[int]] = []
        opens = True
        for token, (start, length, step, _, first, space) in enumerate(rows):
            opens = opens or first == 1
            if space:
                continue
            if opens:
                sentences.append([start, start])
                opens = False
            sentences[-1][1] = start + length
            head = token + step
            if head not in word_of:
                head = _word_above(token, rows)
            table.append(
                (start, start + length, word_of[head], relations[token], len(sentences) - 1)
            )
        return cls(
            doc.text if text is None else text,
            np.array(table, _STORED).reshape(-1, _COLUMNS),
            np.array(sentences or [[0, 0]], _STORED),
        )

    @classmethod
    def joined(cls, text: str, parts: Sequence[Parse], starts: Sequence[int]) -> Parse:
        """One parse from those of the parts of ``text`` that begin at ``starts``."""
        if len(parts) == 1 and len(parts[0].text) == len(text):
            return cls(text, parts[0].table, parts[0].sentence_spans)
        if not parts:
            return cls(text, np.empty((0, _COLUMNS), _STORED), np.empty((0, 2), _STORED))
        sizes = np.array([(len(part.table), len(part.sentence_spans)) for part in parts])
        before = sizes.cumsum(axis=0) - sizes
        shifts = np.zeros((len(parts), _COLUMNS), _STORED)
        shifts[:, START] = shifts[:, END] = starts
        shifts[:, [HEAD, SENTENCE]] = before
        table = np.concatenate([part.table for part in parts]) + shifts.repeat(sizes[:, 0], axis=0)
        spans = np.concatenate([part.sentence_spans for part in parts])
        return cls(text, table, spans + shifts[:, : END + 1].repeat(sizes[:, 1], axis=0))

    def as_one_sentence(self) -> Parse:
        """The same words and trees, in a single sentence that spans the whole text."""
        table = self.table.copy()
        table[:, SENTENCE] = 0
        return Parse(self.text, table, np.array([[0, len(self.text)]], _STORED))


def _relation(strings: StringStore, label: int) -> int:
    if label not in _RELATION_OF_HASH:  # spaCy hashes a label alike in every pipeline.
        _RELATION_OF_HASH[label] = relation_id(strings[label])
    return _RELATION_OF_HASH[label]


def _word_above(token: int, rows: list[list[int]]) -> int:
    """The nearest ancestor that isn't whitespace, or else the token, which is then a root."""
    ancestor = token
    for _ in rows:  # Bounded, because a hand-built Doc can hold a cycle.
        step = rows[ancestor][2]
        ancestor += step
        if not rows[ancestor][5]:
            return ancestor
        if not step:
            break
    return token
