"""The classifiers that give a whole document one label."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from graphbias.data.messages import counted, first_few
from graphbias.evaluation.metrics import LabelSpace
from graphbias.models.base import GraphEstimator, Outputs
from graphbias.models.documents import Document, in_parts
from graphbias.models.featurizer import Featurizer
from graphbias.models.inputs import find_label, respelled, spellings
from graphbias.models.settings import Settings, StanceSettings, TextSettings
from graphbias.nn.losses import Objective
from graphs.support import progress
from graphs.support.errors import UserError
from graphs.text_word import TextWordGraph, WordVotes
from graphs.vocabulary import TextCounts

MOST_UNLABELED = 10_000
# On development data, spreading hurt where a target had labels of its own, and at full strength
# where it had few texts.
_MOST_LABELLED, _TEXTS_FOR_FULL_SPREAD = 50, 500
# A graph path that has seen one target can't tell its words from stance. On development data it
# cost up to 15 points on a new target, and gained on average once it had seen two.
_LONE_TRANSFER = 0.1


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
        _, known = self._supervision(
            X, y, dev, groups=groups, sample_weight=sample_weight, added=added
        )
        extra = [] if unlabeled is None else self._unlabeled(unlabeled, settings, known.documents)
        held = known.of_documents(known.dev)
        featurizer = Featurizer.open(settings, **self._poles())
        labels, tied = known.labels.tolist(), known.groups.tolist()
        examples = featurizer.fit_read(known.documents, labels, tied, held, extra)
        numbers = np.searchsorted(self.classes_, known.labels)
        self._train(featurizer, examples, known, numbers, Objective(), checkpoints)
        self._adapt(extra, list(compress(known.documents, ~held)))
        return self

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

    def _adapt(self, unlabeled: list[Document], labelled: list[Document]) -> None:
        """Learn more from the unlabelled rows, once the network is trained."""

    def _poles(self) -> dict[str, Any]:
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

    def _adapt(self, unlabeled: list[Document], labelled: list[Document]) -> None:
        """Spread the logits over each new target's text-word graph, and keep the votes."""
        taught = Counter(document.target for document in labelled)
        self.sources_ = len(taught)
        self.targets_ = self._common_targets(labelled)
        self.votes_: dict[str, dict[str, Any]] = {}
        targets: dict[Any, list[Document]] = {}
        for document in unlabeled if self.spread else ():
            targets.setdefault(document.target, []).append(document)
        for target in self._common_targets(unlabeled) if targets else ():
            documents = targets[target]
            if taught[target] <= _MOST_LABELLED:
                words, logits = [], []
                for _, examples, output in self._outputs(documents, store=True):
                    words += [example["word"].text for example in examples]
                    logits.append(output.logits.cpu().double().numpy())
                strength = self.spread * min(1, len(documents) / _TEXTS_FOR_FULL_SPREAD)
                texts = [" ".join(document.units) for document in documents]
                graph = TextWordGraph.of(words, originals=texts, min_texts=self.min_texts)
                votes = graph.spread(self._sides(np.vstack(logits)), strength)
                self.votes_[target] = votes.table
        self.spellings_ = spellings([*self.targets_, *self.votes_])

    def _common_targets(self, documents: list[Document]) -> list[str]:
        """The targets that a saved model may name: none that is rare or private."""
        counts = TextCounts([" ".join(document.units) for document in documents], self.min_texts)
        names = [str(document.target) for document in documents]
        return sorted(set(counts.common_targets(names)) - {""})

    def _sides(self, logits: np.ndarray) -> np.ndarray:
        """Only which side a text takes is spread, where the sides are known."""
        names = [str(label) for label in self.classes_]
        poles = LabelSpace.of(names, self.favor, self.against).poles
        if poles is None:
            return logits
        side = np.array([(name == poles[0]) - (name == poles[1]) for name in names])
        return np.outer(logits @ side / 2, side)

    def _outputs(
        self, documents: Sequence[Document], store: bool = False, singly: bool = False
    ) -> Outputs:
        known, settings = set(self.targets_), self.fitted_settings()
        transfer = settings.transfer
        if transfer == "auto":
            transfer = _LONE_TRANSFER if self.sources_ == 1 and settings.probe != "none" else 1.0
        for some, examples, output in super()._outputs(documents, store, singly):
            assert output.prior is not None
            share = output.prior.new_tensor([1.0 if d.target in known else transfer for d in some])
            output.logits = output.prior.lerp(output.logits, share[:, None])
            if self.votes_:
                tables = (self.votes_.get(document.target or "", {}) for document in some)
                votes = [
                    WordVotes(table, len(self.classes_))(example["word"].text)
                    for table, example in zip(tables, examples, strict=True)
                ]
                output.logits = output.logits + output.logits.new_tensor(np.stack(votes))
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

    def _poles(self) -> dict[str, Any]:
        named = {"favor": self.favor, "against": self.against}
        return {k: find_label(v, self.classes_, k) for k, v in named.items() if v is not None}
