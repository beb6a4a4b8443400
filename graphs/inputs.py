"""Checks on the documents, targets and labels that callers pass."""

import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from graphs.support.errors import UserError


def as_rows(values: Any, name: str, documents: int | None = None) -> list[Any]:
    """A list, array or Series as a list, by position. ``documents`` is the length it must have."""
    flat = getattr(values, "ndim", 1) == 1 or isinstance(values, np.ndarray)
    single = isinstance(values, str | bytes | Mapping | Set) or is_doc(values)
    if single or not flat or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise UserError(
            f"{name} is a single {type(values).__name__}. "
            "Give a list, an array or a Series with one entry a row."
        )
    rows = values.tolist() if hasattr(values, "tolist") else list(values)
    if documents not in (None, len(rows)):
        raise UserError(
            f"There are {documents} documents but {len(rows)} {name}. Give one for each document."
        )
    return rows


def is_doc(value: object) -> bool:
    """Whether it is a spaCy Doc, which can only be so once spaCy has been imported."""
    return isinstance(value, getattr(sys.modules.get("spacy.tokens"), "Doc", ()))


def is_list(value: object) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1


def is_missing(value: Any) -> bool:
    """Whether it is None, NaN or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA refuses to be true or false.
        return True
