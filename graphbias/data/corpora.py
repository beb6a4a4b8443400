"""Unlabelled text for continued pretraining: a public corpus by name, or the user's files."""

from dataclasses import dataclass
from pathlib import Path

from graphbias.data.benchmarks.convote import CORPORA, CREDIT, load_speeches
from graphbias.data.benchmarks.sources import Sources
from graphbias.data.formats.articles import is_articles, read_articles
from graphbias.data.labelled import read_rows
from graphbias.data.limits import Kept
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError


@dataclass(frozen=True)
class Corpus:
    documents: list[str]
    hashes: dict[str, str]
    credit: str = ""


def load_corpus(source: str | Path, text_column: str | None = None) -> Corpus:
    """One of `CORPORA`, a table with a text column, a .txt or .md file, or a folder of them."""
    if source in CORPORA:
        sources = Sources(CREDIT)
        return Corpus([load_speeches(str(source), sources)], sources.hashes, CREDIT)
    path = Path(source)
    if not path.exists():
        raise UserError(
            f"The corpus {path} doesn't exist. Give a file, a folder, or one of: "
            f"{', '.join(CORPORA)}."
        )
    if is_articles(path):
        chunks = map(Kept(path).add, read_articles(path))
        texts = [text for chunk in chunks for text in chunk["text"]]
    else:
        texts = read_rows([path], required=["text"], chosen={"text": text_column})["text"].tolist()
    documents = [text.encode(errors="replace").decode() for text in texts if text.strip()]
    if not documents:
        raise UserError(f"The corpus {path} holds no text. Check the file and its text column.")
    return Corpus(documents, {str(path): fingerprint(documents)})
