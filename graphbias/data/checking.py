"""What is in a user's files, and what is wrong with them, in one pass and little memory."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphbias.data.columns import NOTHING_CHOSEN
from graphbias.data.formats.articles import is_articles
from graphbias.data.labelled import AS_WRITTEN, Coding
from graphbias.data.labels import in_one_spelling, recoded
from graphbias.data.languages import (
    MOST_COUNTED,
    LanguageCount,
    count_languages,
    excerpts,
    identifier,
)
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.roles import Chunk, read_roles
from graphbias.data.samples import Sample
from graphbias.data.values import as_text, is_blank
from graphs.support.errors import UserError
from graphs.support.repeats import normalise, split_groups
from graphs.support.wording import RETWEET

# Normalising takes several times as long as reading, so more text than this is compared as it is.
MOST_NORMALISED = 20_000_000
_ROWS_FOR_EXAMPLES = 200


@dataclass(frozen=True)
class FileCheck:
    """Row numbers count from 1, at the first row under the header.

    Attributes:
        columns: the column that plays each role.
        examples: every column's first value.
        counts: ``target``, ``label`` and ``rows``. A role that the file lacks is left out.
        lengths: the shortest, the median, the 95th percentile and the longest, in characters.
        repeats: the rows whose text an earlier row has.
        near_copies: the other rows that are cut or edited copies of an earlier text.
        conflicts: the sets of rows with one text and target, but several labels.
    """

    path: Path
    rows: int
    columns: dict[str, str]
    examples: dict[str, str]
    counts: pd.DataFrame
    lengths: list[int]
    empty_texts: np.ndarray
    empty_targets: np.ndarray
    empty_labels: np.ndarray
    repeats: np.ndarray
    near_copies: np.ndarray
    conflicts: list[list[int]]
    language: LanguageCount


@dataclass(frozen=True)
class Check:
    """``overlap[a, b]`` holds the rows of file number ``a`` with a copy or near copy in ``b``."""

    files: list[FileCheck]
    overlap: dict[tuple[int, int], np.ndarray]
    normalised: bool


def check_files(
    paths: Sequence[str | Path],
    *,
    chosen: Mapping[str, str | None] = NOTHING_CHOSEN,
    layout: Layout = AS_FOUND,
    coding: Coding = AS_WRITTEN,
    language: str = "en",
) -> Check:
    """Read tables or articles as the other commands would, and count what is in them."""
    if not paths:
        raise UserError("There is no file to check. Name at least one.")
    optional = [
        "target",
        "label",
        "doc_id",
        "split",
        *(r for r in ("type", "cues", "group") if chosen.get(r)),
    ]
    tallies = [_Tally(Path(path)) for path in paths]
    read = partial(read_roles, chosen=chosen, targets=coding.targets, layout=layout)
    with ThreadPoolExecutor(1) as aside:
        if language != "any":
            aside.submit(identifier)  # Its model unpacks while the files are read.
        for tally in tallies:
            articles = is_articles(tally.path, layout)
            for chunk in read(tally.path, ["text"], optional, articles=articles):
                tally.add(chunk)
    normalised = all(tally.texts.whole for tally in tallies)
    keys = [tally.texts.keys(normalised) for tally in tallies]
    groups = _groups([tally.texts.kept() for tally in tallies]) if normalised else keys
    overlap = {
        (a, b): _numbers(groups[a].index[groups[a].isin(groups[b])])
        for a, b in permutations(range(len(keys)), 2)
    }
    files = [tally.result(keys[n], groups[n], coding, language) for n, tally in enumerate(tallies)]
    return Check(files, overlap, normalised)


def _groups(files: list[pd.Series]) -> list[pd.Series]:
    """For each file's texts, the group that a split would keep on one side."""
    numbers = split_groups(text for texts in files for text in texts.tolist())
    parts = np.split(numbers, np.cumsum([len(texts) for texts in files])[:-1])
    return [pd.Series(part, texts.index) for part, texts in zip(parts, files, strict=True)]


