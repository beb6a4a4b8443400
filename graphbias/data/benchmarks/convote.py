"""Convote: US congressional speeches by party, as unlabelled text."""

import re

from graphbias.data.benchmarks.sources import Sources

CREDIT = (
    "Convote (Thomas et al.): US congressional speeches, in a third party's copy. "
    "Terms: none stated."
)
CORPORA = {
    "convote-democrats": "convote/dem.convote.txt",
    "convote-republicans": "convote/repub.convote.txt",
}
_SPACE_BEFORE_MARK = re.compile(r" (?=[,.;:?!)%]|n't\b|'(?:s|re|ve|ll|d|m)\b)|(?<=[($]) ")


def load_speeches(name: str, sources: Sources) -> str:
    """One of `CORPORA` as running text."""
    text = sources.file(CORPORA[name]).read_text(encoding="utf-8")
    # It is tokenised. Left so, the spacing would be most of what a model learns from it.
    return _SPACE_BEFORE_MARK.sub("", " ".join(text.split()))
