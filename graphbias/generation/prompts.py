"""Prompts from a table, or from a text file with one a line."""

from itertools import islice
from pathlib import Path

import pandas as pd

from graphbias.data.columns import find_columns
from graphbias.data.formats.articles import is_articles
from graphbias.data.formats.decoding import lines_of, note_encoding, open_text
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.limits import Kept
from graphbias.data.messages import explained
from graphbias.data.tables import as_text, read_table
from graphbias.data.values import as_values
from graphs.support import progress
from graphs.support.errors import UserError

_NAMES = ("prompt", "prompts")
_LINES_AT_ONCE = 1000


def read_prompts(path: Path, column: str | None = None, layout: Layout = AS_FOUND) -> list[str]:
    """One for each row or line, blank ones too, so that an output's rows are the input's."""
    table, column = read_texts(path, column, layout, _NAMES)
    if len(table.columns) > 1:
        progress.note(f"The prompts are in the column {column}.")
    prompts = as_text(table[column])
    for row, value in enumerate(as_values(table[column])):
        # RealToxicityPrompts keeps each prompt's text in an object, beside its scores.
        if isinstance(value, dict) and isinstance(value.get("text"), str):
            prompts[row] = value["text"]
        elif isinstance(value, dict | list):
            raise UserError(
                f"Prompt {row + 1} of {path} is a list or an object. Give each prompt as text."
            )
    if not any(map(str.strip, prompts)):
        raise UserError(f"{path} holds no prompt. Give one a line, or a table with a text column.")
    # A word's token begins with its space, so one left at the end derails the model.
    return [prompt.rstrip(" \t") for prompt in prompts]


def read_texts(
    path: Path, column: str | None = None, layout: Layout = AS_FOUND, names: tuple[str, ...] = ()
) -> tuple[pd.DataFrame, str]:
    """A table and its column of texts. One of ``names`` goes before the usual names for that."""
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give a table, or a .txt file with one text a line.")
    if column is None and is_articles(path, layout):
        note_encoding(path, layout.encoding)
        with explained(path, "read"), open_text(path, layout.encoding) as file:
            every, kept, lines = lines_of(file, path), Kept(path), []
            while some := [line.rstrip("\r\n") for line in islice(every, _LINES_AT_ONCE)]:
                kept.add(pd.DataFrame({"text": some}, dtype=object))
                lines += some
        if any("\0" in line for line in lines):
            raise UserError(f"{path} holds zero bytes, so it isn't plain text. Save it as UTF-8.")
        while lines and not lines[-1].strip():
            lines.pop()
        return pd.DataFrame({"text": lines}), "text"
    table = read_table(path, layout=layout)
    named = [name for name in table if name.strip().casefold() in names]
    chosen = {"text": column or (named[0] if len(named) == 1 else None)}
    found = find_columns([*table], required=["text"], chosen=chosen, source=str(path))
    return table, found["text"]
