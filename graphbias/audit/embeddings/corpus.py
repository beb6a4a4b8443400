"""Word vectors trained on a user's texts, by gensim's skip-gram."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from graphbias.data import limits
from graphbias.data.columns import find_columns
from graphbias.data.formats.articles import is_articles, read_articles
from graphbias.data.formats.decoding import note_encoding, open_text
from graphbias.data.layout import Layout
from graphbias.data.tables import as_text, read_chunks
from graphbias.data.vectors import Vectors
from graphs.support import progress
from graphs.support.errors import UserError

DIMENSIONS, MIN_COUNT = 100, 3
_WORD = re.compile(r"\w+(?:-\w+)*")
_WORDS_A_LINE = 1000  # gensim ignores what is past 10,000.
_WORDS_TO_SEE = 3_000_000
_RELIABLE_WORDS = 1_000_000


def train_vectors(path: Path, text_column: str | None, layout: Layout, seed: int) -> Vectors:
    """Vectors of the lower-cased words. The same texts and seed give the same vectors."""
    counts: Counter[str] = Counter()
    with TemporaryDirectory() as folder:
        tokens = Path(folder, "tokens.txt")
        with tokens.open("w", encoding="utf-8") as file:
            for line in (
                line for text in _texts(path, text_column, layout) for line in text.splitlines()
            ):
                words = _WORD.findall(unicodedata.normalize("NFC", line).lower())
                counts.update(words)
                for start in range(0, len(words), _WORDS_A_LINE):
                    file.write(" ".join(words[start : start + _WORDS_A_LINE]) + "\n")
        total = counts.total()
        if sum(count >= MIN_COUNT for count in counts.values()) < 2:
            raise UserError(
                f"{path} has {total:,} words, of which hardly any comes {MIN_COUNT} times. "
                "Training vectors takes much more text."
            )
        if total < _RELIABLE_WORDS:
            progress.note(
                f"{path} has only {total:,} words, so its vectors are noisy. Run again with "
                "another --seed, and trust only what stays."
            )

        from gensim.models import Word2Vec

        with progress.track(f"Training vectors on {path.name}"):
            model = Word2Vec(
                corpus_file=str(tokens),
                vector_size=DIMENSIONS,
                min_count=MIN_COUNT,
                sg=1,
                epochs=min(max(_WORDS_TO_SEE // total, 5), 30),  # A small corpus needs more passes.
                workers=1,  # Several threads race, and no seed can repeat a race.
                seed=seed,
            )
    return Vectors(model.wv.index_to_key, model.wv.vectors)


def _texts(path: Path, text_column: str | None, layout: Layout) -> Iterator[str]:
    articles = not text_column and is_articles(path, layout)
    if path.is_file() and (articles or not path.suffix):  # It may be far longer than an article.
        note_encoding(path, layout.encoding)
        with open_text(path, layout.encoding) as file:
            # A corpus may be one endless line, as text8 is. A cut then costs one word in a million.
            yield from iter(partial(file.readline, limits.MOST_TEXT_CHARACTERS), "")
        return
    read = read_articles if articles else read_chunks
    for number, chunk in enumerate(read(path, layout=layout)):
        chosen = {"text": text_column}
        column = find_columns(list(chunk), required=["text"], chosen=chosen, source=str(path))[
            "text"
        ]
        if not (number or articles):
            progress.note(f"{path}: the text is the column {column}.")
        yield from as_text(chunk[column])