class _Texts:
    """A 64-bit hash of each text, and the texts themselves while they are few."""

    def __init__(self) -> None:
        self._hashes: list[pd.Series] = []
        self._texts: list[pd.Series] = []
        self._size = 0

    @property
    def whole(self) -> bool:
        return self._size <= MOST_NORMALISED

    def add(self, texts: pd.Series, characters: int) -> None:
        self._size += characters
        self._texts = [*self._texts, texts] if self.whole else []
        # Bytes are made and hashed much faster than strings.
        raw = pa.array(texts, pa.large_string()).cast(pa.large_binary())
        if pc.any(pc.starts_with(raw, "RT @")).as_py():
            raw = pc.replace_substring_regex(raw, f"(?i)^{RETWEET}", "", max_replacements=1)
        self._hashes.append(_hashed(iter(raw.to_numpy(zero_copy_only=False)), texts.index))

    def kept(self) -> pd.Series:
        return pd.concat(self._texts)

    def keys(self, normalised: bool) -> pd.Series:
        if not normalised:
            return pd.concat(self._hashes)
        texts = self.kept()
        return _hashed(map(normalise, texts.tolist()), texts.index)


class _Tally:
    def __init__(self, path: Path) -> None:
        self.path, self.texts, self._labelled = path, _Texts(), _Texts()
        self._sample, self._rows = Sample(MOST_COUNTED), 0
        self._lengths: list[np.ndarray] = []
        self._coded: list[pd.DataFrame] = []
        self._examples: dict[str, str] = {}

    def add(self, chunk: Chunk) -> None:
        if not self._lengths:
            self._columns = chunk.columns
            for name, cells in chunk.cells[:_ROWS_FOR_EXAMPLES].items():
                self._examples[str(name)] = next(filter(str.strip, as_text(cells)), "")
        texts = chunk.texts()
        lengths = np.where(is_blank(texts), 0, texts.str.len())
        self._lengths.append(lengths)
        self._sample.add(excerpts(texts).to_frame("text"), among=lengths > 0)
        self.texts.add(texts if lengths.all() else texts[lengths > 0], lengths.sum())
        self._coded.append(coded := chunk.roles.filter(["target", "label"]))
        if "label" in coded and self._labelled.whole:
            places = coded.index[coded["label"] != ""].unique().to_numpy() - self._rows
            places = places[lengths[places] > 0]
            self._labelled.add(texts.take(places), lengths[places].sum())
        self._rows += len(texts)

    def result(
        self, keys: pd.Series, groups: pd.Series, coding: Coding, language: str
    ) -> FileCheck:
        lengths, coded = np.concatenate(self._lengths), pd.concat(self._coded)
        conflicts = []
        if "target" in coded:
            coded["target"] = in_one_spelling(coded["target"], "target")
        if "label" in coded:
            coded["label"] = recoded(coded["label"], coding.labels)
            coded = coded.dropna() if coding.labels else coded
            own = self._labelled.keys(True) if self._labelled.whole else keys
            conflicts = _conflicts(coded[coded["label"] != ""], own)
        elif coding.labels:
            raise UserError(f"{self.path} has no label column. Name it with --label-column NAME.")
        empty = {role: _numbers(coded.index[coded[role] == ""]) for role in coded}
        filled, nothing = lengths[lengths > 0], np.zeros(0, dtype=int)
        spread = (
            np.quantile(filled, [0, 0.5, 0.95, 1], method="nearest") if len(filled) else nothing
        )
        repeated = keys.duplicated()
        near = repeated if groups is keys else groups.duplicated()
        return FileCheck(
            path=self.path,
            rows=len(lengths),
            columns=self._columns,
            examples=self._examples,
            counts=coded.value_counts().reset_index(name="rows") if empty else pd.DataFrame(),
            lengths=spread.tolist(),
            empty_texts=np.flatnonzero(lengths == 0) + 1,
            empty_targets=empty.get("target", nothing),
            empty_labels=empty.get("label", nothing),
            repeats=_numbers(keys.index[repeated]),
            near_copies=_numbers(keys.index[near & ~repeated]),
            conflicts=conflicts,
            language=count_languages(self._sample.rows()["text"], language, self._sample.seen),
        )


def _hashed(values: Iterator[object], index: pd.Index) -> pd.Series:
    return pd.Series(np.fromiter(map(hash, values), np.int64, len(index)), index)


def _numbers(index: pd.Index) -> np.ndarray:
    return index.to_numpy(dtype=int) + 1


def _conflicts(labelled: pd.DataFrame, keys: pd.Series) -> list[list[int]]:
    rows = labelled[labelled.index.isin(keys.index)]
    rows = rows.assign(key=keys.reindex(rows.index).to_numpy())
    rows = rows[rows["key"].duplicated(keep=False)]
    same = [name for name in ("key", "target") if name in rows]
    rows = rows[rows.groupby(same)["label"].transform("nunique") > 1]
    sets: dict[int, list[int]] = {}
    for number, row in zip(rows.groupby(same).ngroup().tolist(), rows.index.tolist(), strict=True):
        sets.setdefault(number, []).append(row + 1)
    return list(sets.values())
