"""Everything that is done with a live spaCy pipeline."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from graphs.parse import Parse
from graphs.pipelines import Pipeline, pipeline_folder
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BATCH_CHARACTERS = 20_000
# Components that a parse doesn't depend on. One that we don't know may matter, so it runs.
_ANNOTATORS = {
    "attribute_ruler",
    "entity_linker",
    "entity_ruler",
    "lemmatizer",
    "morphologizer",
    "ner",
    "span_finder",
    "span_ruler",
    "spancat",
    "spancat_singlelabel",
    "tagger",
    "textcat",
    "textcat_multilabel",
    "trainable_lemmatizer",
}
_SURROGATE = re.compile("[\ud800-\udfff]")


@lru_cache(maxsize=2)
def load_language(pipeline: Pipeline) -> Language:
    """The pipeline without the components that a parse doesn't need, loaded once a process."""
    folder = pipeline_folder(pipeline)
    import spacy

    try:
        config = spacy.util.load_config(folder / "config.cfg")
        factories = {
            name: config["components"][name].get("factory")
            for name in config["nlp"]["pipeline"]
            if name not in config["nlp"]["disabled"]
        }
        unused = [*config["nlp"]["disabled"], *_unused(factories, config)]
        return spacy.load(folder, exclude=unused)
    except Exception as error:  # A damaged file fails in whichever library reads it.
        fix = "Install or save it again" if pipeline.folder else "Delete it to fetch it again"
        raise UserError(
            f"The spaCy pipeline in {folder} can't be loaded ({error}). {fix}."
        ) from error


def describe_language(nlp: Language) -> Pipeline:
    """The name, version and content of a pipeline that is already in memory."""
    vectors = nlp.vocab.vectors
    digest = hashlib.sha256(nlp.to_bytes(exclude=["vocab", "meta.json"]))
    digest.update(np.ascontiguousarray(vectors.data).data)
    digest.update(np.array(list(vectors.key2row.items()), np.uint64).data)
    name = f"{nlp.lang}_{nlp.meta['name']}"
    return Pipeline(name, nlp.meta["version"], digest.hexdigest(), nlp.vocab.vectors_length)


def parse_passages(nlp: Language, passages: Iterable[tuple[str, bool]]) -> Iterator[Parse]:
    """Parse each ``(text, is one sentence)``, in order."""
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    unused = _unused(factories, nlp.config)
    for batch in _batches(passages):
        docs = [_tokenised(nlp, text, whole) for text, whole in batch]
        parsed = nlp.pipe(docs, batch_size=len(docs), disable=unused)
        for (text, _), doc in zip(batch, parsed, strict=True):
            yield Parse.from_doc(doc, text)


def word_vector(nlp: Language, word: str) -> np.ndarray:
    """The vector of the word as written, or else of its lower case, or else zeros."""
    word = _encodable(word)
    vector = nlp.vocab.get_vector(word if nlp.vocab.has_vector(word) else word.lower())
    return np.asarray(vector)


def _unused(factories: dict[str, str], config: dict) -> list[str]:
    if any(factory.startswith("merge_") for factory in factories.values()):
        return []  # These join tokens by the tags and entities that the others set.
    needed: Sequence[str] = config["training"].get("annotating_components", ())
    return [name for name, kind in factories.items() if kind in _ANNOTATORS and name not in needed]


def _batches(passages: Iterable[tuple[str, bool]]) -> Iterator[list[tuple[str, bool]]]:
    batch, size = [], 0
    for passage in passages:
        batch.append(passage)
        size += len(passage[0])
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _tokenised(nlp: Language, text: str, one_sentence: bool) -> Doc:
    doc = nlp.tokenizer(_encodable(text))
    if one_sentence:
        # The parser keeps to boundaries that are set beforehand, and so builds a single tree.
        starts = np.full(len(doc), -1, np.int64)
        starts[0] = 1
        doc.from_array(["SENT_START"], starts.view(np.uint64))
    return doc


def _encodable(text: str) -> str:
    """spaCy can't hash a lone surrogate. Its stand-in has the same length, so spans still hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
