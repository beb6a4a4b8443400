"""Fitting a network to examples: the probe first, and then the GNN branch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Batch, HeteroData

from graphbias.data.splits import deal_folds
from graphbias.models.documents import Document
from graphbias.models.featurizer import Featurizer
from graphbias.models.identity import describe, source_digest
from graphbias.models.supervision import Supervision
from graphbias.nn.losses import Objective
from graphbias.nn.network import Network
from graphbias.training import ranks
from graphbias.training.checkpoints import write_checkpoint
from graphbias.training.devices import keep_on
from graphbias.training.engine import shared_checkpoint
from graphbias.training.loop import Plan, train
from graphbias.training.start import continue_probe, give_units, measure_states, start_at_probe
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.repeats import split_groups

History = list[dict[str, float]]
_PROBE_FOLDS = 5
_ROWS_FOR_WHOLE_PROBE = 1000


@dataclass
class Fitting:
    """One training.

    Attributes:
        y: each instance's class number.
        stop_after: the number of epochs, if that is settled. Then no row is held out.
    """

    featurizer: Featurizer
    examples: list[HeteroData]
    known: Supervision
    y: np.ndarray
    collate: Callable[[Sequence[HeteroData]], Batch]
    objective: Objective
    checkpoints: str | Path | None
    stop_after: int | None

    def run(self, network: Network) -> tuple[History, list[HeteroData]]:
        """Fit the network. Give the history, and the examples that chose the epoch."""
        settings, known, examples = self.featurizer.settings, self.known, self.examples
        weights = self._weights()
        give_units(examples, "y", torch.from_numpy(self.y))
        give_units(examples, "weight", torch.from_numpy(weights).float())
        keep_on(self.featurizer.device, examples)
        texts = split_groups(text for document in known.documents for text in document.units)
        if self.featurizer.encoder is not None:
            self._fit_probe(network, texts)

        share = 0 if self.stop_after else settings.dev_share
        held_rows = known.validation_rows(self.y, share, settings.seed)
        # A development sentence that training also holds says nothing about new ones.
        val_mask = held_rows & (weights > 0) & ~np.isin(texts, texts[~held_rows])
        if val_mask.any():
            counted = np.where(held_rows & ~val_mask, 0, weights)
            give_units(examples, "weight", torch.from_numpy(counted).float())
        held = known.of_documents(held_rows) & (val_mask.any() or known.dev.any())
        development = list(compress(examples, held))
        if share and not development and settings.graph != "none":
            progress.note("Too few texts or groups to hold any out, so the last epoch is kept.")
        if settings.graph == "none":
            return [], development
        plan: dict[str, Any] = {f.name: getattr(settings, f.name, None) for f in fields(Plan)}
        plan.update(plain_adam=settings.gnn == "tpdg", stop_after=self.stop_after)
        history = train(
            network,
            self.objective,
            list(compress(examples, ~held)),
            (lambda: self._batches(development)) if development else None,
            self.collate,
            Plan(**plan),
            self._checkpoint(held),
        )
        return history, development

    def _weights(self) -> np.ndarray:
        weights, trained, power = (
            self.known.weights,
            ~self.known.dev,
            self.featurizer.settings.balance,
        )
        totals = np.bincount(self.y[trained], weights[trained], len(self.known.classes))
        even = np.divide(
            totals[totals > 0].mean(), totals, out=np.ones(len(totals)), where=totals > 0
        )
        return weights * even[self.y] ** power

    def _fit_probe(self, network: Network, texts: np.ndarray) -> None:
        settings, known, trained = self.featurizer.settings, self.known, ~self.known.dev
        examples = list(compress(self.examples, known.of_documents(trained)))
        enough = len(np.unique(known.groups[trained])) >= _PROBE_FOLDS
        tied = (known.groups if enough else texts)[trained]
        folds = deal_folds(tied, self.y[trained], _PROBE_FOLDS, settings.seed)
        if settings.start is not None:
            if settings.probe != "none":
                continue_probe(network, examples, self._batches(examples), folds)
            return
        features = measure_states(network, self._batches(examples))
        if settings.probe != "none":
            # With many rows the GNN learns more when the probe leaves it more to explain.
            share = 1.0 if settings.graph == "none" else settings.probe_share
            share = min(1.0, _ROWS_FOR_WHOLE_PROBE / len(folds)) if share == "auto" else share
            c = None if settings.probe_c == "auto" else settings.probe_c
            start_at_probe(network, examples, features, folds, c, float(share))

    def _batches(self, examples: Sequence[HeteroData]) -> Iterator[Batch]:
        return (self.collate(examples[part]) for part in self.featurizer.batches(examples))

    def _checkpoint(self, held: np.ndarray) -> Path | None:
        """A file named after all that the training depends on, so that no other resumes from it."""
        if self.checkpoints is None:
            return None
        names = "y", "weight", "types", "cue", "cross_target"
        labels = [
            [store[name].tolist() for name in names if name in store]
            for example in self.examples
            for store in example.node_stores
        ]
        about = labels, held.tolist(), self.stop_after
        return _named(self.checkpoints, self.featurizer, self.known.documents, about)


@contextmanager
def kept_history(
    search: Callable[[], History],
    featurizer: Featurizer,
    known: Supervision,
    unlabeled: list[Document],
    checkpoints: str | Path | None,
) -> Iterator[History]:
    """What ``search`` gives, kept on disk until the enclosed training that needs it has ended."""
    if checkpoints is None:
        yield search()
        return
    arrays = [
        values.tolist() for values in (known.labels, known.weights, known.groups, known.added)
    ]
    path = _named(checkpoints, featurizer, [*known.documents, *unlabeled], arrays)
    kept = shared_checkpoint(path) or {"history": search()}
    if ranks.rank() == 0:
        write_checkpoint(kept, path)
    yield kept["history"]
    with suppress(OSError):
        path.unlink()


def _named(
    folder: str | Path, featurizer: Featurizer, documents: list[Document], more: Any
) -> Path:
    code = source_digest(), describe(featurizer), featurizer.numerics
    key = fingerprint(code, [vars(document) for document in documents], more)
    return Path(folder) / f"{key[:24]}.safetensors"
