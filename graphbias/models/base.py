"""What the estimators share: one way to fit, to predict and to save."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted
from torch_geometric.data import Batch, HeteroData

from graphbias.data.languages import TO_TRAIN, count_languages
from graphbias.data.messages import counted
from graphbias.data.splits import deal_folds, hold_out
from graphbias.models import storage
from graphbias.models.identity import describe
from graphbias.models.inputs import Document, as_labels, as_table, classes_of, per_row
from graphbias.models.reader import Reader
from graphbias.models.seen import Seen, digest
from graphbias.models.settings import SETTINGS, Settings, check_settings
from graphbias.nn.batches import collate
from graphbias.nn.encoder import batches_within
from graphbias.nn.heads import Output
from graphbias.nn.losses import Objective
from graphbias.nn.packed import tile_rows
from graphbias.training import ranks
from graphbias.training.devices import keep_on, seeded
from graphs.inputs import is_missing
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError
from graphs.support.repeats import split_groups

Outputs = Iterator[tuple[list[Document], list[HeteroData], Output]]
_PROBE_FOLDS = 5
_ROWS_FOR_WHOLE_PROBE = 1000
# Prediction holds the states of this much text at a time, about 150 MB, whatever the input's size.
_CHARACTERS_AT_ONCE = 300_000
_LEAST_CHARACTERS = 100
# A sample of the second size tells the language. Fewer rows than the first aren't judged.
_LEAST_FOR_LANGUAGE, _MOST_FOR_LANGUAGE = 20, 200
_TO_APPLY = (
    "This model would misread them. Fit one with language={}, "
    "or call set_params(language='any') to go on regardless."
)


@dataclass
class Supervision:
    """The training documents, and what is known about each of their units, in their order."""

    documents: list[Document]
    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    groups: np.ndarray


class GraphEstimator(ClassifierMixin, BaseEstimator):
    """The base of the classifiers. A subclass says how rows become documents."""

    kind: ClassVar[str]
    required: ClassVar[tuple[str, ...]] = ("text",)
    optional: ClassVar[tuple[str, ...]] = ()
    by_sentence: ClassVar[bool] = False
    extras: ClassVar[tuple[str, ...]] = ()  # More columns for ``predict_table``.
    stored: ClassVar[tuple[str, ...]] = ("history_", "seen_")  # What a saved model keeps.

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

        ``with_probe`` adds ``probe_prediction``: the label without the graph's part in it.
        Rows that are mostly in another language are refused, unless ``any_language``.
        """
        table, classes = self._fitted()._table(X), self.classes_.astype(object)
        if len(table) >= _LEAST_FOR_LANGUAGE and not any_language:
            self._check_language(table["text"], _TO_APPLY)
        probabilities = np.full((len(table), len(classes)), np.nan)
        names = ["prediction", *self.extras, *["probe_prediction"] * with_probe]
        columns = {name: np.full(len(table), None) for name in names}
        for documents, examples, output in self._outputs(self._documents(table)):
            rows = rows_of(documents)
            probabilities[rows] = self._probabilities(output.logits)
            chosen = self._choose(probabilities[rows])
            columns["prediction"][rows] = classes[chosen]
            for name, values in zip(
                self.extras, self._extras(examples, output, chosen), strict=True
            ):
                columns[name][rows] = values
            if with_probe:
                alone = self._choose(self._probabilities(output.prior))
                columns["probe_prediction"][rows] = classes[alone]
        said = pd.DataFrame(columns, dtype=object)
        shares = pd.DataFrame(probabilities, columns=[f"p_{label}" for label in classes])
        return pd.concat([said.iloc[:, :1], shares, said.iloc[:, 1:]], axis=1)

    def check(self, X: Any, y: Any) -> None:
        """Raise what ``fit`` would for these rows, without the work."""
        table = self._training_table(X)
        classes_of(as_labels(y, len(table))[rows_of(self._documents(table))])

    def prepare(self, X: Any) -> None:
        """Parse and encode rows into the cache, for all the fits and predictions to come."""
        reader = Reader.open(self._settings())
        mine = list(ranks.my_share(self._documents(self._table(X))))
        with progress.track("Preparing", len(mine)) as advance:
            for documents in _portions(mine):
                reader.fill_cache(documents)
                advance(len(documents))

    def save(self, folder: str | Path) -> None:
        """Write a folder that ``graphbias.load`` opens. It replaces a model, and nothing else."""
        storage.save_model(self._fitted(), Path(folder))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags

    def _documents(self, table: pd.DataFrame) -> list[Document]:
        """The rows that have something to read."""
        raise NotImplementedError

    def _table(self, X: Any) -> pd.DataFrame:
        return as_table(X, self.required, self.optional)

    def _training_table(self, X: Any) -> pd.DataFrame:
        return self._table(X)

    def _settings(self) -> Any:
        kind = SETTINGS[self.kind]
        return check_settings(kind, {f.name: getattr(self, f.name) for f in fields(kind)})

    def _check_language(self, texts: pd.Series, fix: str) -> None:
        some = texts.sample(min(len(texts), _MOST_FOR_LANGUAGE), random_state=0)
        count = count_languages(some, self._settings().language, total=len(texts))
        count.refuse_if_mostly_other("The rows", fix)

    def _fitted(self) -> Self:
        check_is_fitted(self, "network_")
        return self

    def _probabilities(self, logits: Any) -> np.ndarray:
        return logits.double().softmax(dim=1).cpu().numpy()

    def _choose(self, probabilities: np.ndarray) -> np.ndarray:
        return probabilities.argmax(axis=1)

    def _extras(
        self, examples: list[HeteroData], output: Output, chosen: np.ndarray
    ) -> list[list[str]]:
        """The values of each column in ``extras``."""
        return []

    def _collate(self, examples: Sequence[HeteroData]) -> Batch:
        return collate(examples, self.reader_.device)

    def _batches(
        self, examples: Sequence[HeteroData], singly: bool = False
    ) -> Iterator[tuple[slice, Batch]]:
        sizes = [len(example["piece"].x) for example in examples]
        for part in batches_within(sizes, -1 if singly else 16 * tile_rows(self.reader_.device)):
            yield part, self._collate(examples[part])

    @torch.no_grad()
    def _outputs(
        self, documents: list[Document], store: bool = False, singly: bool = False
    ) -> Outputs:
        """``singly`` gives each document an output of its own. They are still read together."""
        for portion in _portions(documents):
            examples = self.reader_.read(portion, store=store)
            for part, batch in self._batches(examples, singly):
                yield portion[part], examples[part], self.network_(batch)

    def _supervision(
        self, table: pd.DataFrame, y: Any, groups: Any, sample_weight: Any
    ) -> Supervision:
        """Check what ``fit`` was given, and set ``classes_``."""
        self.__dict__.pop("network_", None)  # A fit that fails leaves no mix of old and new.
        labels, weights = as_labels(y, len(table)), np.ones(len(table))
        if sample_weight is not None:
            weights = np.array(per_row(sample_weight, "sample_weight", len(table)), dtype=float)
            if not (np.isfinite(weights) & (weights > 0)).all():
                raise UserError("sample_weight must be above zero in every row.")
        self._check_language(table["text"], TO_TRAIN)
        documents = self._documents(table)
        rows = np.array(rows_of(documents), dtype=int)
        if len(rows) < len(table):
            progress.note(f"Leaving out {counted(len(table) - len(rows), 'row')} with no text.")
        self.classes_ = classes_of(labels[rows])
        self.seen_: Seen = {digest(text): {} for document in documents for text in document.units}
        # Documents are tied by their whole text: boilerplate sentences would tie them all.
        whole = split_groups(" ".join(document.units) for document in documents)
        tied = whole.repeat([len(document.rows) for document in documents])
        if groups is not None:
            given = per_row(groups, "groups", len(table))
            tied = split_groups(map(str, tied), [_group(given[row]) for row in rows])
        return Supervision(documents, rows, labels[rows], weights[rows], tied)

    def _train(
        self,
        reader: Reader,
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

        self.reader_, settings = reader, reader.settings
        weights = known.weights / known.weights.max()
        if settings.balance:
            even = weights.sum() / (len(self.classes_) * np.bincount(y, weights)[y])
            weights = weights * even**settings.balance
        give_units(examples, "y", torch.from_numpy(y))
        give_units(examples, "weight", torch.from_numpy(weights).float())
        keep_on(reader.device, examples)
        texts = split_groups(text for document in known.documents for text in document.units)
        held_rows = _development_rows(known, y, settings)
        judged = held_rows & ~np.isin(texts, texts[~held_rows])
        held = held_rows[_first_units(known.documents)] & judged.any()
        development = [example for example, out in zip(examples, held, strict=True) if out]
        with seeded(settings.seed, reader.device):
            network = reader.network(len(self.classes_), self.by_sentence)
            if adjust is not None:
                adjust(network)
            if reader.encoder is not None:
                features = measure_states(network, (b for _, b in self._batches(examples)))
                if settings.probe != "none":
                    tied = known.groups if known.groups.max() + 1 >= _PROBE_FOLDS else texts
                    folds = deal_folds(tied, y, _PROBE_FOLDS, settings.seed)
                    c = None if settings.probe_c == "auto" else settings.probe_c
                    start_at_probe(network, examples, features, folds, c, _probe_share(settings, y))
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
                    [example for example, out in zip(examples, held, strict=True) if not out],
                    (lambda: (b for _, b in self._batches(development))) if development else None,
                    self._collate,
                    Plan(**shared),
                    _checkpoint_path(checkpoints, reader, examples, known, held),
                )
        self.network_ = network
        return development


