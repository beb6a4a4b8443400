"""Which settings a model or variant reads, so that a change to any other can be refused.

An ablation that changes nothing would seem to show that its part is worthless.
"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphbias.models.settings import Settings

_CONVOLUTION = ("edges", "weights", "unseen_share", "layer")
_CONTEXT = ("context", "window", "max_context", "foreign_context")
_BRANCH = (
    *_CONVOLUTION, *_CONTEXT, "parser", "channels", "blocks", "aggregator_layers", "heads",
    "dropout", "epochs", "patience", "batch_size", "learning_rate", "encoder_learning_rate",
    "gnn", "transforms", "validation",
    "weight_decay", "probe_share", "transfer", "spread", "alpha", "beta", "gamma",
)  # fmt: skip
_TRANSFORMER = ("depth", "max_length", "precision", "hypothesis", "hide_target")


def unread(settings: "Settings", shape: Mapping[str, Any]) -> dict[str, str]:
    """For each setting or variant's key that has no effect, what the model lacks for it.

    ``shape`` holds the variant's own keys, such as ``unlabeled``.
    """
    if shape.get("baseline"):
        read = {"favor", "against", "biased"}
        if shape["baseline"] == "zero-shot":
            read |= {*_TRANSFORMER, "language", "encoder", "revision", "device", "phrases"}
        every = {*vars(settings), "hide_target", "foreign_context"}
        return dict.fromkeys(every - read, "one of our trained models")
    lacking: dict[str, str] = {}
    for keys, needs in _lacks(settings, bool(shape.get("unlabeled"))):
        lacking = dict.fromkeys(keys, needs) | lacking
    return lacking


def _lacks(settings: "Settings", unlabeled: bool) -> Iterator[tuple[tuple[str, ...], str]]:
    if settings.graph == "none":
        yield _BRANCH, "a graph"
    if callable(settings.gnn):
        yield ("blocks",), "one of our GNNs"
    elif not settings.blocks:
        yield (*_CONVOLUTION, "transforms"), "a graph convolution"
    if settings.weights != "pragmatics":
        yield ("unseen_share",), "two kinds of edge weights"
    if settings.gnn == "tpdg":
        yield ("aggregator_layers", "transforms"), "sentence nodes and typed edges"
    elif settings.gnn != "interactive":
        reads_weights = callable(settings.gnn)
        yield ("layer", "aggregator_layers"), "the interactive GCN"
        yield ("weights", "unseen_share") * (not reads_weights), "a GNN that reads edge weights"
    if settings.gnn == "tpdg" or (settings.gnn == "interactive" and not settings.aggregator_layers):
        yield _CONTEXT + ("heads",) * (settings.sequence != "attention"), "an aggregator"
    if settings.context != "window":
        yield ("window",), "a window of context"
    if settings.context == "none":
        yield ("max_context", "foreign_context"), "context"
    if settings.encoder == "vectors":
        yield _TRANSFORMER, "a pretrained encoder"
    elif settings.tune_layers == 0:
        yield ("encoder_learning_rate",), "a tuned encoder"
    if settings.probe == "none":
        yield ("probe_c", "probe_share"), "a probe"
    if not settings.anchor_share():
        yield ("anchors",), "content-free calibration"
    if not unlabeled:
        yield ("spread",), "a base with unlabelled text, such as adapted"
