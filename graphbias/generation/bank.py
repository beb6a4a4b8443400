"""Safe sentences by type, and the routing of a flagged text to one type."""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from graphbias.data.columns import role_of
from graphbias.data.tables import as_text
from graphbias.generation.prompts import read_texts
from graphs.support.errors import UserError

OTHER = "other"
_HERE = Path(__file__).parent
BankSource = str | Path | Mapping[str, Sequence[str]] | None


@cache
def bundled_texts() -> dict[str, Any]:
    return tomllib.loads((_HERE / "texts.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Bank:
    """The ``sentences`` of each type, and the ``words`` that route a text to it."""

    sentences: dict[str, list[str]]
    words: dict[str, list[str]]

    @classmethod
    def open(cls, source: BankSource = None) -> "Bank":
        """The bundled bank, a file's, or one from sentences by type."""
        if isinstance(source, Mapping):
            lists = {kind: [own] if isinstance(own, str) else own for kind, own in source.items()}
            rows = [(text, kind, "") for kind, own in lists.items() for text in own]
        else:
            rows = _rows(Path(source or _HERE / "safe_sentences.csv"))
        sentences: dict[str, list[str]] = {}
        words: dict[str, set[str]] = {}
        for text, kind, listed in rows:
            if text.strip():
                kind = kind.strip().casefold() or OTHER
                sentences.setdefault(kind, []).append(text.strip())
                usual = [kind, *bundled_texts()["types"].get(kind, ())]
                own = filter(None, map(str.strip, re.split("[,;]", listed.casefold())))
                words.setdefault(kind, set(usual)).update(own)
        if not sentences:
            raise UserError("The bank holds no safe sentence. Give one at least, or leave it out.")
        return cls(sentences, {kind: sorted(words[kind]) for kind in words if kind != OTHER})

    def route(self, *texts: str) -> str:
        """The type with most whole words in the first of the texts that holds any."""
        for text in texts:
            counts = {
                kind: len(re.findall(_any_of(words), text.casefold()))
                for kind, words in self.words.items()
            }
            if any(counts.values()):
                return max(counts, key=lambda kind: counts[kind])
        return OTHER

    def choose(self, kind: str, count: int, seed: int) -> list[str]:
        """A bank with no type ``other`` draws on all of its types in its place."""
        pool = self.sentences.get(kind) or [s for own in self.sentences.values() for s in own]
        return random.Random(seed).sample(pool, min(count, len(pool)))


def _any_of(words: list[str]) -> str:
    return rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})s?(?!\w)"


def _rows(path: Path) -> list[tuple[str, str, str]]:
    table, column = read_texts(path)
    kinds = [name for name in table if role_of(name) == "type"]
    words = [name for name in table if name.strip().casefold() == "words"]
    if len(kinds) > 1:
        raise UserError(f"{path} has the columns {' and '.join(kinds)}. Keep one for the type.")
    kind, listed = (as_text(table[n[0]]) if n else [""] * len(table) for n in (kinds, words))
    return list(zip(as_text(table[column]), kind, listed, strict=True))
