"""The classifiers that give a whole document one label."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from graphbias.data.labels import respelled, spellings
from graphbias.data.messages import counted, first_few
from graphbias.data.splits import hold_out
from graphbias.evaluation.metrics import LabelSpace
from graphbias.models.base import GraphEstimator, Outputs
from graphbias.models.documents import Document, in_parts
from graphbias.models.featurizer import Featurizer
from graphbias.models.inputs import find_label
from graphbias.models.settings import Settings, StanceSettings, TextSettings
from graphbias.models.stages import LabelPropagation, UnseenTargetWeight, common_targets
from graphbias.models.supervision import Supervision
from graphbias.nn.losses import Objective
from graphs.support import progress
from graphs.support.errors import UserError

MOST_UNLABELED = 10_000
# Fewer rows than this on held-out targets say too little about when to stop.
_LEAST_VALIDATION_ROWS = 30


class DocumentClassifier(GraphEstimator):
    def fit(
        self,
        X: Any,
        y: Any,
        *,
        dev: Any = None,
        unlabeled: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        added: Any = None,
        checkpoints: str | Path | None = None,
    ) -> Self:
        """Learn from raw text.

        Args:
            dev: development rows, as a pair ``(X_dev, y_dev)`` or as a mask over ``X``. They
                choose the epoch, and aren't trained on. Without them, a share of ``X`` does.
            unlabeled: more rows like ``X``, of which only the text and the target are read.
            groups: rows that share a value stay on one side of the development split.
            sample_weight: how much each row counts. 0 leaves it out.
            added: a mask over ``X`` of extra training data, which is never held out.
            checkpoints: a folder. The same call, made again after a kill, resumes from it.
        """
        settings = self._settings()
        _, known, start = self._supervision(
            X, y, dev, groups=groups, sample_weight=sample_weight, added=added
        )
        extra = [] if unlabeled is None else self._unlabeled(unlabeled, settings, known.documents)
        numbers = np.searchsorted(self.classes_, known.labels)

        def train(known: Supervision, stop_after: int | None = None) -> None:
            featurizer = self._featurizer(settings, start, **self._poles(settings))
            labels, tied = known.labels.tolist(), known.groups.tolist()
            held = known.of_documents(known.dev)
            examples = list(featurizer.fit_read(known.documents, labels, tied, held, extra))
            fixed = numbers, Objective(), checkpoints, start
            self._train(featurizer, examples, known, *fixed, stop_after=stop_after)

        if (by_target := self._with_targets_held_out(known, settings)) is None:
            train(known)
        else:
            from graphbias.models.fitting import kept_history  # Prediction has no need of Ignite.

            def search() -> list[dict[str, float]]:
                train(by_target)
                del self.network_
                return self.history_

            about = Featurizer.open(settings), known, extra, checkpoints
            with kept_history(search, *about) as history:
                train(known, int(min(history, key=lambda epoch: epoch["error"])["epoch"]))
            self.history_ = history
        self._adapt(extra, list(compress(known.documents, ~known.dev)), start)
        return self

    def _with_targets_held_out(self, known: Supervision, settings: Any) -> Supervision | None:
        """The rows of a first training that chooses the number of epochs, if there is to be one."""
        return None

    def _unlabeled(self, rows: Any, settings: Settings, labelled: list[Document]) -> list[Document]:
        if settings.graph == "none":
            raise UserError("Unlabelled rows are used through the graph, and graph is none.")
        table = self._table(rows)
        if len(table) > MOST_UNLABELED:
            progress.note(f"Using {MOST_UNLABELED:,} of the {len(table):,} unlabelled rows.")
            table = table.sample(MOST_UNLABELED, random_state=settings.seed)
        if "target" in table:
            table["target"] = respelled(table["target"], spellings(str(d.target) for d in labelled))
        return list(in_parts(self._documents(table, settings)))

    def _adapt(self, unlabeled: list[Document], labelled: list[Document], start: Any) -> None:
        """Learn more from the unlabelled rows, once the network is trained."""

    def _poles(self, settings: Any) -> dict[str, Any]:
        return {}


class TextClassifier(DocumentClassifier, TextSettings):
    """Any labels for any texts. ``X`` is a list of texts, or a table with a ``text`` column."""

    kind = "text"

    def _documents(self, table: pd.DataFrame, settings: Any = None) -> list[Document]:
        return [Document(text, [row]) for row, text in enumerate(table["text"]) if text.strip()]


class StanceClassifier(DocumentClassifier, StanceSettings):
    """A text's stance on a target, which need not be one that the model was trained on.

    ``X`` is a table with the columns ``text`` and ``target``, or a list of such pairs.
    """

    kind = "stance"
    required = ("text", "target")
    stored = (*GraphEstimator.stored, "targets_", "sources_", "spellings_", "votes_")
    adjustable = (*GraphEstimator.adjustable, "hypothesis", "phrases", "transfer")

    def gnn_weights(self, X: Any) -> np.ndarray:
        """The weight of the GNN's logits beside the probe's, for each row that has a text."""
        return np.array(self._unseen_target_weight()(self._documents(self._fitted()._table(X))))

    def _unseen_target_weight(self) -> UnseenTargetWeight:
        settings = self.fitted_settings()
        has_probe = settings.probe != "none"
        return UnseenTargetWeight.of(self.targets_, settings.transfer, self.sources_, has_probe)

    def _with_targets_held_out(self, known: Supervision, settings: Any) -> Supervision | None:
        """Held-out rows of the training targets would reward learning those targets' words."""
        targets = pd.factorize(np.array([d.target for d in known.documents], dtype=object))[0]
        own = np.isin(targets, targets[~known.added])
        wanted = settings.validation == "target" and settings.dev_share and settings.epochs > 1
        if not wanted or settings.graph == "none" or known.dev.any() or len(set(targets[own])) < 2:
            return None
        held = np.zeros(len(targets), dtype=bool)
        held[own] = hold_out(targets[own], np.zeros(own.sum()), settings.dev_share, settings.seed)
        counts = held & ~known.added & ~np.isin(known.groups, known.groups[~held])
        if counts.sum() < _LEAST_VALIDATION_ROWS or set(known.labels[~held]) != set(known.labels):
            return None
        return replace(known, dev=held, weights=np.where(held & ~counts, 0, known.weights))

    def _adapt(self, unlabeled: list[Document], labelled: list[Document], start: Any) -> None:
        """Note the targets that had labels, and propagate labels on those that had none."""
        settings = self.fitted_settings()
        sources = {document.target for document in labelled}
        self.sources_, self.targets_ = len(sources), common_targets(labelled, settings.min_texts)
        self.votes_: dict[str, dict[str, Any]] = {}
        if start is not None:
            self._inherit_targets(start, sources)
        self.votes_ = (
            self.votes_
            | LabelPropagation.fit(
                unlabeled,
                labelled,
                self._words_and_sides,
                classes=len(self.classes_),
                strength=settings.spread,
                min_texts=settings.min_texts,
            ).votes
        )
        self.spellings_ = spellings([*self.targets_, *self.votes_])

    def _inherit_targets(self, start: Any, sources: set[str | None]) -> None:
        """Keep what the start model knew of other targets, as far as the builder may name it."""
        self.sources_ = start.sources_ + len(sources - set(start.targets_))
        builder = self.featurizer_.builder
        if builder is not None and builder.statistics_ is not None:
            words, named = set(builder.vocabulary_), set(builder.statistics_.targets)
            self.targets_ = sorted({*self.targets_, *named.intersection(start.targets_)})
            for target in start.votes_.keys() - sources:
                votes = start.votes_[target]
                self.votes_[target] = {word: votes[word] for word in votes if word in words}

    def _words_and_sides(self, documents: list[Document]) -> tuple[list[list[str]], np.ndarray]:
        """Only which side a text takes is propagated, where the sides are known."""
        words, parts = [], []
        for _, examples, output in self._outputs(documents, store=True):
            words += [example["word"].text for example in examples]
            parts.append(output.logits.cpu().double().numpy())
        logits, names = np.vstack(parts), [str(label) for label in self.classes_]
        settings = self.fitted_settings()
        poles = LabelSpace.of(names, settings.favor, settings.against).poles
        if poles is None:
            return words, logits
        side = np.array([(name == poles[0]) - (name == poles[1]) for name in names])
        return words, np.outer(logits @ side / 2, side)

    def _outputs(
        self, documents: Sequence[Document], store: bool = False, singly: bool = False
    ) -> Outputs:
        weigh = self._unseen_target_weight()
        propagate = LabelPropagation(self.votes_, len(self.classes_))
        for some, examples, output in super()._outputs(documents, store, singly):
            probe = output.probe_logits
            assert probe is not None
            output.logits = probe.lerp(output.logits, probe.new_tensor(weigh(some))[:, None])
            output.logits += probe.new_tensor(propagate(some, examples))
            yield some, examples, output

    def _documents(self, table: pd.DataFrame, settings: Any = None) -> list[Document]:
        """Targets that differ only in how they were typed are one, spelled as in training."""
        fitting, settings = settings is not None, settings or self.fitted_settings()
        phrases = settings.phrases or {}
        # Models of formats 1 and 2 have no spellings, and match a target exactly.
        coded = respelled(table["target"], spellings(phrases) if fitting or self.spellings_ else {})
        targets = [
            phrases.get(own, phrases.get(code, own))
            for own, code in zip(table["target"], coded, strict=True)
        ]
        targets = respelled(targets, spellings(targets) if fitting else self.spellings_)
        return [
            Document(text, [row], target, settings.hypothesis.replace("{target}", target))
            for row, (text, target) in enumerate(zip(table["text"], targets, strict=True))
            if text.strip() and target
        ]

    def _training_table(self, X: Any) -> pd.DataFrame:
        table = self._table(X)
        blank = (table.index[table["target"] == ""] + 1).tolist()
        if blank:
            raise UserError(
                f"There is no target in {counted(len(blank), 'row')}: {first_few(blank, 5)}. "
                "Fill it in, or remove such rows."
            )
        return table

    def _poles(self, settings: Any) -> dict[str, Any]:
        named = {"favor": settings.favor, "against": settings.against}
        return {k: find_label(v, self.classes_, k) for k, v in named.items() if v is not None}
