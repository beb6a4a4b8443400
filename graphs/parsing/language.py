"""Everything that is done with a live spaCy pipeline."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from uuid import uuid4

import numpy as np
from threadpoolctl import ThreadpoolController

from graphs.parsing.parse import Parse
from graphs.parsing.pipelines import Pipeline, pipeline_folder
from graphs.parsing.token_columns import Columns, read_columns
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

BATCH_CHARACTERS = 8_000
MAX_LEXEMES = 100_000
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
_TAGGERS = {"attribute_ruler", "lemmatizer", "morphologizer", "tagger", "trainable_lemmatizer"}
_ENTITY_FINDERS = {"entity_ruler", "ner", "span_ruler"}
_SURROGATE = re.compile("[\ud800-\udfff]")


def load_language(pipeline: Pipeline, annotating: bool = False) -> Language:
    """The pipeline without the components that a parse doesn't need, shared by all parsers.

    If ``annotating``, it keeps those that give the token columns.
    """
    if len(_load(pipeline, annotating).vocab) > MAX_LEXEMES:
        # spaCy remembers every word that it meets, so a long stream of texts would fill memory.
        _load.cache_clear()
    return _load(pipeline, annotating)


def describe_language(nlp: Language) -> Pipeline:
    """The name, version and content of a pipeline that is already in memory."""
    name = f"{nlp.lang}_{nlp.meta['name']}"
    # Where the content can't be read, a digest that never recurs keeps stale parses out.
    digest = _content_digest(nlp) or uuid4().hex
    return Pipeline(name, nlp.meta["version"], digest, nlp.vocab.vectors_length)


def parse_passages(nlp: Language, passages: Iterable[tuple[str, bool]]) -> Iterator[Parse]:
    """Parse each ``(text, is one sentence)``, in order."""
    return (Parse.from_doc(doc, text) for text, doc in _docs(nlp, passages, set()))


def annotate_passages(
    nlp: Language, passages: Iterable[tuple[str, bool]], columns: Sequence[str]
) -> Iterator[Columns]:
    """The token columns of each ``(text, is one sentence)``, in order."""
    wanted = _TAGGERS | _ENTITY_FINDERS if "entity" in columns else _TAGGERS
    return (read_columns(doc, columns) for _, doc in _docs(nlp, passages, wanted))


def save_language(nlp: Language, folder: Path) -> None:
    """Write the pipeline without the words that it has read, all of which spaCy remembers."""
    from spacy.strings import StringStore

    nlp.to_disk(folder, exclude=["strings"])
    strings = nlp.vocab.strings
    kept = {strings[key] for key in nlp.vocab.vectors.key2row if key in strings}
    for _, component in nlp.components:
        for label in getattr(component, "labels", ()):
            kept.update([label, *label.split("||")])  # The parser joins two labels so.
    StringStore(sorted(kept)).to_disk(folder / "vocab" / "strings.json")


def _docs(
    nlp: Language, passages: Iterable[tuple[str, bool]], wanted: set[str]
) -> Iterator[tuple[str, Doc]]:
    factories = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    unused = _unused(factories, nlp.config, wanted)
    for batch in _batches(passages):
        docs = [_tokenised(nlp, text, whole) for text, whole in batch]
        # These products are too small to gain from threads, which crawl on a busy machine.
        with _openblas().limit(limits=1):
            parsed = list(nlp.pipe(docs, batch_size=len(docs), disable=unused))
        for (text, _), doc in zip(batch, parsed, strict=True):
            yield text, doc


def word_vector(nlp: Language, word: str) -> np.ndarray:
    """The vector of the word as written, or else of its lower case, or else zeros."""
    word = _encodable(word)
    vector = nlp.vocab.get_vector(word if nlp.vocab.has_vector(word) else word.lower())
    return np.asarray(vector)


@lru_cache(maxsize=3)
def _load(pipeline: Pipeline, annotating: bool) -> Language:
    folder = pipeline_folder(pipeline)
    import spacy

    try:
        config = spacy.util.load_config(folder / "config.cfg")
        factories = {
            name: config["components"][name].get("factory")
            for name in config["nlp"]["pipeline"]
            if name not in config["nlp"]["disabled"]
        }
        wanted = _TAGGERS | _ENTITY_FINDERS if annotating else set()
        unused = [*config["nlp"]["disabled"], *_unused(factories, config, wanted)]
        nlp = spacy.load(folder, exclude=unused)
    except Exception as error:  # A damaged file fails in whichever library reads it.
        fix = "Install or save it again" if pipeline.folder else "Delete it to fetch it again"
        raise UserError(
            f"The spaCy pipeline in {folder} can't be loaded ({error}). {fix}."
        ) from error
    _use_numpy_products(nlp)
    return nlp


def _content_digest(nlp: Language) -> str | None:
    """None for a pipeline that runs code other than spaCy's."""
    parts = [nlp.tokenizer, *(component for _, component in nlp.pipeline)]
    homes = (getattr(part, "__module__", type(part).__module__) for part in parts)
    if not all(home.startswith("spacy.") for home in homes):
        return None
    try:
        digest = hashlib.sha256(nlp.to_bytes(exclude=["vocab", "meta.json"]))
    except AttributeError:  # The tokenizer has a function in place of a pattern.
        return None
    vectors = nlp.vocab.vectors
    digest.update(np.ascontiguousarray(vectors.data).data)
    digest.update(np.array(list(vectors.key2row.items()), np.uint64).data)
    return digest.hexdigest()


def _use_numpy_products(nlp: Language) -> None:
    """Half of a parse is matrix products, and numpy's BLAS is faster at them than spaCy's own."""
    from thinc.api import Model, NumpyOps

    ops = NumpyOps(use_blis=False)
    for _, component in nlp.pipeline:
        if isinstance(model := getattr(component, "model", None), Model):
            for layer in model.walk():
                if type(layer.ops) is NumpyOps:
                    layer.ops = ops


@cache
def _openblas() -> ThreadpoolController:
    return ThreadpoolController().select(internal_api="openblas")


def _unused(factories: dict[str, str], config: dict, wanted: set[str]) -> list[str]:
    if any(factory.startswith("merge_") for factory in factories.values()):
        return []  # These join tokens by the tags and entities that the others set.
    needed: Sequence[str] = config["training"].get("annotating_components", ())
    idle = _ANNOTATORS - wanted
    return [name for name, kind in factories.items() if kind in idle and name not in needed]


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
    if not len(doc) or doc[-1].idx + len(doc[-1]) != len(text):
        raise UserError(
            f"The parser's tokenizer changed the text {text[:40]!r}, so character spans would be "
            "wrong. Use one that keeps every character, whitespace too."
        )
    if one_sentence:
        # The parser keeps to boundaries that are set beforehand, and so builds a single tree.
        starts = np.full((len(doc), 1), -1, np.int64)
        starts[0] = 1
        doc.from_array(["SENT_START"], cast("Any", starts.view(np.uint64)))
    return doc


def _encodable(text: str) -> str:
    """spaCy can't hash a lone surrogate. Its stand-in has the same length, so spans still hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
