"""One quick pass over a file, to find before the work starts what would stop it later."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.formats.articles import is_articles
from graphbias.data.languages import MOST_COUNTED, TO_APPLY, check_language, excerpts
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.roles import Chunk, choices, read_roles
from graphbias.data.samples import Sample
from graphbias.data.targets import Targets
from graphbias.data.values import as_strings, is_blank
from graphbias.inference.files import roles_for
from graphs.support import progress

_SENTENCE_END = r"[.!?…。][\"'”’)]*\s+\S|\n\s*\n"
_LONGEST_SENTENCE = 200
# The parser finds the sentences only as the work goes on, so their estimate needs room to err.
_SAFE_SHARE = 0.9


def validate(
    model: Any,
    path: Path,
    chosen: Mapping[str, str | None],
    targets: Targets,
    *,
    split: bool,
    layout: Layout = AS_FOUND,
    any_language: bool = False,
    out: Path | None = None,
) -> int:
    """The number of the file's rows or articles.

    It refuses a faulty row, a file in another language, and more than ``out`` can hold.
    """
    required, optional = roles_for(model.required, model.optional, chosen, targets, split)
    articles, sample = is_articles(path, layout), Sample(MOST_COUNTED)
    rows = written = 0
    for chunk in read_roles(
        path, required, optional, chosen=chosen, targets=targets, layout=layout, articles=articles
    ):
        if not rows:
            progress.note(f"{path}: {choices(chunk.columns)}.")
        texts = chunk.texts()
        rows += len(texts)
        sample.add(excerpts(texts).to_frame("text"), among=~is_blank(texts))
        if out is not None and out.suffix.lower() == ".xlsx":
            written += _sentences(chunk.roles["text"]) if split else len(chunk.roles)
            _check_sheet(out, chunk, written, split)
    language = "any" if any_language else model.language
    check_language(
        sample.rows()["text"], language, source=str(path), fix=TO_APPLY, total=sample.seen
    )
    return rows


def _sentences(texts: pd.Series) -> int:
    by_marks = texts.str.count(_SENTENCE_END) + 1
    return int(np.maximum(by_marks, texts.str.len() // _LONGEST_SENTENCE).sum())


def _check_sheet(out: Path, chunk: Chunk, rows: int, split: bool) -> None:
    from graphbias.data.formats import xlsx

    if rows > xlsx.MOST_ROWS * (_SAFE_SHARE if split else 1):
        need = f"about {rows:,} sentences or more" if split else f"at least {rows:,} rows"
        raise xlsx.too_much(out, f"{need}: a sheet has at most {xlsx.MOST_ROWS:,} rows")
    for name, cells in chunk.cells.items():
        whole = not (split and name == chunk.columns["text"])
        if whole and (row := xlsx.first_too_long(as_strings(cells))) is not None:
            raise xlsx.cell_too_long(out, str(name), row + 1)
