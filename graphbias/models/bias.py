"""Media bias in context: a label, a type and cue words for each sentence (HierBias)."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import Batch, HeteroData

from graphbias.data.labels import respelled, spellings
from graphbias.models.base import GraphEstimator
from graphbias.models.calibration import UNCALIBRATED, calibrate, calibrated
from graphbias.models.documents import Document
from graphbias.models.sentence_labels import allowed_types, biased_class, cue_spans, mark_cues
from graphbias.models.settings import BiasSettings
from graphbias.nn.heads import TYPES, Output
from graphbias.nn.losses import Objective
from graphbias.training.start import give_units
from graphs import PART_OF


class BiasDetector(GraphEstimator, BiasSettings):
    """Whether each sentence is biased, given the article around it.

    ``X`` is a list of sentences, or a table with one sentence a row in ``text``. Rows that share
    a ``doc_id`` are an article, in their order. Its ``target`` is its topic or main entity.
    """

    kind = "bias"
    optional = ("doc_id", "target")
    by_sentence = True
    extras = ("predicted_type", "predicted_cues")
    stored = (
        *GraphEstimator.stored,
        "biased_",
        "calibration_",
        "cue_calibration_",
        "types_",
        "alone_",
        "spellings_",
    )
    adjustable = (*GraphEstimator.adjustable, "threshold")

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        dev: Any = None,
        types: Any = None,
        cues: Any = None,
        groups: Any = None,
        sample_weight: Any = None,
        added: Any = None,
        checkpoints: str | Path | None = None,
    ) -> Self:
        """Learn from labelled sentences.

        Args:
            dev: development rows, as a pair ``(X_dev, y_dev)`` or as a mask over ``X``, which
                lets them have cues. They choose the epoch and calibrate, and aren't trained on.
            types: for each row, ``LL``, ``FR``, ``IN``, ``SR``, several as ``LL+IN``, or a blank.
            cues: for each row, a list of the biased words or of their character spans, or None.
            groups: rows that share a value stay on one side of the development split.
            sample_weight: how much each row counts. A sentence of weight 0 is only context.
            added: a mask over ``X`` of extra training data, which is never held out.
            checkpoints: a folder. The same call, made again after a kill, resumes from it.
        """
        settings = self._settings()
        more = {"groups": groups, "sample_weight": sample_weight, "added": added}
        table, known, start = self._supervision(X, y, dev, types=types, cues=cues, **more)
        self.biased_ = biased_class(self.classes_, settings.biased)
        biased = known.labels == self.classes_[self.biased_]
        counts = (known.weights > 0) & ~known.dev
        allowed = allowed_types(table["types"].tolist())[known.rows] & (biased & counts)[:, None]
        texts = [text for document in known.documents for text in document.units]
        whole = [document.share == 1 for document in known.documents for _ in document.rows]
        marked = table["cues"].where(table["cues"].notna(), None).to_numpy()[known.rows]
        spans = list(map(cue_spans, texts, np.where(whole, marked, None)))
        if not any(compress(spans, counts)):
            spans = [None] * len(spans)
        has_graph = settings.graph != "none"
        known_types = allowed.any(axis=0) & (has_graph and settings.alpha > 0)
        if start is not None:
            known_types |= np.isin(TYPES, start.types_)
        self.types_ = [name for name, seen in zip(TYPES, known_types, strict=True) if seen]
        objective = Objective(
            settings.alpha * known_types.any(),
            settings.beta * known_types.any(),
            settings.gamma * any(spans),
        )

        # Without articles to learn from, the weights for context and position would stay random.
        self.alone_ = all(len(document.rows) == 1 for document in known.documents)
        self.alone_ = start.alone_ if start else self.alone_
        featurizer = self._featurizer(
            replace(settings, context="none") if self.alone_ else settings, start
        )
        labels = list(
            known.by_document(pd.Series(biased, dtype=object).where(counts, None).tolist())
        )
        tied, held = known.of_documents(known.groups).tolist(), known.of_documents(known.dev)
        examples = list(featurizer.fit_read(known.documents, labels, tied, held, []))
        statistics = featurizer.builder and featurizer.builder.statistics_
        self.spellings_ = spellings(statistics.targets if statistics else ())
        give_units(examples, "types", torch.from_numpy(allowed))
        if has_graph:
            for example, own in zip(examples, known.by_document(spans), strict=True):
                example["word"].cue = mark_cues(example, own)

        def allow_types(network: Any) -> None:
            if has_graph:
                network.branch.head.known.copy_(torch.from_numpy(known_types))

        numbers = biased.astype(np.int64)
        development = self._train(
            featurizer, examples, known, numbers, objective, checkpoints, start, allow_types
        )
        self._calibrate(development, with_cues=has_graph and objective.gamma > 0)
        for name in ("calibration_", "cue_calibration_") if start else ():
            if getattr(self, name) in (None, UNCALIBRATED):  # Too few new rows to do better.
                setattr(self, name, getattr(start, name))
        return self

    def sentence_types(self, output: Output) -> list[str]:
        """The likeliest type of each sentence, were it biased."""
        if not self.types_ or output.types is None:
            return [""] * len(output.logits)
        return [TYPES[number] for number in output.types.argmax(dim=1).tolist()]

    def cue_scores(self, output: Output) -> tuple[np.ndarray, np.ndarray]:
        """Each word's probability of being a cue, and whether that passes the threshold."""
        logits = np.zeros(0) if output.words is None else output.words.cpu().numpy()
        if self.cue_calibration_ is None:
            return np.zeros(len(logits)), np.zeros(len(logits), dtype=bool)
        scores = calibrated(logits, self.cue_calibration_)
        return scores, scores > self.cue_calibration_["threshold"]

    def _notes(self, examples: list[HeteroData], output: Output) -> Sequence[Any]:
        return list(
            zip(self.sentence_types(output), self._cue_words(examples, output), strict=True)
        )

    def _extras(self, notes: list[list[Any]], chosen: np.ndarray) -> dict[str, Any]:
        """Only a biased sentence has a type and cues."""
        found = [
            parts * biased
            for parts, biased in zip(notes, (chosen == self.biased_).tolist(), strict=True)
        ]
        return {
            "predicted_type": [parts[0][0] if parts else "" for parts in found],
            "predicted_cues": [
                "; ".join(w for _, words in parts for w in words) for parts in found
            ],
        }

    def _cue_words(self, examples: list[HeteroData], output: Output) -> Iterator[list[str]]:
        marks = iter(self.cue_scores(output)[1].tolist())
        for example in examples:
            found: list[list[str]] = [[] for _ in range(example["unit"].num_nodes)]
            if self.cue_calibration_ is not None:
                sentences = example[PART_OF].edge_index[1].tolist()
                for word, sentence, marked in zip(
                    example["word"].text, sentences, marks, strict=False
                ):
                    if marked:
                        found[sentence].append(word)
            yield from found

    def _documents(self, table: pd.DataFrame, settings: Any = None) -> list[Document]:
        blanks = [""] * len(table)
        targets = table.get("target", blanks)
        targets = respelled(targets, self.spellings_ if settings is None else spellings(targets))
        columns = table["text"], table.get("doc_id", blanks), targets
        articles: dict[Hashable, Document] = {}
        for row, (text, name, target) in enumerate(zip(*columns, strict=True)):
            if text.strip():
                article = articles.setdefault(name or row, Document([], []))
                article.units.append(text)
                article.rows.append(row)
                article.target = article.target or target or None
        return list(articles.values())

    def _collate(self, examples: Sequence[HeteroData]) -> Batch:
        batch = super()._collate(examples)
        if self.alone_ and "sentence" in batch.node_types:
            batch["sentence"].position = torch.zeros_like(batch["sentence"].position)
        return batch

    def _probabilities(self, logits: Any) -> np.ndarray:
        biased = calibrated(_odds(logits), self.calibration_)
        return np.column_stack([1 - biased, biased] if self.biased_ else [biased, 1 - biased])

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        threshold = self.fitted_settings().threshold
        threshold = self.calibration_["threshold"] if threshold == "auto" else threshold
        return np.where(probabilities[:, self.biased_] > threshold, self.biased_, 1 - self.biased_)

    @torch.no_grad()
    def _calibrate(self, development: list[HeteroData], with_cues: bool) -> None:
        sentences, words = [np.zeros((2, 0))], [np.zeros((2, 0))]
        for _, batch in self._batches(development):
            output, unit = self.network_(batch), batch["unit"]
            pairs = np.stack([_odds(output.logits), unit.y.cpu().numpy()])
            sentences.append(pairs[:, unit.weight.cpu().numpy() > 0])
            if with_cues:
                # Words are only ever marked in sentences that are found biased.
                cue, in_biased = batch["word"].cue, unit.y[batch[PART_OF].edge_index[1]] == 1
                words.append(
                    torch.stack([output.words, cue])[:, in_biased & (cue >= 0)].cpu().numpy()
                )
        self.calibration_ = calibrate(*np.hstack(sentences))
        self.cue_calibration_ = calibrate(*np.hstack(words)) if with_cues else None


def _odds(logits: torch.Tensor) -> np.ndarray:
    return (logits[:, 1] - logits[:, 0]).cpu().numpy()
