"""Batched dependency parsing with a cache. spaCy is loaded only for what the cache lacks."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from importlib import metadata
from itertools import accumulate, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from graphs.inputs import as_rows, is_doc, is_list
from graphs.parsing.language import (
    annotate_passages,
    describe_language,
    load_language,
    parse_passages,
    word_vector,
)
from graphs.parsing.parse import Parse
from graphs.parsing.passages import passage_spans
from graphs.parsing.pipelines import Pipeline, find_pipeline
from graphs.parsing.token_columns import Columns, checked_columns, joined_columns, read_columns
from graphs.support import progress
from graphs.support.cache import Cache
from graphs.support.errors import UserError
from graphs.support.source import package_digest

if TYPE_CHECKING:
    from spacy.language import Language

MAX_CHARACTERS = 5_000_000
# A key is a text after one of these marks: the parser splits it, or it is one given sentence.
_FREE, _GIVEN = "f", "g"
_TEXTS_A_WRITE = 2048


class Parser:
    """Dependency parses from a spaCy pipeline.

    Args:
        pipeline: an installed pipeline's name, a folder, a loaded ``nlp``, or the name of one of
            spaCy's English and German pipelines, which is fetched on first use. An ``nlp`` must
            not be changed once the parser has used it.
        version: the version that a named or stored pipeline must have.
    """

    def __init__(
        self, pipeline: str | Path | Language = "en_core_web_sm", *, version: str | None = None
    ) -> None:
        if not isinstance(pipeline, str | Path) and not hasattr(pipeline, "pipe_names"):
            raise UserError(
                f"The parser is {pipeline!r}. Give a spaCy pipeline, its name or its folder."
            )
        self.source = pipeline
        self.version = version
        self.embedded = False  # True when its folder lies inside a saved builder.

    @cached_property
    def pipeline(self) -> Pipeline:
        """The pipeline's name, version, digest and width of word vectors."""
        if isinstance(self.source, str | Path):
            return find_pipeline(self.source, self.version)
        return describe_language(self.source)

    @property
    def nlp(self) -> Language:
        return load_language(self.pipeline) if isinstance(self.source, str | Path) else self.source

    @property
    def annotator(self) -> Language:
        """``nlp`` with the components that give the token columns."""
        stored = isinstance(self.source, str | Path)
        return load_language(self.pipeline, annotating=True) if stored else self.nlp

    def parse(self, documents: Iterable[Any], columns: Iterable[str] = ()) -> list[Parse]:
        """One parse for each document: a str, a list of sentences or a parsed spaCy Doc.

        Given sentences are kept, empty ones too. Each is parsed alone, and spans refer to
        ``" ".join(sentences)``. A document may have up to ``MAX_CHARACTERS`` characters.
        ``columns`` names the token columns to add: ``lemma``, ``pos`` or ``entity``.
        """
        names = checked_columns(columns)
        rows = as_rows(documents, "documents")
        keys = [_keys(document, row) for row, document in enumerate(rows)]
        distinct = dict.fromkeys(key for some in keys for key in some)
        known = self._look_up(distinct)
        parses = []
        for document, some in zip(rows, keys, strict=True):
            if isinstance(document, str):
                parses.append(known[some[0]])
            elif is_doc(document):
                parses.append(Parse.from_doc(document))
            else:
                parts = [known[key] for key in some]
                starts = [0, *accumulate(len(part.text) + 1 for part in parts[:-1])]
                parses.append(Parse.joined(" ".join(document), parts, starts))
        if not names:
            return parses
        annotated = self._look_up_columns(list(distinct), names)
        found = (
            read_columns(document, names)
            if is_doc(document)
            else joined_columns([annotated[key] for key in some], names)
            for document, some in zip(rows, keys, strict=True)
        )
        return [replace(parse, columns=own) for parse, own in zip(parses, found, strict=True)]

    def sentence_spans(self, texts: Iterable[str]) -> list[list[tuple[int, int]]]:
        """The ``(start, end)`` of each text's sentences, trimmed. A blank line always ends one."""
        return [
            list(map(tuple, parse.sentence_spans.tolist())) if len(parse.table) else []
            for parse in self.parse(texts)
        ]

    def vectors(self, words: Sequence[str]) -> np.ndarray:
        """Static word vectors, ``[words, width]``, with zeros for a word that has none."""
        words = as_rows(words, "words")
        width = self.pipeline.vector_width
        if not width:
            raise UserError(
                f"The parser {self.pipeline.source} has no word vectors. "
                "Use one that has, such as en_core_web_md or de_core_news_md."
            )
        store = self._cache("word vector")
        known = store.get_many(words)
        if missing := [word for word in dict.fromkeys(words) if word not in known]:
            nlp = self.nlp
            new = {word: word_vector(nlp, word).astype("<f4").tobytes() for word in missing}
            store.put_many(new)
            known |= new
        stored = bytearray().join(known[word] for word in words)
        return np.frombuffer(stored, "<f4").reshape(-1, width)

    def _cache(self, kind: str) -> Cache:
        code = package_digest(__package__)
        return Cache(kind, code, self.pipeline.version, self.pipeline.digest, _spacy_version())

    def _look_up(self, keys: dict[str, None]) -> dict[str, Parse]:
        if not keys:
            return {}
        store = self._cache("parse")
        known = {key: Parse.from_bytes(key[1:], data) for key, data in store.get_many(keys).items()}
        # The parser steps through a batch in lockstep, so texts of one length go together.
        missing = sorted((key for key in keys if key not in known), key=len)
        if not missing:
            return known
        nlp = self.nlp
        with progress.track("Parsing", len(missing)) as advance:
            for first in range(0, len(missing), _TEXTS_A_WRITE):
                some = missing[first : first + _TEXTS_A_WRITE]
                for key, parse in zip(some, _parse_keys(nlp, some), strict=True):
                    known[key] = parse
                    advance(1)
                store.put_many({key: known[key].to_bytes() for key in some})
        return known

    def _look_up_columns(self, keys: list[str], names: Sequence[str]) -> dict[str, Columns]:
        """Each column is cached apart from the parse, which is so the same with or without it."""
        stores = {name: self._cache(f"token column {name}") for name in names} if keys else {}
        known: dict[str, Columns] = {key: {} for key in keys}
        for name, store in stores.items():
            for key, data in store.get_many(keys).items():
                known[key][name] = json.loads(data)
        missing = sorted((key for key in keys if len(known[key]) < len(names)), key=len)
        if not missing:
            return known
        nlp = self.annotator
        with progress.track("Tagging", len(missing)) as advance:
            for first in range(0, len(missing), _TEXTS_A_WRITE):
                some = missing[first : first + _TEXTS_A_WRITE]
                cuts, passages = _passages(some)
                annotated = annotate_passages(nlp, passages, names)
                for key, spans in zip(some, cuts, strict=True):
                    known[key] = joined_columns(list(islice(annotated, len(spans))), names)
                    advance(1)
                for name, store in stores.items():
                    store.put_many({key: json.dumps(known[key][name]).encode() for key in some})
        return known


