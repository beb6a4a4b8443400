"""Tables with a row for each coder's label, in which a text must still count once."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphbias.data.columns import name_key, role_of
from graphs.support.labels import label_key

_CODER = re.compile(r"(annotator|coder|rater|worker|labell?er|annotatedby|codedby)(id|name)?")
_ITEM = re.compile(r"(post|tweet|text|item|comment|sentence|task)?id")


@dataclass(frozen=True)
class CodingColumns:
    """The columns that show which rows are codings of one text: the text, its id and the coder."""

    texts: list[str]
    item: str | None
    coder: str | None

    @classmethod
    def find(cls, names: Sequence[str], text: str | None) -> "CodingColumns":
        def first(pattern: re.Pattern[str]) -> str | None:
            return next((name for name in names if pattern.fullmatch(name_key(name))), None)

        texts = [text] if text else [name for name in names if role_of(name) == "text"]
        return cls(texts, first(_ITEM), first(_CODER))

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.texts, self.item, self.coder])))

    def keys(self, cells: pd.DataFrame) -> pd.DataFrame:
        """``text`` as a 64-bit hash, ``item`` and ``coder``, where the table has them."""
        named = {"item": self.item, "coder": self.coder}
        keys = pd.DataFrame({key: cells[n] for key, n in named.items() if n}, index=cells.index)
        if self.texts:
            keys["text"] = pd.util.hash_pandas_object(cells[self.texts], index=False)
            return keys[(cells[self.texts] != "").any(axis=1).to_numpy(bool)]
        return keys[(keys["item"] != "").to_numpy(bool)] if self.item else keys


def item_numbers(keys: pd.DataFrame, context: pd.DataFrame) -> pd.Series:
    """A number for each coded row, which the codings of one post share.

    Copies of a text may be different posts, and then each counts. So it takes a column of coders,
    or an id that repeats with the text, to show that they are one.

    Args:
        keys: from `CodingColumns.keys`.
        context: what else the codings have in common, such as the target, for the same rows.
    """
    same = [key for key in ("text", "item") if key in keys]
    by_id = "item" in keys and (keys.duplicated(same) & (keys["item"] != "")).any()
    if not same or not ("coder" in keys or (by_id and "text" in keys)):
        return pd.Series(np.arange(len(keys)), keys.index)
    if "text" in keys and not by_id:  # An id that never repeats may number the codings.
        same = ["text"]
    shared = [keys[key] for key in same] + [column for _, column in context.items()]
    if "coder" in keys:  # A coder who meets a text again has met another post.
        shared.append(keys.groupby([*shared, keys["coder"]]).cumcount())
    return keys.groupby(shared).ngroup()


def majority_rows(
    items: pd.Series, labels: pd.Series, mapping: Mapping[str, str | None]
) -> pd.Index:
    """For each item, the first row that has its commonest label."""
    renamed = {label_key(str(old)): label_key(str(new)) for old, new in mapping.items()}
    classes = labels.map({old: renamed.get(label_key(old), label_key(old)) for old in set(labels)})
    votes = items.groupby([items, classes]).transform("size").where(labels != "", 0)
    return pd.Index(votes.groupby(items).idxmax())
