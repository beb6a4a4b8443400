"""What the estimators share: one way to fit, to predict and to save."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import fields, replace
from pathlib import Path
from threading import RLock
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch_geometric.data import Batch, HeteroData

from graphbias.data.languages import TO_TRAIN, count_languages
from graphbias.encoders.precision import explaining_full_memory
from graphbias.models import storage
from graphbias.models.architectures import build_network
from graphbias.models.documents import Document, in_parts, portions, rows_of
from graphbias.models.featurizer import ONE_THREAD, Featurizer
from graphbias.models.inputs import as_labels, as_table, classes_of, per_row
from graphbias.models.seen import Seen, digest
from graphbias.models.settings import SETTINGS, Settings, check_settings
from graphbias.models.supervision import Supervision, labelled_table, supervise
from graphbias.nn.collate import collate
from graphbias.nn.heads import Output
from graphbias.nn.losses import Objective
from graphbias.training import ranks
from graphbias.training.devices import seeded
from graphs.support import progress
from graphs.support.labels import matching_labels

Outputs = Iterator[tuple[Sequence[Document], list[HeteroData], Output]]
# A sample of the second size tells the language. Fewer rows than the first aren't judged.
_LEAST_FOR_LANGUAGE, _MOST_FOR_LANGUAGE = 20, 200
_TO_APPLY = (
    "This model would misread them. Fit one with language={}, "
    "or call set_params(language='any') to go on regardless."
)
# Threads share torch's random state, so two trainings at once would not follow their seeds.
_ONE_TRAINING = RLock()


class GraphEstimator(ClassifierMixin, BaseEstimator):
    """The base of the classifiers. A subclass says how rows become documents."""

    kind: ClassVar[str]
    required: ClassVar[tuple[str, ...]] = ("text",)
    optional: ClassVar[tuple[str, ...]] = ()
    by_sentence: ClassVar[bool] = False
    extras: ClassVar[tuple[str, ...]] = ()  # More columns for ``predict_table``.
    stored: ClassVar[tuple[str, ...]] = ("history_", "seen_")  # What a saved model keeps.
    # The settings that a fitted model follows when they change. The rest wait for the next fit.
    adjustable: ClassVar[tuple[str, ...]] = ("language",)

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of ``classes_``. A row with nothing to read gets NaN."""
        return self.predict_table(X).iloc[:, 1 : 1 + len(self.classes_)].to_numpy()

    def predict(self, X: Any) -> np.ndarray:
        """Labels in the spelling that ``fit`` was given. A row with nothing to read gets None."""
        labels = self.predict_table(X)["prediction"]
        return np.array(labels, dtype=object if labels.isna().any() else self.classes_.dtype)

    @explaining_full_memory()
    def predict_table(
        self, X: Any, *, with_probe: bool = False, any_language: bool = False
    ) -> pd.DataFrame:
        """``prediction``, ``p_<label>`` for each class, and whatever else the model says.

        It has the index of ``X``, where that is a DataFrame or a Series. ``with_probe`` adds
        ``probe_prediction``: the label without the graph's part in it. Rows that are mostly in
        another language are refused, unless ``any_language``.
        """
        table, classes = self._fitted()._table(X), self.classes_.astype(object)
        if len(table) >= _LEAST_FOR_LANGUAGE and not any_language:
            self._check_language(table["text"], self.fitted_settings(), _TO_APPLY)
        logits = np.zeros((2, len(table), len(classes)), dtype=np.float32)
        notes: dict[int, list[Any]] = {}
        for documents, examples, output in self._outputs(list(in_parts(self._documents(table)))):
            # A text that was read in parts gets the mean of their logits, weighted by length.
            places = rows_of(documents)
            shares = np.array([[d.share] for d in documents for _ in d.rows], dtype=np.float32)
            for total, part in zip(logits, (output.logits, output.probe_logits), strict=True):
                assert part is not None
                np.add.at(total, places, shares * part.float().cpu().numpy())
            for row, note in zip(places, self._notes(examples, output), strict=True):
                notes.setdefault(row, []).append(note)
        rows = np.array(sorted(notes), dtype=int)
        probabilities = np.full((len(table), len(classes)), np.nan)
        probabilities[rows] = self._probabilities(torch.from_numpy(logits[0, rows]))
        chosen = self._choose(probabilities[rows])
        columns = {"prediction": classes[chosen]} | self._extras([notes[r] for r in rows], chosen)
        if with_probe:
            alone = self._probabilities(torch.from_numpy(logits[1, rows]))
            columns["probe_prediction"] = classes[self._choose(alone)]
        cells = np.full((len(table), len(columns)), None)
        for place, values in enumerate(columns.values()):
            cells[rows, place] = values
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        result = pd.DataFrame(cells, index, list(columns), dtype=object)
        for place, label in enumerate(classes):
            result.insert(1 + place, f"p_{label}", probabilities[:, place])
        return result

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. A row with nothing to read counts as a miss."""
        predicted = self.predict(X).tolist()
        gold = as_labels(y, len(predicted)).tolist()
        same = {label: matching_labels(label, self.classes_.tolist())[:1] for label in set(gold)}
        hits = [label in same[right] for label, right in zip(predicted, gold, strict=True)]
        if sample_weight is not None:
            sample_weight = per_row(sample_weight, "sample_weight", len(hits))
        return float(np.average(hits, weights=sample_weight))

    def fitted_settings(self) -> Any:
        """What the model predicts and is saved with: fit's settings, and the ``adjustable``."""
        fitted = self._fitted().featurizer_.settings
        changes = {name: getattr(self, name) for name in self.adjustable}
        for name, value in list(changes.items()):
            # What was left to the language, or to a start model, is settled.
            settled = name in ("language", "hypothesis") or fitted.start is not None
            if settled and value == getattr(type(fitted), name):
                del changes[name]
        return check_settings(
            type(fitted), vars(fitted) | changes | {"start": None}, allow_idle=True
        )

    def check(self, X: Any, y: Any) -> None:
        """Raise what ``fit`` would for these rows, without the work."""
        table = self._training_table(X)
        labels = as_labels(y, len(table))[rows_of(self._documents(table, self._settings()))]
        if self._settings().start is None:
            classes_of(labels)

    def prepare(self, X: Any) -> None:
        """Parse and encode rows into the cache, for all the fits and predictions to come."""
        featurizer = Featurizer.open(self._settings())
        documents = self._documents(self._table(X), featurizer.settings)
        mine = ranks.my_share(list(in_parts(documents)))
        with progress.track("Preparing", len(mine)) as advance:
            for portion in portions(mine):
                featurizer.fill_cache(portion)
                advance(len(portion))

    def save(self, folder: str | Path) -> None:
        """Write a folder that ``graphbias.load`` opens. It replaces a model, and nothing else."""
        storage.save_model(self._fitted(), Path(folder))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def _documents(self, table: pd.DataFrame, settings: Any = None) -> list[Document]:
        """The rows that have something to read. ``settings`` are those of a fit to come."""
        raise NotImplementedError

    def _table(self, X: Any) -> pd.DataFrame:
        return as_table(X, self.required, self.optional)

    def _training_table(self, X: Any) -> pd.DataFrame:
        return self._table(X)

    def _settings(self) -> Any:
        kind = SETTINGS[self.kind]
        return check_settings(kind, {f.name: getattr(self, f.name) for f in fields(kind)})

    def _check_language(self, texts: pd.Series, settings: Settings, fix: str) -> None:
        some = texts.sample(min(len(texts), _MOST_FOR_LANGUAGE), random_state=0)
        count = count_languages(some, settings.language, total=len(texts))
        count.refuse_if_mostly_other("The rows", fix)

    def _fitted(self) -> Self:
        check_is_fitted(self, "network_")
        return self

    def _probabilities(self, logits: Any) -> np.ndarray:
        return logits.cpu().double().softmax(dim=1).numpy()  # Apple's GPUs have no float64.

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.argmax(axis=1)

    def _notes(self, examples: list[HeteroData], output: Output) -> Sequence[Any]:
        """What `_extras` needs to know of each instance."""
        return [None] * len(output.logits)

    def _extras(self, notes: list[list[Any]], chosen: np.ndarray) -> dict[str, Any]:
        """The columns in ``extras``, from the notes on each row's parts."""
        return {}

    def _collate(self, examples: Sequence[HeteroData]) -> Batch:
        return collate(examples, self.featurizer_.device)

    def _batches(
        self, examples: Sequence[HeteroData], singly: bool = False
    ) -> Iterator[tuple[slice, Batch]]:
        for part in self.featurizer_.batches(examples, singly):
            yield part, self._collate(examples[part])

    @torch.no_grad()
    def _outputs(
        self, documents: Sequence[Document], store: bool = False, singly: bool = False
    ) -> Outputs:
        """``singly`` gives each document an output of its own. They are still read together."""
        for portion in portions(documents):
            examples = self.featurizer_.read(portion, store=store)
            for part, batch in self._batches(examples, singly):
                with ONE_THREAD:
                    output = self.network_(batch)
                yield portion[part], examples[part], output

    def _supervision(
        self, X: Any, y: Any, dev: Any, **columns: Any
    ) -> tuple[pd.DataFrame, Supervision, Any]:
        """Check what ``fit`` was given, and set ``classes_``. Also gives the ``start`` model."""
        settings = self._settings()
        start = None if settings.start is None else storage.load_start(settings)
        table = labelled_table(self._training_table, X, y, dev, **columns)
        self._check_language(table["text"], settings, TO_TRAIN)
        known = supervise(table, self._documents(table, settings), start and start.classes_)
        if (source := self.__dict__.pop("loaded_from_", None)) and start is None:
            warnings.warn(
                f"fit starts from nothing, and drops the weights that were loaded from {source}. "
                f"To continue from them, use {type(self).__name__}(start={source!r}).fit(...).",
                stacklevel=3,
            )
        self.__dict__.pop("network_", None)  # A fit that fails leaves no mix of old and new.
        self.classes_ = known.classes
        self.seen_: Seen = {digest(text): {} for text in known.texts}
        if start is not None:
            self.seen_ = dict(start.seen_ or {}) | self.seen_
        return table, known, start

    def _featurizer(self, settings: Settings, start: Any, **poles: Any) -> Featurizer:
        """A new one, or a copy of the start model's."""
        if start is None:
            return Featurizer.open(settings, **poles)
        return replace(start.featurizer_, builder=copy(start.featurizer_.builder))

    @explaining_full_memory()
    def _train(
        self,
        featurizer: Featurizer,
        examples: list[HeteroData],
        known: Supervision,
        y: np.ndarray,
        objective: Objective,
        checkpoints: str | Path | None,
        start: Any,
        adjust: Callable[[Any], None] | None = None,
        stop_after: int | None = None,
    ) -> list[HeteroData]:
        """Fit a network to class numbers ``y``, and give back the development examples."""
        from graphbias.models.fitting import Fitting  # Prediction has no need of Ignite.

        self.featurizer_ = featurizer
        with _ONE_TRAINING, seeded(featurizer.settings.seed, featurizer.device):
            network = build_network(featurizer, len(self.classes_), self.by_sentence)
            if start is not None:
                network.restore(start.network_.trainable_state_dict())
            if adjust is not None:
                adjust(network)
            self.history_, development = Fitting(
                featurizer, examples, known, y, self._collate, objective, checkpoints, stop_after
            ).run(network)
        self.network_ = network
        return development
