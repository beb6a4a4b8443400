"""The word vectors that a variant asks for, as they are or corrected, in a file for the models."""

from importlib import metadata
from pathlib import Path

from graphbias.audit.embeddings import corrected_vectors, load_vectors, write_vectors
from graphbias.models.identity import source_digest
from graphs import Parser
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.downloads import computed_once, file_sha256


def vectors_file(source: str, corrected: str | None) -> Path:
    """``source`` is a spaCy pipeline's name or a file, and ``corrected`` an axis such as gender."""
    own = Path(source).expanduser()
    key = fingerprint(
        file_sha256(own) if own.is_file() else Parser(source).pipeline.digest,
        corrected,
        metadata.version("graphbias"),
        source_digest("graphbias.audit"),
    )

    def write(path: Path) -> None:
        progress.note(f"Writing the vectors of {source} to the cache.")
        vectors = corrected_vectors(source, corrected) if corrected else load_vectors(source)
        write_vectors(vectors, path)

    return computed_once(Path("vectors", f"{key[:24]}.bin"), write)
