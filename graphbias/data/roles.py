"""One of a user's files as a stream of chunks with a column of strings for each role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graphbias.data.columns import NOTHING_CHOSEN, find_columns
from graphbias.data.formats.articles import read_articles
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.limits import check_lengths
from graphbias.data.published_splits import NO_SPLIT, split_column
from graphbias.data.tables import ROWS_AT_ONCE, read_chunks
from graphbias.data.targets import FROM_COLUMN, TARGET_EXAMPLE, Targets, stack_labels
from graphbias.data.values import as_strings
from graphs.support import progress
from graphs.support.errors import UserError

_STRIPPED = {"target", "label", "doc_id", "type", "group", "split"}


@dataclass(frozen=True)
class Chunk:
    """All are indexed by the row's number in the file, from 0.

    Attributes:
        cells: the file's own rows and columns.
        columns: the column that plays each role. A target's own label column is ``label on T``.
        roles: a row for each of a row's targets, and a column for each role.
    """

    cells: pd.DataFrame
    columns: dict[str, str]
    roles: pd.DataFrame

    def texts(self) -> pd.Series:
        """One for each of the file's rows."""
        return as_strings(self.cells[self.columns["text"]])


def read_roles(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    chosen: Mapping[str, str | None] = NOTHING_CHOSEN,
    targets: Targets = FROM_COLUMN,
    layout: Layout = AS_FOUND,
    articles: bool = False,
    table: pd.DataFrame | None = None,
) -> Iterator[Chunk]:
    """At least one chunk. With ``articles``, the path is a text file or a folder of them.

    The optional role ``file`` is filled with the path. ``table`` is as in `read_chunks`.
    """
    read = (
        read_articles(path, layout=layout)
        if articles
        else read_chunks(path, ROWS_AT_ONCE, layout=layout, table=table)
    )
    if articles and path.suffix.lower() == ".txt":
        progress.note(
            f"{path} is read as one article. For a text a line, add --column-names text, "
            "and for a table, --separator."
        )
    columns: dict[str, str] = {}
    for cells in read:
        if not columns:
            labels = targets.by_column(list(cells.columns), str(path))
            free = [name for name in cells.columns if name not in labels]
            if "split" in optional:
                named = chosen.get("split") or split_column(_unchosen(cells[free], chosen), path)
                chosen = {**chosen, "split": None if named == NO_SPLIT else named}
            wanted = _wanted(required, optional, chosen, targets, bool(labels))
            columns = find_roles(free, path, *wanted, articles)
        roles = pd.DataFrame({role: _column(cells[name], role) for role, name in columns.items()})
        if "file" in optional:
            roles["file"] = str(path)
        if "text" in roles:
            check_lengths(roles["text"], path)
        if labels:
            values = {name: _column(cells[name], "label") for name in labels}
            roles = stack_labels(roles, values, list(labels.values()))
        else:
            roles = targets.spread(roles, path)
        yield Chunk(cells, columns | {f"label on {t!r}": name for name, t in labels.items()}, roles)


def find_roles(
    header: Sequence[str],
    path: Path,
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
    articles: bool,
) -> dict[str, str]:
    """`find_columns`, for a command that has ``--target``."""
    if articles and "target" in required:
        raise UserError(f"{path} names no target. Give one, as in {TARGET_EXAMPLE}.")
    try:
        return find_columns(
            header, required=required, optional=optional, chosen=chosen, source=str(path)
        )
    except UserError as error:
        hint = f"\nOr give one for all rows, as in {TARGET_EXAMPLE}."
        raise UserError(f"{error}{hint * ('no column for the target' in str(error))}") from None


def choices(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{role} from {name!r}" for role, name in columns.items())


def _unchosen(cells: pd.DataFrame, chosen: Mapping[str, str | None]) -> pd.DataFrame:
    return cells[[name for name in cells.columns if name not in chosen.values()]]


def _wanted(
    required: Sequence[str],
    optional: Sequence[str],
    chosen: Mapping[str, str | None],
    targets: Targets,
    by_column: bool,
) -> tuple[Sequence[str], Sequence[str], Mapping[str, str | None]]:
    """The roles that are left for the file's columns to fill."""
    if by_column and (chosen.get("target") or targets.separator):
        raise UserError("--label-column NAME=TARGET takes the place of a target column.")
    if by_column and "target" not in (*required, *optional) and not targets.names:
        raise UserError("--label-column NAME=TARGET is for stance. Give the column's name alone.")
    if targets.separator and "target" not in required:
        required = [*required, "target"]
    if len(targets.label_columns) == 1:
        chosen = {**chosen, "label": targets.label_columns[0]}
    given = {"target", "label"} if by_column else {"target"} if targets.names else set()
    return (
        [role for role in required if role not in given],
        [role for role in optional if role not in {*given, *required}],
        chosen,
    )


def _column(cells: pd.Series, role: str) -> pd.Series:
    return as_strings(cells).str.strip() if role in _STRIPPED else as_strings(cells)
