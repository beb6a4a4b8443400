"""Static word vectors from a file, as the input of ``encoder=vectors``."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from graphs.support.downloads import file_sha256
from graphs.support.errors import UserError


@dataclass(frozen=True, eq=False)
class WordTable:
    """``revision`` is the file's digest, which a saved model is pinned to."""

    source: str
    revision: str
    index: dict[str, int]
    matrix: np.ndarray

    @classmethod
    def open(cls, source: str, revision: str | None) -> "WordTable":
        path = Path(source).expanduser().resolve()
        if not path.is_file():
            raise UserError(f"The file of word vectors {source} doesn't exist.")
        table = _read(path, path.stat().st_mtime_ns)
        if revision not in (None, table.revision):
            raise UserError(
                f"The vectors in {source} are not the ones that the model was trained on. "
                "Put the old file back, or train the model again."
            )
        return table

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def __call__(self, texts: Sequence[Sequence[str]]) -> list[np.ndarray]:
        """For each word, the vector of it as written, or else of its lower case, or else zeros."""
        found = []
        for words in texts:
            rows = np.array([self.index.get(w, self.index.get(w.lower(), -1)) for w in words], int)
            found.append(self.matrix[rows] * (rows >= 0)[:, None])
        return found


@lru_cache(maxsize=1)
def _read(path: Path, modified: int) -> WordTable:
    from graphbias.data.vectors import read_vectors

    vectors = read_vectors(path)
    return WordTable(str(path), file_sha256(path), vectors.index, vectors.matrix)
