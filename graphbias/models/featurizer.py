"""Documents to the network's inputs: graphs with their token states."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, islice
from threading import RLock
from typing import Any

import numpy as np
import torch
from torch_geometric.data import HeteroData

from graphbias.encoders.encoder import Encoder, Pair, Tokens, batches_within
from graphbias.encoders.packed import tile_rows
from graphbias.encoders.pretrained import Pretrained
from graphbias.encoders.word_table import WordTable
from graphbias.models.documents import Document, portions
from graphbias.models.settings import VECTORS, Settings
from graphbias.models.stages import ContentFreeCalibration
from graphbias.nn.batches import add_tokens
from graphbias.nn.schema import Schema
from graphbias.training import ranks
from graphbias.training.devices import find_device
from graphs import PART_OF, DocumentGraphBuilder
from graphs.support import progress
from graphs.support.errors import UserError
from graphs.transforming import Transform, apply_transforms
from graphs.transforms import DropEdges, SetEdgeWeights, ShuffleEdges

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
    schema: Schema = field(default_factory=Schema)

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
                formula="paper" if settings.gnn == "tpdg" else "default",
                seed=settings.seed,
                vectors=encoder is None and not settings.vectors,
                min_texts=settings.min_texts,
                transforms=settings.transforms,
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

    @property
    def calibration(self) -> ContentFreeCalibration:
        settings = self.settings
        texts, with_first = getattr(settings, "anchors", ()), settings.probe == "first+mean"
        return ContentFreeCalibration(texts, settings.anchor_share(), with_first)

    @property
    def ablations(self) -> list[Transform]:
        """What the settings ``edges`` and ``weights`` do, after the builder's transforms."""
        edges: dict[str, list[Transform]] = {"none": [DropEdges()], "shuffled": [ShuffleEdges()]}
        weights: Any = self.settings.weights
        reweigh = [] if weights == "pragmatics" else [SetEdgeWeights(weights)]
        return [*edges.get(self.settings.edges, ()), *reweigh]

    def batches(self, examples: Sequence[HeteroData], singly: bool = False) -> Iterator[slice]:
        """Runs of examples that the network can take at once, without gradients."""
        sizes = [len(example["token"].x) for example in examples]
        return batches_within(sizes, -1 if singly else 16 * tile_rows(self.device))

    def fill_cache(self, documents: Sequence[Document]) -> None:
        with ONE_THREAD:
            if self.builder is not None:
                contents = [document.content for document in documents]
                self.builder.parser.parse(contents, self.builder.columns)
            if self.encoder is not None:
                self.encoder.encode(
                    _pairs(documents) + self.calibration.pairs(documents), store=True
                )

    def read(self, documents: Sequence[Document], *, store: bool) -> list[HeteroData]:
        """Examples for prediction."""
        with ONE_THREAD:
            examples = self._examples(documents, self._graphs(documents), store)
        if self.settings.transforms:
            self.schema.check(examples)
        return examples

    def fit_read(
        self,
        documents: Sequence[Document],
        labels: Sequence[Any],
        groups: Sequence[int],
        dev: np.ndarray,
        unlabeled: Sequence[Document],
    ) -> Iterator[HeteroData]:
        """Examples for training.

        The words of ``unlabeled`` count towards relevance, and those of ``dev`` for nothing. A
        builder that is fitted already stays as it is.
        """
        if ranks.size() > 1:
            self.fill_cache(ranks.my_share(documents))
            ranks.gathered(None)
        trained, blanks = list(compress(documents, ~dev)), [None] * len(unlabeled)
        with ONE_THREAD, progress.track("Reading", len(documents)) as advance:
            if self.builder is None or self.builder.statistics_ is not None:
                fitted = self._graphs(trained)
            else:
                fitted = self.builder.fit_transform(
                    [document.content for document in [*trained, *unlabeled]],
                    [document.target for document in [*trained, *unlabeled]],
                    [*compress(labels, ~dev), *blanks],
                    [*compress(groups, ~dev), *blanks],
                )
            sides = iter(fitted), iter(self._graphs(list(compress(documents, dev))))
            graphs = [next(sides[side]) for side in dev.tolist()][::-1]
            del fitted, sides  # An example's states go once the caller is done with it.
            for number, portion in enumerate(portions(documents)):
                examples = self._examples(portion, [graphs.pop() for _ in portion], store=True)
                if self.settings.transforms:
                    self.schema = self.schema if number else Schema.of(examples[0])
                    self.schema.check(examples)
                yield from examples
                advance(len(portion))

    def _graphs(self, documents: Sequence[Document]) -> list[HeteroData]:
        if self.builder is None:
            return [HeteroData() for _ in documents]
        contents = [document.content for document in documents]
        return self.builder.transform(contents, [document.target for document in documents])

    def _examples(
        self, documents: Sequence[Document], graphs: list[HeteroData], store: bool
    ) -> list[HeteroData]:
        graphs = apply_transforms(graphs, self.ablations) if self.builder else graphs
        for graph, document in zip(graphs, documents, strict=True) if self.builder else ():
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
        content_free = self.calibration.pairs(documents)
        tokens = iter(self.encoder.encode(_pairs(documents) + content_free, store=store))
        for graph, document in zip(graphs, documents, strict=True):
            add_tokens(graph, list(islice(tokens, len(document.rows))))
        if content_free:
            shifts = self.calibration.shifts(content_free, list(tokens))
            for graph, document in zip(graphs, documents, strict=True):
                graph["unit"].anchor = shifts[document.hypothesis]
        return graphs


def _pairs(documents: Sequence[Document]) -> list[Pair]:
    return [(text, document.hypothesis) for document in documents for text in document.units]


def _vector_tokens(graph: HeteroData, units: int) -> list[Tokens]:
    """The words as their own tokens, taking their vectors from the graph."""
    x, spans = graph["word"].pop("x"), graph["word"].span
    if units == 1:
        return [Tokens(x, spans.numpy(), [len(x)])]
    sentence = graph[PART_OF].edge_index[1]
    counts = sentence.bincount(minlength=units).tolist()
    spans = spans - graph["sentence"].span[sentence, :1]
    parts = zip(x.split(counts), spans.split(counts), strict=True)
    return [Tokens(x, spans.numpy(), [len(x)]) for x, spans in parts]
