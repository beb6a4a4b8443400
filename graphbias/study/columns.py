"""The few columns of a table of predictions that its shares depend on."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from graphbias.data.columns import find_columns, refuse_ambiguous, role_of
from graphbias.data.labels import no_label_note
from graphbias.data.layout import Layout
from graphbias.data.limits import Kept
from graphbias.data.messages import counted, first_few
from graphbias.data.tables import ROWS_AT_ONCE, as_text, read_chunks
from graphbias.data.values import MISSING, without_missing
from graphbias.study.codings import CodingColumns, item_numbers, majority_rows
from graphs.support import progress
from graphs.support.errors import UserError, suggest

Source: TypeAlias = str | Path | pd.DataFrame
Marks: TypeAlias = Callable[[Sequence[str], Sequence[str] | None], pd.DataFrame]
"""From texts and any targets, ``trained_on`` and ``held_out_prediction``."""

_PREDICTION = re.compile(r"prediction(_\d+)?")
_OTHER_NAMES = re.compile(r"pred(ict(ed|ions))?(_(label|stance|class))?")


@dataclass(frozen=True)
class Predictions:
    """Trimmed text, with ``""`` for a blank.

    Attributes:
        groups: the columns to group by, under the table's own names.
        roles: ``prediction``, and those that there are of ``target``, ``doc_id``, ``label``,
            ``trained_on`` and ``held_out_prediction``.
        columns: the name of the column for each role.
        names: all of the table's columns.
        texts: those that were looked up among a model's training texts.
        copies: a number for each row, which labelled rows with one text share; None if none do.
    """

    source: str
    groups: pd.DataFrame
    roles: pd.DataFrame
    columns: dict[str, str]
    names: list[str]
    texts: list[str]
    copies: np.ndarray | None
    notes: list[str]


def read_predictions(
    data: Source,
    by: Sequence[str],
    chosen: Mapping[str, str | None],
    *,
    labelled: bool,
    marks: Marks | None,
    layout: Layout,
    called: str = "The table",
    among: Sequence[str] = (),
    labels: Mapping[str, str | None],
) -> Predictions:
    """A row for each text, however many coders labelled it.

    ``marks`` is asked about the labelled rows, or else those with a text ``among`` these.
    ``labels`` gives the prediction that each label stands for.
    """
    if isinstance(data, pd.DataFrame):
        source, names = called, list(map(str, data.columns))
    else:
        with progress.listening(progress.Listener()):  # The second reading says the same.
            source, names = str(data), list(next(read_chunks(data, 1, layout=layout)).columns)
    groups = list(dict.fromkeys(_named(name, names, source) for name in by))
    with_text = marks is not None or (labelled and bool(chosen.get("text")))
    columns = _roles(names, chosen, labelled, with_text, source)
    text = columns.pop("text", None)
    coding = CodingColumns.find(names, text)
    # Without labels, a column such as "worker" is about the text's author, not its coder.
    coded = labelled or (coding.coder and any(role_of(name) == "label" for name in names))
    text = text if marks else None
    wanted = list(dict.fromkeys([*groups, *columns.values()]))
    if isinstance(data, pd.DataFrame):
        chunks = iter([data.set_axis(names, axis=1)])
    else:
        chunks = read_chunks(data, ROWS_AT_ONCE, layout=layout)
    parts, places, texts, kept = [], [], [], Kept(source)
    keys, start = [], 0
    with progress.track("Rows") as advance:
        for chunk in chunks:
            parts.append(kept.add(pd.DataFrame({name: _text(chunk[name]) for name in wanted})))
            if coded:
                label = parts[-1][columns["label"]] if labelled else None
                keys.append(_coding_keys(chunk, coding, label, start))
                start += len(chunk)
            if text is not None:
                cells = _text(chunk[text])
                asked = parts[-1][columns["label"]] != "" if labelled else cells.isin(among)
                places.append(asked.to_numpy(bool))
                texts += cells[asked].tolist()
            advance(len(chunk))
    table = pd.concat(parts, ignore_index=True)
    roles = pd.DataFrame({role: table[name] for role, name in columns.items()})
    notes = _blank_missing(roles, names, labels)
    if marks is not None:
        rows = roles[np.concatenate(places)]
        if labelled:  # Less those whose label turned out to be a missing one.
            texts = list(compress(texts, rows["label"] != ""))
            rows = rows[rows["label"] != ""]
        found = marks(texts, rows["target"].tolist() if "target" in rows else None)
        found = found.set_axis(rows.index)
        roles["trained_on"] = found["trained_on"].reindex(roles.index, fill_value=False)
        held = found["held_out_prediction"].astype("string[pyarrow]")
        roles["held_out_prediction"] = held.reindex(roles.index, fill_value="")
    whole = Predictions(source, table[groups], roles, columns, names, texts, None, notes)
    return _once_a_text(whole, pd.concat(keys), labels) if coded else whole


def _blank_missing(
    roles: pd.DataFrame, names: list[str], labels: Mapping[str, str | None]
) -> list[str]:
    """Blank ``NA`` and its like, unless the model has such a class or ``labels`` renames it."""
    classes = [name[2:] for name in names if name.startswith("p_")]
    renamed = [str(old) for old, new in labels.items() if new and new not in {*MISSING, "drop"}]
    meant = {"prediction": classes, "label": [*classes, *renamed]}
    notes = []
    for role, given in roles.items():
        roles[role] = without_missing(given, but=meant.get(str(role), ()))
        if role == "label" and (marks := given[given != roles[role]].unique().tolist()):
            notes.append(no_label_note(marks))
    return notes


def _coding_keys(
    chunk: pd.DataFrame, coding: CodingColumns, labels: pd.Series | None, start: int
) -> pd.DataFrame:
    """For the rows that have a coder or else a label, by their place in the table."""
    filled = _text(chunk[coding.coder]) if coding.coder else labels
    assert filled is not None
    places = np.flatnonzero((without_missing(filled) != "").to_numpy(bool))
    cells = {name: _text(chunk[name].iloc[places]).array for name in coding.names}
    return coding.keys(pd.DataFrame(cells, index=places + start))


def _once_a_text(
    table: Predictions, keys: pd.DataFrame, mapping: Mapping[str, str | None]
) -> Predictions:
    """Keep one row of a post's codings, and mark the other labelled rows that share a text."""
    if keys.empty:
        return table
    roles, notes = table.roles, list(table.notes)
    context = pd.concat([table.groups, roles.filter(["target", "doc_id"])], axis=1)
    items = item_numbers(keys, context.loc[keys.index])
    kept = np.ones(len(roles), dtype=bool)
    if len(items := items[items.duplicated(keep=False)]):
        labels = roles.get("label", roles["prediction"])[items.index]
        kept[items.index.difference(majority_rows(items, labels, mapping))] = False
        notes.append(
            f"{table.source}: {len(items):,} rows are repeated codings of "
            f"{counted(items.nunique(), 'text')}. Each text counts once"
            + ", with its commonest label, or the first of those that tie" * ("label" in roles)
            + "."
        )
    copies = None
    if "text" in keys and "label" in roles:
        hashes = keys["text"][(kept & (roles["label"] != "").to_numpy(bool))[keys.index]]
        if hashes.duplicated().any():
            copies = np.arange(len(roles))
            copies[hashes.index] = len(roles) + pd.factorize(hashes)[0]
            copies = copies[kept]
    groups, roles = (part[kept].reset_index(drop=True) for part in (table.groups, roles))
    return replace(table, groups=groups, roles=roles, copies=copies, notes=notes)


