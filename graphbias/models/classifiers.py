"""The classifiers that give a whole document one label."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from graphbias.data.messages import counted, first_few
from graphbias.data.splits import hold_out
from graphbias.evaluation.metrics import LabelSpace
from graphbias.models.base import GraphEstimator, Outputs
from graphbias.models.documents import Document, in_parts
from graphbias.models.featurizer import Featurizer
from graphbias.models.inputs import find_label, respelled, spellings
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
            featurizer = (
                start.featurizer_ if start else Featurizer.open(settings, **self._poles(settings))
            )
            labels, held = known.labels.tolist(), known.of_documents(known.dev)
            examples = list(
                featurizer.fit_read(known.documents, labels, known.groups.tolist(), held, extra)
            )
            self._train(
                featurizer,
                examples,
                known,
                numbers,
                Objective(),
                checkpoints,
                start,
                stop_after=stop_after,
            )

        if (held_targets := self._held_out_targets(known, settings)).any():
            from graphbias.models.fitting import kept_history  # Prediction has no need of Ignite.

            def search() -> list[dict[str, float]]:
                train(replace(known, dev=held_targets))
                del self.network_
                return self.history_

            with kept_history(
                search, Featurizer.open(settings), known, extra, checkpoints
            ) as history:
                train(known, int(min(history, key=lambda epoch: epoch["error"])["epoch"]))
            self.history_ = history
        else:
            train(known)
        self._adapt(extra, list(compress(known.documents, ~known.dev)), start)
        return self

    def _held_out_targets(self, known: Supervision, settings: Any) -> np.ndarray:
        """The rows that a first training leaves out, to choose the number of epochs. Maybe none."""
        return np.zeros(len(known.dev), dtype=bool)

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

    def _held_out_targets(self, known: Supervision, settings: Any) -> np.ndarray:
        """Held-out rows of the training targets would reward learning those targets' words."""
        none = super()._held_out_targets(known, settings)
        targets = pd.factorize(np.array([d.target for d in known.documents], dtype=object))[0]
        own = np.isin(targets, targets[~known.added])
        wanted = settings.validation == "target" and settings.dev_share and settings.epochs > 1
        if not wanted or settings.graph == "none" or known.dev.any() or len(set(targets[own])) < 2:
            return none
        held = none.copy()
        held[own] = hold_out(targets[own], np.zeros(own.sum()), settings.dev_share, settings.seed)
        teaches_all = set(known.labels[~held]) == set(known.labels)
        return held if teaches_all and held.sum() >= _LEAST_VALIDATION_ROWS else none

    def _adapt(self, unlabeled: list[Document], labelled: list[Document], start: Any) -> None:
        """Note the targets that had labels, and propagate labels on those that had none."""
        settings = self.fitted_settings()
        self.sources_ = len({document.target for document in labelled})
        self.targets_ = common_targets(labelled, settings.min_texts)
        if start is not None:
            self.sources_ += start.sources_
            self.targets_ = sorted({*self.targets_, *start.targets_})
        self.votes_: dict[str, dict[str, Any]] = {}
        self.votes_ = LabelPropagation.fit(
            unlabeled,
            labelled,
            self._words_and_sides,
            classes=len(self.classes_),
            strength=settings.spread,
            min_texts=settings.min_texts,
        ).votes
        self.spellings_ = spellings([*self.targets_, *self.votes_])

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
        coded = respelled(table["target"], spellings(phrases))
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
