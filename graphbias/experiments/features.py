"""Which of a user's extra columns their own estimator may read: none that leaks the answer."""

import re
from collections.abc import Collection, Sequence

import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from graphbias.data.columns import role_of
from graphbias.data.messages import first_few
from graphbias.data.published_splits import side_named
from graphbias.data.values import as_strings, without_missing
from graphs.support import progress
from graphs.support.errors import UserError, suggest
from graphs.support.labels import label_key

_ANNOTATION = re.compile(
    r"labels?|stances?|gold|truth|annotat\w+|coders?|raters?|opinion|predict\w+|cues?|spans?"
    r"|rationales?|split|fold|partition"
)
# Ordinary features share these values with many sets of labels.
_ORDINARY = re.compile(r"[-+\d.]*|true|false|yes|no|y|n|none|other")
# A column gives the answer away if it leaves at most this share of the majority class's errors.
_ERRORS_LEFT = 0.1


def screened(
    columns: pd.DataFrame, rows: pd.DataFrame, label_columns: Collection[str]
) -> pd.DataFrame:
    """``columns`` without those that seem to hold the ``label`` or the ``split`` of ``rows``."""
    leaks = [
        name
        for name, column in columns.items()
        if _named_as_leak(str(name), label_columns) or _holds_leak(column, rows)
    ]
    if leaks:
        progress.note(
            f"Your estimators don't get {first_few(leaks, 20)}, which may hold the label or the "
            "split. To choose their columns yourself, list them in data.features."
        )
    return columns.drop(columns=leaks)


def listed(columns: pd.DataFrame, names: Sequence[str], with_role: Collection[str]) -> pd.DataFrame:
    """The columns that ``data.features`` names."""
    for name in names:
        if name in with_role:
            raise UserError(
                f"data.features has {name}, which is in X already, or is the label, the gold types "
                "or cues, or the split. Leave it out."
            )
        if name not in columns:
            raise UserError(f"The data has no column {name}. {suggest(name, list(columns))}")
    return columns[list(dict.fromkeys(names))]


def with_numbers(column: pd.Series) -> pd.Series:
    """A file's column as numbers, if all its values are. A CSV holds only strings."""
    if not isinstance((column := column.infer_objects()).dtype, pd.StringDtype):
        return column
    values = without_missing(column.fillna(""))
    try:
        return pd.to_numeric(values.mask(values == ""))
    except ValueError:
        return column


def _named_as_leak(name: str, label_columns: Collection[str]) -> bool:
    words = _words(name)
    return (
        role_of(name) in ("label", "type", "cues")
        or any(map(_ANNOTATION.fullmatch, words))
        or any(set() < _words(label) <= words for label in label_columns)
    )


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _holds_leak(column: pd.Series, rows: pd.DataFrame) -> bool:
    """Whether it spells labels or sides, or gives them away under other names or as a score."""
    text = as_strings(column)
    counts, classes = text[text != ""].value_counts(), set(map(label_key, rows["label"].unique()))
    classes = {name for name in classes if not _ORDINARY.fullmatch(name)}
    spelled = [v for v in counts.index[:50] if label_key(v) in classes or side_named(v)]
    if 2 * counts[spelled].sum() > counts.sum() or _gives_away(_commonest(text, 3), rows["split"]):
        return True
    known = (rows["split"] != "test").to_numpy()
    column, text, y = column[known], text[known], rows["label"][known]
    if _gives_away(_commonest(text, y.nunique()), y):
        return True
    if not pd.api.types.is_numeric_dtype(column) or y.nunique() < 2:
        return False
    ranks = column.rank().fillna(0).to_numpy(float)[:, None]
    tree = DecisionTreeClassifier(max_leaf_nodes=y.nunique(), random_state=0).fit(ranks, y)
    return _gives_away(pd.Series(tree.apply(ranks), y.index), y)


def _commonest(text: pd.Series, most: int) -> pd.Series:
    """All rarer values become one, so that a column which is filled for one class alone shows."""
    counts = text.value_counts()[:most]
    return text.where(text.isin(counts.index[counts > 1]), "\0")


def _gives_away(values: pd.Series, y: pd.Series) -> bool:
    errors = len(y) - pd.crosstab(values, y).max(axis=1).sum()
    return y.nunique() > 1 and errors <= _ERRORS_LEFT * (len(y) - y.value_counts().max())
