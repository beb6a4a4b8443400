"""Cutting a text into passages that the parser takes one at a time, in bounded memory."""

import re
from collections.abc import Iterator

PASSAGE_CHARACTERS = 10_000
# spaCy's tokenizer takes time that grows with the square of a run of punctuation or emoji.
RUN_CHARACTERS = 400

_LINE_END = r"(?>\r\n|[\r\n\x85\u2028])"
_BLANK_LINE = re.compile(rf"{_LINE_END}[^\S\r\n\x85\u2028]*+{_LINE_END}|\u2029")
_LONG_RUN = re.compile(rf"(?<!\S)\S{{{RUN_CHARACTERS + 1},}}")
# The best place to cut comes first. Each pattern finds the last such place.
_CUTS = [
    re.compile(rf".*{place}", re.DOTALL)
    for place in (r"[.!?…][\"'”’)]?\n", r"[a-zß-ÿ]{4}[.!?…][\"'”’)]?\s", r"[.!?…]\s|.*。", r"\s")
]


def passage_spans(text: str) -> list[tuple[int, int]]:
    """Spans that hold all the text's words and have no whitespace at either end.

    A blank line always ends a passage. A longer paragraph than ``PASSAGE_CHARACTERS`` is cut where
    a sentence seems to end.
    """
    cuts = [blank.end() for blank in _BLANK_LINE.finditer(text)]
    if len(text) > RUN_CHARACTERS:
        for run in _LONG_RUN.finditer(text):
            cuts += range(run.start() + RUN_CHARACTERS, run.end(), RUN_CHARACTERS)
        cuts.sort()
    spans = []
    for paragraph in zip([0, *cuts], [*cuts, len(text)], strict=True):
        for start, end in _shortened(text, *paragraph):
            passage = text[start:end].lstrip()
            if passage:
                start = end - len(passage)
                spans.append((start, start + len(passage.rstrip())))
    return spans


def _shortened(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > PASSAGE_CHARACTERS:
        limit = start + PASSAGE_CHARACTERS
        places = (cut.match(text, start + PASSAGE_CHARACTERS // 2, limit) for cut in _CUTS)
        stop = next((place.end() for place in places if place), limit)
        yield start, stop
        start = stop
    yield start, end