def rows_of(documents: Sequence[Document]) -> list[int]:
    return [row for document in documents for row in document.rows]


def _probe_share(settings: Settings, y: np.ndarray) -> float:
    """With many rows the graph path learns more when the probe leaves it more to explain."""
    if settings.graph == "none":
        return 1.0
    if settings.probe_share != "auto":
        return settings.probe_share
    return min(1.0, _ROWS_FOR_WHOLE_PROBE / len(y))


def _group(name: Any) -> Any:
    """Rows that lack a group don't thereby share one."""
    return object() if is_missing(name) or name == "" else name


def _first_units(documents: Sequence[Document]) -> np.ndarray:
    return np.cumsum([0, *(len(document.rows) for document in documents[:-1])])


def document_groups(known: Supervision) -> list[int]:
    return known.groups[_first_units(known.documents)].tolist()


def _development_rows(known: Supervision, y: np.ndarray, settings: Settings) -> np.ndarray:
    """Rows of less than full weight are added data, which the model isn't judged on."""
    held = np.zeros(len(y), dtype=bool)
    full = np.isin(known.groups, known.groups[known.weights == known.weights.max()])
    held[full] = hold_out(known.groups[full], y[full], settings.dev_share, settings.seed)
    return held


def _portions(documents: list[Document]) -> Iterator[list[Document]]:
    sizes = [sum(max(len(text), _LEAST_CHARACTERS) for text in d.units) for d in documents]
    return (documents[part] for part in batches_within(sizes, _CHARACTERS_AT_ONCE))


def _checkpoint_path(
    folder: str | Path | None,
    reader: Reader,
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
    key = fingerprint(describe(reader), reader.numerics, said, taught, held.tolist())
    return Path(folder) / f"{key[:24]}.safetensors"
