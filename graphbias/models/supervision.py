"""What ``fit`` was given, checked and lined up with the documents that it will train on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.messages import counted, first_few
from graphbias.data.splits import hold_out
from graphbias.models.documents import Document, in_parts, rows_of
from graphbias.models.inputs import as_labels, classes_of, find_label, per_row
from graphs.inputs import is_list, is_missing
from graphs.support import progress
from graphs.support.errors import UserError
from graphs.support.repeats import linked_groups, split_groups


@dataclass
class Supervision:
    """The documents, and an entry in each array for each of their instances, in their order.

    Attributes:
        texts: of all the instances, before long ones were cut into parts.
        rows: each instance's place among the caller's rows.
        groups: instances that share a number stay on one side of any split.
        dev: the caller's development rows, which nothing is fitted on.
        added: rows that are never held out for development.
    """

    documents: list[Document]
    texts: list[str]
    classes: np.ndarray
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    dev: np.ndarray
    added: np.ndarray

    def of_documents(self, values: np.ndarray) -> np.ndarray:
        """The value of each document's first instance."""
        return values[np.cumsum([0, *(len(document.rows) for document in self.documents[:-1])])]

    def by_document(self, values: Sequence[Any]) -> Iterator[list[Any]]:
        remaining = iter(values)
        return (list(islice(remaining, len(document.rows))) for document in self.documents)

    def validation_rows(self, y: np.ndarray, share: float, seed: int) -> np.ndarray:
        """The caller's development rows, or else about ``share`` of the others, in whole groups."""
        if self.dev.any():
            return self.dev
        held = np.zeros(len(y), dtype=bool)
        own = np.isin(self.groups, self.groups[~self.added & (self.weights > 0)])
        held[own] = hold_out(self.groups[own], y[own], share, seed)
        return held


def labelled_table(
    as_table: Callable[[Any], pd.DataFrame], X: Any, y: Any, dev: Any, **columns: Any
) -> pd.DataFrame:
    """``X`` with ``label``, ``dev``, and a column for each of the other arguments of ``fit``."""
    table = as_table(X)
    given = {k: per_row(v, k, len(table)) for k, v in columns.items() if v is not None}
    labels, is_pair = per_row(y, "y", len(table)), _is_pair(dev)
    table["dev"] = False if is_pair else _mask(dev, "dev", len(table))
    table["added"] = _mask(given.pop("added", None), "added", len(table))
    table["sample_weight"] = _weights(given.pop("sample_weight", [1] * len(table)))
    for name in columns.keys() - {*table}:
        table[name] = pd.Series(given.get(name, [None] * len(table)), dtype=object)
    if is_pair:
        more = as_table(dev[0]).assign(dev=True, added=False, sample_weight=1.0)
        labels += per_row(dev[1], "dev's y", len(more), of="dev's X")
        table = pd.concat([table, more], ignore_index=True)
    for role in {"doc_id", "target"} & {*table}:
        table[role] = table[role].fillna("")
    if "doc_id" in table:  # An article on both sides is read as two.
        side = table["dev"].map({True: "dev ", False: "train "})
        table["doc_id"] = (side + table["doc_id"]).where(table["doc_id"] != "", "")
    labels_found = as_labels(labels, len(table))
    return table.assign(label=pd.Series(labels_found, dtype=labels_found.dtype))


def supervise(
    table: pd.DataFrame, documents: list[Document], classes: np.ndarray | None = None
) -> Supervision:
    """``table`` is what `labelled_table` gives, and ``documents`` are its rows that have text.

    ``classes`` are those of a model to continue from, of which the rows may lack some.
    """
    if blank := len(table) - len(rows_of(documents)):
        progress.note(f"Leaving out {counted(blank, 'row')} with no text.")
    labels, weights, dev, added = (
        table[name].to_numpy(copy=True) for name in ("label", "sample_weight", "dev", "added")
    )
    has_text = np.isin(np.arange(len(table)), rows_of(documents))
    trained = has_text & ~dev & (weights > 0)
    if classes is None:
        classes = classes_of(labels[trained])
    else:
        same = {label: find_label(label, classes, "A label") for label in set(labels.tolist())}
        labels = np.array([same[label] for label in labels.tolist()], dtype=classes.dtype)
    if (added | ~trained).all():
        raise UserError("Every training row is blank, or marked as added. Give some that aren't.")
    foreign = ~pd.Series(labels).isin(classes).to_numpy()
    if dev.any() and not (dev & has_text & ~foreign & (weights > 0)).any():
        raise UserError(
            "No development row has a text and one of the training labels, which are: "
            f"{first_few(classes.tolist(), 20)}."
        )
    if (foreign & dev).any():
        lacking = counted((foreign & dev).sum(), "development row")
        progress.note(f"Leaving out {lacking} with a label that no training row has.")
    labels[foreign], weights[foreign] = classes[0], 0
    weights /= weights[trained & ~added].mean()

    # A sentence of no weight is still context for the others in its article.
    whole = [document for document in documents if weights[document.rows].any()]
    rows = np.array(rows_of(whole), dtype=int)
    # Documents are tied by their whole text: boilerplate sentences would tie them all.
    tied = split_groups(" ".join(document.units) for document in whole)
    tied = tied.repeat([len(document.rows) for document in whole])
    groups = np.zeros(len(table), dtype=int)
    groups[rows] = linked_groups(tied.tolist(), map(_group, table["groups"].to_numpy()[rows]))

    parts = list(in_parts(whole))
    rows = np.array(rows_of(parts), dtype=int)
    shares = np.array([part.share for part in parts for _ in part.rows])
    texts = [text for document in whole for text in document.units]
    arrays = labels[rows], weights[rows] * shares, groups[rows], dev[rows], added[rows]
    return Supervision(parts, texts, classes, rows, *arrays)


def _is_pair(dev: Any) -> bool:
    return isinstance(dev, tuple | list) and len(dev) == 2 and not np.isscalar(dev[0])


def _mask(values: Any, name: str, rows: int) -> np.ndarray:
    if values is None:
        return np.zeros(rows, dtype=bool)
    values = per_row(values, name, rows)
    if any(is_list(value) or is_missing(value) or value not in (0, 1) for value in values):
        pair = ", or a pair of rows and their labels" * (name == "dev")
        raise UserError(f"{name} must be True or False for each row of X{pair}.")
    return np.array(values, dtype=bool)


def _weights(values: list[Any]) -> np.ndarray:
    weights = pd.to_numeric(pd.Series(values, dtype=object), errors="coerce").to_numpy(dtype=float)
    if not (np.isfinite(weights) & (weights >= 0)).all() or (len(weights) and not weights.any()):
        raise UserError("sample_weight must be a number in every row, 0 or more, and not always 0.")
    return weights


def _group(name: Any) -> Any:
    """Rows that lack a group don't thereby share one."""
    return object() if is_missing(name) or name == "" else name
