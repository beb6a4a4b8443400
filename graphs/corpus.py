"""All the parses of one call as flat arrays, so that no step loops over words in Python."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphs.parsing.parse import END, SENTENCE, START, Parse


@dataclass(frozen=True)
class Corpus:
    """The words and sentences of many documents, end to end.

    Attributes:
        texts, words: each document's text and its list of words.
        table, sentence_spans: the parses' arrays, whose indices still count from each document.
        word_counts, sentence_counts: ``[documents]``.
        forms: the distinct spellings.
        form, document: ``[words]``, each word's place in ``forms`` and its document.
        columns: for each token column, each document's values.
    """

    texts: list[str]
    words: list[list[str]]
    table: np.ndarray
    sentence_spans: np.ndarray
    word_counts: np.ndarray
    sentence_counts: np.ndarray
    forms: list[str]
    form: np.ndarray
    document: np.ndarray
    columns: dict[str, list[list[str]]]

    @classmethod
    def of(cls, parses: Sequence[Parse]) -> "Corpus":
        """Needs at least one parse."""
        texts = [parse.text for parse in parses]
        table = np.concatenate([parse.table for parse in parses], dtype=np.int64)
        spans = np.concatenate([parse.sentence_spans for parse in parses], dtype=np.int64)
        word_counts = np.array([len(parse.table) for parse in parses])
        sentence_counts = np.array([len(parse.sentence_spans) for parse in parses])
        document = np.arange(len(parses)).repeat(word_counts)

        whole = "".join(texts)
        offsets = starts_of(np.array([len(text) for text in texts]))[document]
        starts, ends = (table[:, START] + offsets).tolist(), (table[:, END] + offsets).tolist()
        numbers: dict[str, int] = {}
        form = np.array(
            [
                numbers.setdefault(whole[start:end], len(numbers))
                for start, end in zip(starts, ends, strict=True)
            ],
            np.int64,
        )
        forms = list(numbers)
        # Graphs share one string for each spelling.
        flat = np.array(forms, object)[form].tolist()
        bounds = zip(starts_of(word_counts).tolist(), word_counts.cumsum().tolist(), strict=True)
        words = [flat[start:end] for start, end in bounds]
        columns = {name: [parse.columns[name] for parse in parses] for name in parses[0].columns}
        return cls(
            texts, words, table, spans, word_counts, sentence_counts, forms, form, document, columns
        )

    @property
    def sentence(self) -> np.ndarray:
        """``[words]``: each word's sentence, counted over all the documents."""
        return self.table[:, SENTENCE] + starts_of(self.sentence_counts)[self.document]


def starts_of(counts: np.ndarray) -> np.ndarray:
    """Where each of several runs begins, when they are laid end to end."""
    return counts.cumsum() - counts


def positions_in(counts: np.ndarray) -> np.ndarray:
    """Each item's position in its run: ``[2, 3]`` gives ``[0, 1, 0, 1, 2]``."""
    return np.arange(counts.sum()) - starts_of(counts).repeat(counts)
