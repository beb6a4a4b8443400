"""Ablations that change nothing, where the settings alone don't show it."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from torch.nn.parameter import is_lazy

from graphbias.data.runs import Run
from graphbias.experiments.trials import Entrant
from graphbias.experiments.variants import ABLATIONS
from graphbias.models.architectures import build_network
from graphbias.models.base import GraphEstimator
from graphbias.models.documents import in_parts
from graphbias.models.featurizer import Featurizer
from graphbias.models.settings import Settings
from graphbias.nn.batches import document_graph
from graphbias.training import ranks
from graphbias.training.devices import seeded
from graphs.support import progress
from graphs.support.errors import UserError

_PARTS = {"edges": "those edges", "weights": "the edge weights", "context": "the context edges"}
_SAMPLE_ROWS = 32


def refuse_idle_ablation(name: str, entrant: Entrant, rows: pd.DataFrame) -> None:
    """Refuse the ablation of a part of the graph that a user's GNN or layer never reads."""
    changes = (own for suffix, own in ABLATIONS.items() if f"-{name}".endswith(f"-{suffix}"))
    key = next(iter(next(changes, ())), None)
    models = entrant.models() if isinstance(entrant.estimator, GraphEstimator) else []
    if key not in _PARTS or not models or not all(callable(m.gnn) or m.layer for m in models):
        return
    X, ignored = entrant.inputs(rows[:_SAMPLE_ROWS]), False
    # A network that fails here fails in its trials too, which report it.
    with suppress(Exception), ranks.alone(), progress.listening(progress.Listener()):
        ignored = all(_ignores(model, str(key), X) for model in models)
    if ignored:
        raise UserError(
            f"The variant {name} would change nothing: its network doesn't read {_PARTS[key]}, "
            "since its output is the same without them. Leave it out."
        )


@torch.no_grad()
def _ignores(ablated: Any, key: str, X: pd.DataFrame) -> bool:
    """Whether the graphs of ``X`` change with the setting ``key``, and the logits don't."""
    featurizer, whole = _batch(clone(ablated).set_params(**{key: getattr(Settings, key)}), X)
    _, without = _batch(ablated, X)
    stores = [(whole[kind], without[kind]) for kind in document_graph(whole).edge_types]
    same = all(a[name].equal(b[name]) for a, b in stores for name in a.edge_attrs())
    if same or not all(store.num_edges for store, _ in stores):
        return False  # These rows can't tell.
    with seeded(0, featurizer.device):
        network: Any = build_network(featurizer, 2, ablated.by_sentence)
        network(whole)  # Lazy layers take their shapes.
        for parameter in (p for p in network.branch.parameters() if not is_lazy(p)):
            parameter.normal_(std=0.3)  # Heads and gates that start at zero would hide all.
        return network(whole).logits.equal(network(without).logits)


def _batch(model: Any, X: pd.DataFrame) -> tuple[Featurizer, Any]:
    model.featurizer_ = featurizer = Featurizer.open(model._settings())
    documents = list(in_parts(model._documents(model._table(X), featurizer.settings)))
    count = len(documents)
    examples = featurizer.fit_read(
        documents, [None] * count, range(count), np.zeros(count, dtype=bool), []
    )
    return featurizer, GraphEstimator._collate(model, list(examples))  # It needs no fit.


def note_idle_ablations(run: Run) -> None:
    """Data can leave an ablation idle, as one of context is where no row has a neighbour."""
    trials = {
        (trial.variant, trial.split, trial.seed): trial for trial in run.cells if trial.finished
    }
    for name, about in run.manifest["variants"].items():
        pairs = [
            (trial, base)
            for (variant, split, seed), trial in trials.items()
            if variant == name and (base := trials.get((about["control_of"], split, seed)))
        ]
        if pairs and all(trial.predictions().equals(base.predictions()) for trial, base in pairs):
            progress.note(
                f"{name} predicts exactly as {about['control_of']} does. On this data it takes "
                "away nothing that was in use, so their difference is no evidence."
            )
