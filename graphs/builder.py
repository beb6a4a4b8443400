"""The builder that turns documents into weighted graphs."""

from __future__ import annotations

import gc
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from graphs.corpus import Corpus
from graphs.inputs import as_rows, is_missing
from graphs.parsing.parser import Parser
from graphs.parsing.token_columns import checked_columns
from graphs.saving import load_builder, save_builder
from graphs.stance import LabelCounts
from graphs.statistics import WordStatistics
from graphs.support import progress
from graphs.support.errors import UserError, suggest
from graphs.support.repeats import linked_groups
from graphs.transforming import (
    Transform,
    apply_transforms,
    as_transforms,
    described,
    needed_columns,
    restored,
)
from graphs.vocabulary import TextCounts

if TYPE_CHECKING:
    from spacy.language import Language
    from torch_geometric.data import HeteroData

Rows = Iterable[Any]

_CHOICES = {"context": ("document", "window", "none"), "formula": ("default", "paper")}
_LEAST = {"window": 0, "max_context": 1, "folds": 2, "seed": 0, "min_texts": 1}
_OPTIONS = (*_CHOICES, *_LEAST, "favor", "against", "vectors")


class DocumentGraphBuilder:
    """Graphs of word and sentence nodes, with the pragmatics weights of Liang et al. (2021).

    A document is a str, a list of sentences (kept as given) or a parsed spaCy Doc. Until the
    builder is fitted, every weight is 1.

    Args:
        parser: a spaCy pipeline, its name or its folder, or a ``Parser``.
        context: what a sentence attends to: its ``document``, a ``window``, or ``none`` but itself.
        window: the number of sentences on each side, for ``context="window"``.
        max_context: in a longer document than this, a sentence attends to this many around it.
        formula: ``paper`` for the literal formulas, which collapse with a single target.
        favor, against: the labels with those meanings, if they are not spelled so.
        folds, seed: how ``fit_transform`` divides the rows.
        vectors: whether words get ``x`` when the pipeline has word vectors.
        min_texts: a word or target is kept if it stands in so many different texts, and the rest
            count as unseen. Addresses, links, handles and phone numbers are never kept.
        transforms: PyG transforms, or functions from graph to graph, applied in order to every
            graph. One asks for token columns with an attribute, as in ``needs = ("lemma",)``.
        token_columns: further columns to put on the words: ``lemma``, ``pos`` or ``entity``.
    """

    def __init__(
        self,
        parser: str | Path | Language | Parser = "en_core_web_sm",
        *,
        context: Literal["document", "window", "none"] = "document",
        window: int = 2,
        max_context: int = 128,
        formula: Literal["default", "paper"] = "default",
        favor: Hashable | None = None,
        against: Hashable | None = None,
        folds: int = 5,
        seed: int = 0,
        vectors: bool = True,
        min_texts: int = 5,
        transforms: Iterable[Transform | str] | None = (),
        token_columns: Iterable[str] = (),
    ) -> None:
        self.parser = parser if isinstance(parser, Parser) else Parser(parser)
        self.context = context
        self.window = window
        self.max_context = max_context
        self.formula = formula
        self.favor = favor
        self.against = against
        self.folds = folds
        self.seed = seed
        self.vectors = vectors
        self.min_texts = min_texts
        self.transforms = as_transforms(transforms)
        self.token_columns = checked_columns(token_columns)
        self.statistics_: WordStatistics | None = None
        self._check_options()

    @property
    def vocabulary_(self) -> list[str]:
        """The fitted words in lower case, by ``vocab_id``. ``""``, at 0, is any unseen word."""
        return ["", *(self.statistics_.vocabulary if self.statistics_ else ())]

    @property
    def columns(self) -> tuple[str, ...]:
        """The token columns that words get: ``token_columns``, and what the transforms need."""
        return checked_columns({*self.token_columns, *needed_columns(self.transforms)})

    def fit(
        self,
        documents: Rows,
        targets: Rows | None = None,
        labels: Rows | None = None,
        groups: Rows | None = None,
    ) -> Self:
        """Count words by target and by label.

        A label of None or NaN marks an unlabelled row, whose words count for relevance only. A
        list of sentences may have a list of labels. ``groups`` matters to ``fit_transform`` alone.
        """
        self._fit(documents, targets, labels, groups, transform=False)
        return self

    def fit_transform(
        self,
        documents: Rows,
        targets: Rows | None = None,
        labels: Rows | None = None,
        groups: Rows | None = None,
    ) -> list[HeteroData]:
        """Fit, and build graphs whose stance factors come from the labels of other folds.

        So a row's label never shapes its own graph, just as a test row's can't. Rows of one of
        the ``groups``, and texts that are the same after normalising, share a fold.
        """
        graphs = self._fit(documents, targets, labels, groups, transform=True)
        return apply_transforms(graphs, self.transforms)

    def transform(self, documents: Rows, targets: Rows | None = None) -> list[HeteroData]:
        """One graph for each document, which doesn't depend on the others."""
        documents = as_rows(documents, "documents")
        names = _target_names(targets, len(documents))
        if not documents:
            return []
        with _collector_paused():
            corpus = Corpus.of(self.parser.parse(documents, self.columns))
            word, weights = np.zeros_like(corpus.form), None
            if self.statistics_ is not None:
                word = self.statistics_.word_ids(corpus)
                target = self.statistics_.target_ids(names)[corpus.document]
                weights = self.statistics_.weights(target, word)
            graphs = self._graphs(corpus, names, word, weights)
        return apply_transforms(graphs, self.transforms)

    def heaviest_words(self, target: Hashable | None, n: int = 20) -> list[tuple[str, float]]:
        """The ``n`` words of greatest in-target weight, or cross-target weight for ``None``."""
        fitted = self.statistics_
        if fitted is None:
            raise UserError("The builder has no words yet. Call fit first.")
        if target is not None and str(target) not in fitted.targets:
            raise UserError(
                f"The builder wasn't fitted on the target {target!r}, or on fewer than "
                f"min_texts={self.min_texts} texts of it. " + suggest(str(target), fitted.targets)
            )
        word = np.arange(1, len(fitted.vocabulary) + 1)
        number = fitted.target_ids([str(target)]).repeat(len(word))
        weights = fitted.weights(number, word)[1 if target is None else 0]
        order = np.lexsort((-fitted.relevance.totals[1:], -weights))[: max(n, 0)]
        return [(fitted.vocabulary[place], float(weights[place])) for place in order]

    def save(self, folder: str | Path) -> None:
        """Write the options, the word statistics and the parser's name and version.

        Our transforms are written with their parameters. Any other is code, and is only named.
        """
        options = {name: np.asarray(getattr(self, name)).item() for name in _OPTIONS}
        options |= {"token_columns": self.token_columns, "transforms": described(self.transforms)}
        save_builder(Path(folder), self.parser, options, self.statistics_)

    @classmethod
    def load(
        cls,
        folder: str | Path,
        parser: str | Path | Language | Parser | None = None,
        *,
        transforms: Iterable[Transform | str] | None = None,
    ) -> Self:
        """A saved builder.

        Args:
            parser: its pipeline, if that has moved to another folder.
            transforms: those of its transforms that are your own, in order, or the whole list.
        """
        pinned, options, statistics = load_builder(Path(folder))
        options["transforms"] = restored(options.get("transforms", []), transforms, Path(folder))
        options.setdefault("min_texts", 1)  # Format 1 kept every word.
        builder = cls(pinned if parser is None else parser, **options)
        builder.statistics_ = statistics
        return builder

    def _fit(
        self,
        documents: Rows,
        targets: Rows | None,
        labels: Rows | None,
        groups: Rows | None,
        transform: bool,
    ) -> list[HeteroData]:
        documents = as_rows(documents, "documents")
        names = _target_names(targets, len(documents))
        labels = None if labels is None else as_rows(labels, "labels", len(documents))
        groups = None if groups is None else as_rows(groups, "groups", len(documents))
        if not documents:
            raise UserError("There are no documents to fit on. Give at least one.")
        with _collector_paused():
            corpus = Corpus.of(self.parser.parse(documents, self.columns if transform else ()))
            literal, texts = self.formula == "paper", TextCounts(corpus.texts, self.min_texts)
            fitted, word = WordStatistics.count(corpus, names, literal, texts)
            if not fitted.vocabulary and self.min_texts > 1:
                progress.note(
                    f"No word stands in {self.min_texts} different texts, so all weigh the same. "
                    "Fit on more texts, or lower min_texts."
                )
            factor = None
            if labels is not None:
                poles = None if self.favor is None else (self.favor, self.against)
                counts = LabelCounts(corpus, word, len(fitted.factor), labels, poles)
                fitted.factor = counts.factor()
                if transform:
                    factor = self._out_of_fold(counts, corpus, word, texts.copies, groups)
            self.statistics_ = fitted
            if not transform:
                return []
            target = fitted.target_ids(names)[corpus.document]
            return self._graphs(corpus, names, word, fitted.weights(target, word, factor))

    def _out_of_fold(
        self,
        counts: LabelCounts,
        corpus: Corpus,
        word: np.ndarray,
        copies: list[int],
        groups: list[Any] | None,
    ) -> np.ndarray:
        group = np.array(copies)
        if groups is not None:  # Rows that lack a group don't thereby share one.
            groups = [object() if is_missing(group) else group for group in groups]
            group = linked_groups(copies, groups)
        fold = np.random.default_rng(self.seed).permutation(group.max() + 1)[group] % self.folds
        factor = np.empty(len(word))
        for held_out in range(fold.max() + 1):
            inside = (fold == held_out)[corpus.document]
            factor[inside] = counts.factor(fold != held_out)[word[inside]]
        return factor

    def _graphs(
        self, corpus: Corpus, targets: list[str], word: np.ndarray, weights: np.ndarray | None
    ) -> list[HeteroData]:
        from graphs.assembly import assemble, context_ranges  # Fitting and loading need no torch.

        wanted = self.vectors and self.parser.pipeline.vector_width
        vectors = self.parser.vectors(corpus.forms) if wanted else None
        ranges = context_ranges(corpus.sentence_counts, self.context, self.window, self.max_context)
        return assemble(corpus, targets, word, weights, vectors, ranges)

    def _check_options(self) -> None:
        needed_columns(self.transforms)
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise UserError(f"{name} is {value!r}. {suggest(str(value), choices)}")
        for name, least in _LEAST.items():
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise UserError(f"{name} is {value!r}. Give a whole number, {least} or more.")
        named = [label for label in (self.favor, self.against) if label is not None]
        if named and len(set(named)) != 2:
            raise UserError(
                f"favor is {self.favor!r} and against is {self.against!r}. "
                "Name two different labels, or neither."
            )


def _target_names(targets: Rows | None, documents: int) -> list[str]:
    """Rows without a target share the nameless one."""
    if targets is None:
        return [""] * documents
    rows = as_rows(targets, "targets", documents)
    return ["" if is_missing(target) else str(target) for target in rows]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Graphs are dozens of objects each and hold no cycles, so collecting only rescans them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
