"""Word vectors from a file, a spaCy pipeline, an encoder or a corpus."""

import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

import numpy as np

from graphbias.audit.embeddings.word_sets import bundled_words, check_language
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.vectors import Vectors, read_vectors
from graphs.parsing.pipelines import PINNED_SHA256, find_pipeline, pipeline_folder
from graphs.support.errors import UserError

Source = str | Path | Vectors
Kind = Literal["vectors", "file", "pipeline", "encoder", "corpus"]

_TABLES = (".csv", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx", ".xlsm", ".md")
_NEVER_TEXTS = (".vec", ".bin", ".gz")
_FILES = (*_TABLES, *_NEVER_TEXTS, ".txt", ".tsv", ".zip")
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")


def load_vectors(
    source: Source,
    *,
    language: str = "en",
    words: Callable[[], Iterable[str]] | None = None,
    corpus: bool = False,
    text_column: str | None = None,
    layout: Layout = AS_FOUND,
    seed: int = 0,
    device: str = "auto",
) -> Vectors:
    """The vectors of any source.

    Args:
        words: gives the words for an encoder, which has no list of its own. By default they are
            the bundled word sets, names and lexicon of the ``language``.
        corpus: a text file or folder holds texts to train on. A table always does.
    """
    check_language(language)
    if isinstance(source, Vectors):
        return source
    match kind_of(source, corpus=corpus):
        case "file":
            return read_vectors(Path(source).expanduser())
        case "pipeline":
            return _pipeline_vectors(source)
        case "corpus":
            from graphbias.audit.embeddings.corpus import train_vectors

            return train_vectors(Path(source).expanduser(), text_column, layout, seed)
    from graphbias.audit.embeddings.contextual import encode_words

    wanted = words or (lambda: bundled_words(language))
    return encode_words(str(source), wanted, language, device)


def kind_of(source: Source, *, corpus: bool = False) -> Kind:
    """What a source is, told without loading it."""
    if isinstance(source, Vectors):
        return "vectors"
    name, path = str(source), Path(source).expanduser()
    if path.is_dir():
        if (path / "meta.json").is_file():
            return "pipeline"
        if (path / "config.json").is_file():
            return "encoder"
        if corpus:
            return "corpus"
        raise UserError(
            f"{path} holds neither a spaCy pipeline nor an encoder. If it holds texts to train "
            "vectors on, add --corpus."
        )
    if path.exists():
        suffix = path.suffix.lower()
        return "corpus" if suffix in _TABLES or (corpus and suffix not in _NEVER_TEXTS) else "file"
    if name in PINNED_SHA256 or re.fullmatch(r"[a-z]{2,3}_[a-z]+_\w+", name):
        return "pipeline"
    if _HUB_NAME.fullmatch(name) and path.suffix.lower() not in _FILES:
        return "encoder"
    raise UserError(f"{path} doesn't exist. Check the name and the current folder.")


def language_of(source: Source) -> str:
    """A spaCy pipeline names its language. Anything else is taken to be English."""
    if isinstance(source, Vectors) or kind_of(source, corpus=True) != "pipeline":
        return "en"
    folder = find_pipeline(source).folder
    if folder is None:
        return str(source).partition("_")[0]
    return json.loads((folder / "meta.json").read_bytes()).get("lang", "en")


def _pipeline_vectors(source: str | Path) -> Vectors:
    """Only the vocabulary's own files are read, which is far quicker than ``spacy.load``."""
    pipeline = find_pipeline(source)
    no_table = (
        f"The pipeline {source} has no table of word vectors. Use one that has, such as "
        "en_core_web_lg or de_core_news_lg."
    )
    if not pipeline.vector_width:
        raise UserError(no_table)
    folder = pipeline_folder(pipeline) / "vocab"

    import srsly
    from spacy.strings import get_string_id

    try:
        row_of = srsly.read_msgpack(folder / "key2row")
        strings = json.loads((folder / "strings.json").read_bytes())
        table = np.load(folder / "vectors", mmap_mode="r")
    except (OSError, ValueError) as error:
        raise UserError(
            f"The vectors of {source} can't be read ({error}). Install it again."
        ) from None
    rows = {text: row for text in strings if (row := row_of.get(get_string_id(text))) is not None}
    if not rows:  # Floret vectors are of subwords.
        raise UserError(no_table)
    # The English pipelines list each word in several cases, all with one vector.
    if len({(word.lower(), row) for word, row in rows.items()}) < 0.75 * len(rows):
        rows = {word.lower(): rows.get(word.lower(), row) for word, row in rows.items()}
    filled = table.any(axis=1)
    words = sorted((word for word, row in rows.items() if filled[row]), key=rows.__getitem__)
    return Vectors(words, table[[rows[word] for word in words]])