def _key(text: str) -> str:
    return "_".join(text.casefold().split())


def _roles(
    names: list[str], chosen: Mapping[str, str | None], labelled: bool, with_text: bool, source: str
) -> dict[str, str]:
    chosen = dict(chosen)
    keys = {name: _key(name) for name in names}
    chosen["prediction"] = chosen.get("prediction") or _prediction(keys, source)
    # Where `predict` adds a target beside the user's own, its one comes last.
    targets = [name for name in names if role_of(name) == "target"]
    chosen["target"] = chosen.get("target") or next(reversed(targets), None)
    columns = find_columns(
        names,
        required=["prediction", *["label"] * labelled, *["text"] * with_text],
        optional=["target", "doc_id"],
        chosen=chosen,
        source=source,
    )
    if labelled and columns["label"] == columns["prediction"]:
        raise UserError(
            f"The column {columns['label']!r} can't be both the label and the prediction. "
            "Give --label-column the one that people filled in."
        )
    return columns


def _prediction(keys: dict[str, str], source: str) -> str:
    found = [name for name, key in keys.items() if _PREDICTION.fullmatch(key)]
    found = found or [name for name, key in keys.items() if _OTHER_NAMES.fullmatch(key)]
    refuse_ambiguous(found, "prediction", source, example=-1)
    if not found:
        raise UserError(
            f"{source} has no column for the prediction. Its columns are: {_listed(list(keys))}.\n"
            "Run `graphbias predict` on it first, or name the column with --prediction-column NAME."
        )
    return found[0]


def _named(choice: str, names: list[str], source: str) -> str:
    alike = [name for name in names if _key(name) == _key(choice)]
    if choice not in names and len(alike) != 1:
        near = suggest(choice, names)
        raise UserError(
            f"{source} has no column {choice!r} for --by. Its columns are: {_listed(names)}."
            + f"\n{near}" * near.startswith("Did")
        )
    return choice if choice in names else alike[0]


def _listed(names: list[str]) -> str:
    return first_few([name[:40] for name in names], 30)


def _text(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        # Spelling each of two million times in Python would take longer than all the rest.
        import pyarrow as pa

        text = pa.array(column).cast(pa.string())
        column = pd.Series(text, dtype="string[pyarrow]")
    elif not isinstance(column.dtype, pd.StringDtype):
        try:
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
        except (TypeError, NotImplementedError):  # Lists have no hash.
            codes, distinct = range(len(column)), column
        # Arrow refuses half of a surrogate pair, which JSON can hold.
        texts = [text.encode(errors="replace").decode() for text in as_text(pd.Series(distinct))]
        column = pd.Series(texts, dtype="string[pyarrow]").take(codes)
    return column.astype("string[pyarrow]").fillna("").str.strip().reset_index(drop=True)
