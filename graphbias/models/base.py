"""What the estimators share: one way to fit, to predict and to save."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from itertools import compress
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
from graphbias.data.splits import deal_folds
from graphbias.encoders.encoder import batches_within
from graphbias.encoders.packed import tile_rows
from graphbias.models import storage
from graphbias.models.documents import Document, in_parts, portions, rows_of
from graphbias.models.featurizer import ONE_THREAD, Featurizer
from graphbias.models.identity import describe, source_digest
from graphbias.models.inputs import as_labels, as_table, classes_of, per_row
from graphbias.models.seen import Seen, digest
from graphbias.models.settings import SETTINGS, Settings, check_settings
from graphbias.models.supervision import Supervision, labelled_table, supervise
from graphbias.nn.batches import collate
from graphbias.nn.heads import Output
from graphbias.nn.losses import Objective
from graphbias.training import ranks
from graphbias.training.devices import keep_on, seeded
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.labels import matching_labels
from graphs.support.repeats import split_groups

Outputs = Iterator[tuple[Sequence[Document], list[HeteroData], Output]]
_PROBE_FOLDS = 5
_ROWS_FOR_WHOLE_PROBE = 1000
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
            rows = rows_of(documents)
            shares = np.array([[d.share] for d in documents for _ in d.rows], dtype=np.float32)
            for total, part in zip(logits, (output.logits, output.prior), strict=True):
                np.add.at(total, rows, shares * part.float().cpu().numpy())
            for row, note in zip(rows, self._notes(examples, output), strict=True):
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
        for name in {"language", "hypothesis"} & changes.keys():
            changes[name] = getattr(fitted, name) if changes[name] == "auto" else changes[name]
        return check_settings(type(fitted), vars(fitted) | changes, fitted=True)

    def check(self, X: Any, y: Any) -> None:
        """Raise what ``fit`` would for these rows, without the work."""
        table = self._training_table(X)
        classes_of(as_labels(y, len(table))[rows_of(self._documents(table, self._settings()))])

    def prepare(self, X: Any) -> None:
        """Parse and encode rows into the cache, for all the fits and predictions to come."""
        featurizer = Featurizer.open(self._settings())
        documents = self._documents(self._table(X), featurizer.settings)
        mine = ranks.my_share(list(in_parts(documents)))
        with progress.track("Preparing", len(mine)) as advance:
            for documents in portions(mine):
                featurizer.fill_cache(documents)
                advance(len(documents))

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
        sizes = [len(example["token"].x) for example in examples]
        for part in batches_within(
            sizes, -1 if singly else 16 * tile_rows(self.featurizer_.device)
        ):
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
    ) -> tuple[pd.DataFrame, Supervision]:
        """Check what ``fit`` was given, and set ``classes_``."""
        settings = self._settings()
        table = labelled_table(self._training_table, X, y, dev, **columns)
        self._check_language(table["text"], settings, TO_TRAIN)
        known = supervise(table, self._documents(table, settings))
        if source := self.__dict__.pop("loaded_from_", None):
            warnings.warn(
                f"fit starts from nothing, and drops the weights that were loaded from {source}. "
                f"To continue from them, use {type(self).__name__}(start={source!r}).fit(...).",
                stacklevel=3,
            )
        self.__dict__.pop("network_", None)  # A fit that fails leaves no mix of old and new.
        self.classes_ = known.classes
        self.seen_: Seen = {digest(text): {} for text in known.texts}
        return table, known

    def _train(
        self,
        featurizer: Featurizer,
        examples: list[HeteroData],
        known: Supervision,
        y: np.ndarray,
        objective: Objective,
        checkpoints: str | Path | None,
        adjust: Callable[[Any], None] | None = None,
    ) -> list[HeteroData]:
        """Fit a new network to class numbers ``y``, and give back the development examples."""
        from graphbias.training.loop import Plan, train  # Prediction has no need of Ignite.
        from graphbias.training.start import give_units, measure_states, start_at_probe

        self.featurizer_, settings = featurizer, featurizer.settings
        weights, trained = known.weights, ~known.dev
        if settings.balance:
            totals = np.bincount(y[trained], weights[trained])
            weights = weights * (totals.mean() / totals[y]) ** settings.balance
        give_units(examples, "y", torch.from_numpy(y))
        give_units(examples, "weight", torch.from_numpy(weights).float())
        keep_on(featurizer.device, examples)
        texts = split_groups(text for document in known.documents for text in document.units)
        held_rows = known.validation_rows(y, settings.dev_share, settings.seed)
        judged = held_rows & (weights > 0) & ~np.isin(texts, texts[~held_rows])
        held = known.of_documents(held_rows) & (judged.any() or known.dev.any())
        development = list(compress(examples, held))
        fitted = list(compress(examples, known.of_documents(trained)))
        with _ONE_TRAINING, seeded(settings.seed, featurizer.device):
            network = featurizer.network(len(self.classes_), self.by_sentence)
            if adjust is not None:
                adjust(network)
            if featurizer.encoder is not None:
                features = measure_states(network, (b for _, b in self._batches(fitted)))
                if settings.probe != "none":
                    enough = len(np.unique(known.groups[trained])) >= _PROBE_FOLDS
                    tied = (known.groups if enough else texts)[trained]
                    folds = deal_folds(tied, y[trained], _PROBE_FOLDS, settings.seed)
                    c = None if settings.probe_c == "auto" else settings.probe_c
                    share = _probe_share(settings, y[trained])
                    start_at_probe(network, fitted, features, folds, c, share)
            # A development sentence that training also holds says nothing about new ones.
            counted_weights = np.where(held_rows & ~judged & judged.any(), 0, weights)
            give_units(examples, "weight", torch.from_numpy(counted_weights).float())
            self.history_ = []
            if settings.graph != "none":
                shared: dict[str, Any] = {
                    f.name: getattr(settings, f.name, None) for f in fields(Plan)
                }
                shared["paper"] = settings.graph == "paper"
                self.history_ = train(
                    network,
                    objective,
                    list(compress(examples, ~held)),
                    (lambda: (b for _, b in self._batches(development))) if development else None,
                    self._collate,
                    Plan(**shared),
                    _checkpoint_path(checkpoints, featurizer, examples, known, held),
                )
        self.network_ = network
        return development


def _probe_share(settings: Settings, y: np.ndarray) -> float:
    """With many rows the graph path learns more when the probe leaves it more to explain."""
    if settings.graph == "none":
        return 1.0
    if settings.probe_share != "auto":
        return settings.probe_share
    return min(1.0, _ROWS_FOR_WHOLE_PROBE / len(y))


def _checkpoint_path(
    folder: str | Path | None,
    featurizer: Featurizer,
    examples: Sequence[HeteroData],
    known: Supervision,
    held: np.ndarray,
) -> Path | None:
    """A file named after all that the training depends on, so that no other resumes from it."""
    if folder is None:
        return None
    said = [(d.content, d.target, d.hypothesis) for d in known.documents]
    taught = [
        {name: store[name].tolist() for name in ("y", "weight", "types", "cue") if name in store}
        | ({"weights": store.cross_target.tolist()} if "cross_target" in store else {})
        for example in examples
        for store in example.node_stores
    ]
    key = fingerprint(
        source_digest(), describe(featurizer), featurizer.numerics, said, taught, held.tolist()
    )
    return Path(folder) / f"{key[:24]}.safetensors"
