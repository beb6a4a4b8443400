"""The network that some settings call for."""

from torch import nn

from graphbias.encoders.stacks import BiLSTM, SelfAttention
from graphbias.models.featurizer import Featurizer
from graphbias.models.settings import Settings
from graphbias.nn.branch import GNNBranch
from graphbias.nn.edge_types import Metadata
from graphbias.nn.models.gat import GAT
from graphbias.nn.models.hgt import HGT
from graphbias.nn.models.interactive import InteractiveGCN
from graphbias.nn.models.rgcn import RGCN
from graphbias.nn.models.tpdg import TPDG
from graphbias.nn.network import Network
from graphs.support.errors import UserError

TYPED = {"rgcn": RGCN, "gat": GAT, "hgt": HGT}


def build_network(featurizer: Featurizer, classes: int, by_sentence: bool) -> Network:
    """A new network, from torch's current random state."""
    settings = featurizer.settings
    top, width = _encoder_top(featurizer)
    branch: nn.Module | None = None
    if settings.gnn == "tpdg":
        branch = TPDG(width, classes, settings.blocks, settings.layer)
    elif settings.graph != "none":
        branch = GNNBranch(
            _gnn(settings, featurizer.schema.metadata, by_sentence),
            featurizer.schema,
            width=width,
            channels=settings.channels,
            classes=classes,
            dropout=settings.dropout,
            by_sentence=by_sentence,
        )
    with_first, unseen = settings.probe == "first+mean", settings.unseen_share
    network = Network(
        top, branch, width=width, classes=classes, with_first=with_first, unseen_share=unseen
    )
    return network.to(featurizer.device).eval()


def _gnn(settings: Settings, metadata: Metadata, by_sentence: bool) -> nn.Module:
    if callable(settings.gnn):
        try:
            module = settings.gnn(settings.channels, metadata)
        except TypeError as error:
            raise UserError(
                f"The gnn is made as gnn(channels, metadata), and that failed ({error}). "
                "For other arguments, give a function of those two."
            ) from error
        if not isinstance(module, nn.Module):
            raise UserError(f"gnn(channels, metadata) gave {module!r}. Return a torch.nn.Module.")
        return module
    shape = settings.channels, metadata, settings.blocks, settings.heads, settings.dropout
    if settings.gnn in TYPED:
        return TYPED[settings.gnn](*shape)
    layers = settings.aggregator_layers
    return InteractiveGCN(
        *shape, conv=settings.layer, aggregator_layers=layers, by_sentence=by_sentence
    )


def _encoder_top(featurizer: Featurizer) -> tuple[nn.Module | None, int]:
    """The trainable part of the encoder, and the width of its states."""
    settings, table = featurizer.settings, featurizer.table
    if featurizer.encoder is not None:
        return featurizer.encoder.trainable_part(), featurizer.encoder.width
    assert featurizer.builder is not None
    given = table.width if table else featurizer.builder.parser.pipeline.vector_width
    width = 2 * (settings.channels // 2)
    if settings.sequence == "lstm":
        return BiLSTM(given, width, settings.dropout), width
    return SelfAttention(given, width, settings.heads, settings.dropout), width