def _keys(document: Any, row: int) -> list[str]:
    """What must be parsed for this document."""
    if isinstance(document, str):
        size, keys = len(document), [_FREE + document]
    elif is_doc(document):
        return []
    elif is_list(document) and all(isinstance(sentence, str) for sentence in document):
        size, keys = sum(map(len, document)), [_GIVEN + sentence for sentence in document]
    else:
        raise UserError(
            f"The document at position {row} is {document!r:.60}. Give a str, a list of str or a "
            'parsed spaCy Doc, and "" for a text that is missing.'
        )
    if size > MAX_CHARACTERS:
        raise UserError(
            f"The document at position {row} has {size:,} characters, and the limit is "
            f"{MAX_CHARACTERS:,}. Split it into several documents."
        )
    return keys


def _passages(keys: list[str]) -> tuple[list[list[tuple[int, int]]], Iterator[tuple[str, bool]]]:
    """The spans of each key's passages, and every passage as ``(text, is one sentence)``."""
    cuts = [passage_spans(key[1:]) for key in keys]
    return cuts, (
        (key[1 + start : 1 + end], key[0] == _GIVEN)
        for key, spans in zip(keys, cuts, strict=True)
        for start, end in spans
    )


def _parse_keys(nlp: Language, keys: list[str]) -> Iterable[Parse]:
    cuts, passages = _passages(keys)
    parsed = parse_passages(nlp, passages)
    for key, spans in zip(keys, cuts, strict=True):
        text, given = key[1:], key[0] == _GIVEN
        parse = Parse.joined(text, list(islice(parsed, len(spans))), [start for start, _ in spans])
        yield parse.as_one_sentence() if given or not spans else parse


@cache
def _spacy_version() -> str:
    return metadata.version("spacy")
