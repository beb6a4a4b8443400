"""Documents to network inputs, and the network that fits them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, islice
from threading import RLock
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData

from graphbias.encoders.encoder import Encoder, Pair, Tokens
from graphbias.encoders.pretrained import Pretrained
from graphbias.encoders.stacks import BiLSTM, SelfAttention
from graphbias.encoders.word_table import WordTable
from graphbias.models.controls import apply_controls
from graphbias.models.documents import Document, portions
from graphbias.models.settings import VECTORS, Settings
from graphbias.nn.batches import add_tokens, summarise
from graphbias.nn.branch import GraphPath
from graphbias.nn.interactive import WeightedConv
from graphbias.nn.network import Network
from graphbias.training import ranks
from graphbias.training.devices import find_device
from graphs import PART_OF, DocumentGraphBuilder
from graphs.support import progress
from graphs.support.errors import UserError

ONE_THREAD = RLock()
"""Held to read and to predict: tokenizers, parsers and PyG's attention layers all keep state."""


@dataclass
class Featurizer:
    """The encoder and the graph builder that some settings call for. Either may be absent."""

    settings: Settings
    device: torch.device
    encoder: Encoder | None
    builder: DocumentGraphBuilder | None
    table: WordTable | None  # Word vectors in place of the parser's.

    @classmethod
    def open(
        cls, settings: Settings, builder: DocumentGraphBuilder | None = None, **poles: Any
    ) -> "Featurizer":
        """``builder`` is a fitted one. ``poles`` gives a new one its favor and against labels."""
        device, encoder = find_device(settings.device), None
        if settings.encoder != VECTORS:
            if settings.precision == "int8" and device.type != "cpu":
                raise UserError("precision=int8 is for processors. On a GPU, use auto or bf16.")
            encoder = Encoder.open(
                Pretrained.find(settings.encoder, settings.revision),
                depth=None if settings.depth == "all" else settings.depth,
                tuned=None if settings.tune_layers == "all" else settings.tune_layers,
                max_length=settings.max_length,
                precision=None if settings.precision == "auto" else settings.precision,
                device=device,
                with_first=settings.probe == "first+mean",
            )
        if builder is None and settings.graph != "none":
            builder = DocumentGraphBuilder(
                settings.parser,
                context=settings.context,
                window=settings.window,
                max_context=settings.max_context,
                formula="paper" if settings.graph == "paper" else "default",
                seed=settings.seed,
                vectors=encoder is None and not settings.vectors,
                min_texts=settings.min_texts,
                **poles,
            )
            if builder.vectors:
                builder.parser.vectors([])  # Refuses a pipeline that has none.
        table = WordTable.open(settings.vectors, settings.revision) if settings.vectors else None
        return cls(settings, device, encoder, builder, table)

    @property
    def numerics(self) -> dict[str, str]:
        """Where and how the encoder computes, which a result's last digits depend on."""
        precision = self.encoder.precision if self.encoder else "fp32"
        return {"device": self.device.type, "precision": precision}

    def fill_cache(self, documents: Sequence[Document]) -> None:
        with ONE_THREAD:
            if self.builder is not None:
                self.builder.parser.parse([document.content for document in documents])
            if self.encoder is not None:
                self.encoder.encode(_pairs(documents) + self._anchor_pairs(documents), store=True)

    def read(self, documents: Sequence[Document], *, store: bool) -> list[HeteroData]:
        """Examples for prediction."""
        with ONE_THREAD:
            return self._examples(documents, self._graphs(documents), store)

    def fit_read(
        self,
        documents: Sequence[Document],
        labels: Sequence[Any],
        groups: Sequence[int],
        dev: np.ndarray,
        unlabeled: Sequence[Document],
    ) -> list[HeteroData]:
        """Examples for training.

        The words of ``unlabeled`` count towards relevance, and those of ``dev`` for nothing.
        """
        if ranks.size() > 1:
            self.fill_cache(ranks.my_share(documents))
            ranks.gathered(None)
        with ONE_THREAD:
            if self.builder is None:
                fitted = self._graphs(list(compress(documents, ~dev)))
            else:
                everything, blanks = (
                    [*compress(documents, ~dev), *unlabeled],
                    [None] * len(unlabeled),
                )
                fitted = self.builder.fit_transform(
                    [document.content for document in everything],
                    [document.target for document in everything],
                    [*compress(labels, ~dev), *blanks],
                    [*compress(groups, ~dev), *blanks],
                )
            sides = iter(fitted), iter(self._graphs(list(compress(documents, dev))))
            graphs = (next(sides[side]) for side in dev.tolist())
            examples = []
            with progress.track("Reading", len(documents)) as advance:
                for portion in portions(documents):
                    examples += self._examples(portion, list(islice(graphs, len(portion))), True)
                    advance(len(portion))
            return examples

    def network(self, classes: int, by_sentence: bool) -> Network:
        """A new network, with torch's current random state."""
        settings, path = self.settings, None
        if self.encoder is not None:
            top, width = self.encoder.trainable_part(), self.encoder.width
        else:
            assert self.builder is not None
            width = 2 * (settings.channels // 2)
            given = self.table.width if self.table else self.builder.parser.pipeline.vector_width
            if settings.sequence == "lstm":
                top = BiLSTM(given, width, settings.dropout)
            else:
                top = SelfAttention(given, width, settings.heads, settings.dropout)
        if settings.graph != "none":
            path = GraphPath(
                width=width,
                channels=settings.channels,
                classes=classes,
                blocks=settings.blocks,
                layer=settings.layer or WeightedConv,
                aggregator_layers=settings.aggregator_layers,
                heads=settings.heads,
                dropout=settings.dropout,
                unseen_share=settings.unseen_share,
                by_sentence=by_sentence,
                paper=settings.graph == "paper",
            )
        with_first = settings.probe == "first+mean"
        network = Network(top, path, width=width, classes=classes, with_first=with_first)
        return network.to(self.device).eval()

    def _graphs(self, documents: Sequence[Document]) -> list[HeteroData]:
        if self.builder is None:
            return [HeteroData() for _ in documents]
        contents = [document.content for document in documents]
        return self.builder.transform(contents, [document.target for document in documents])

    def _examples(
        self, documents: Sequence[Document], graphs: list[HeteroData], store: bool
    ) -> list[HeteroData]:
        for graph, document in zip(graphs, documents, strict=True) if self.builder else ():
            apply_controls(graph, self.settings)
            if document.position:
                graph["sentence"].position = graph["sentence"].position + document.position
        if self.table is not None:
            for graph, x in zip(graphs, self.table([g["word"].text for g in graphs]), strict=True):
                graph["word"].x = torch.from_numpy(x)
        if self.encoder is None:
            return [
                add_tokens(graph, _vector_tokens(graph, len(document.rows)))
                for graph, document in zip(graphs, documents, strict=True)
            ]
        anchors = self._anchor_pairs(documents)
        pieces = iter(self.encoder.encode(_pairs(documents) + anchors, store=store))
        for graph, document in zip(graphs, documents, strict=True):
            add_tokens(graph, list(islice(pieces, len(document.rows))))
        if anchors:
            said = add_tokens(HeteroData(), list(pieces))
            features = summarise(said["token"].x.float(), said, self.settings.probe == "first+mean")
            hypotheses = dict.fromkeys(hypothesis for _, hypothesis in anchors)
            means = features.view(len(hypotheses), 1, -1, features.size(1)).mean(dim=2)
            shares = dict(zip(hypotheses, means * self.settings.anchor_share(), strict=True))
            for graph, document in zip(graphs, documents, strict=True):
                graph["unit"].anchor = shares[document.hypothesis]
        return graphs

    def _anchor_pairs(self, documents: Sequence[Document]) -> list[Pair]:
        """Each target shifts the states in its own way, which a probe mistakes for stance.

        Reading the target beside texts about nothing measures that shift with no text on it.
        """
        texts = getattr(self.settings, "anchors", ()) if self.settings.anchor_share() else ()
        hypotheses = dict.fromkeys(document.hypothesis for document in documents)
        return [(text, hypothesis) for hypothesis in hypotheses for text in texts]


def _pairs(documents: Sequence[Document]) -> list[Pair]:
    return [(text, document.hypothesis) for document in documents for text in document.units]


def _vector_tokens(graph: HeteroData, units: int) -> list[Tokens]:
    """The words as their own pieces, taking their vectors from the graph."""
    x, spans = graph["word"].pop("x"), graph["word"].span
    if units == 1:
        return [Tokens(x, spans.numpy(), [len(x)])]
    sentence = graph[PART_OF].edge_index[1]
    counts = sentence.bincount(minlength=units).tolist()
    spans = spans - graph["sentence"].span[sentence, :1]
    parts = zip(x.split(counts), spans.split(counts), strict=True)
    return [Tokens(x, spans.numpy(), [len(x)]) for x, spans in parts]
