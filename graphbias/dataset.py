"""Document graphs with encoder states, as a PyG dataset on disk."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch_geometric.data import Dataset, HeteroData
from torch_geometric.utils import scatter

from graphbias.data.columns import role_of
from graphbias.data.published_splits import side_named, split_column
from graphbias.data.tables import read_table
from graphbias.data.values import MISSING, as_text
from graphbias.models.documents import Document
from graphbias.models.featurizer import Featurizer
from graphbias.models.identity import describe, plain, source_digest
from graphbias.models.inputs import as_labels, as_pandas
from graphbias.models.storage import estimator_class
from graphbias.nn.batches import document_graph, word_states
from graphbias.training.checkpoints import read_checkpoint, write_nested
from graphs import PART_OF, DocumentGraph
from graphs.support.atomic import atomic_path
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

_INDEX = "dataset.json"
NO_LABEL = -100
"""The ``y`` of an unlabelled row, which ``cross_entropy`` ignores."""


class GraphDataset(Dataset):
    """A graph for each row of a table, with ``x`` on every node and ``y`` from its ``label``.

    A word's ``x`` is the mean encoder state of its tokens, and a sentence's that of its words. A
    node that a transform added gets its neighbours' mean, unless it has an ``x`` already. An ``x``
    that a transform put on words or sentences becomes their ``features``.

    Labels shape the edge weights only if the table has a split, and then only those of its
    training rows, out of fold. So however you divide the dataset, no test label is in a graph.

    Args:
        table: a DataFrame or a file: ``text``, and perhaps ``target``, ``label`` and ``split``.
        root: a folder. Graphs are built once for each table and settings, and kept in a subfolder.
        task: ``stance`` if there is a target, and else ``text``. With ``bias``, a graph is the
            rows of one ``doc_id``, and ``y`` is on its sentences.
        transform: PyG's, applied to a graph each time that it is read.
        settings: an estimator's, such as ``encoder``, ``depth`` and ``transforms``.

    Attributes:
        classes: the label that each number in ``y`` stands for.
        splits: for ``train``, ``dev`` and ``test``, the positions of their graphs.

    Example:
        >>> dataset = GraphDataset(posts, root="graphs/", transforms=["target"])
        >>> loader = DataLoader(dataset[dataset.splits["train"]], batch_size=32)
    """

    def __init__(
        self,
        table: Any,
        root: str | Path,
        *,
        task: Literal["stance", "text", "bias"] | None = None,
        transform: Callable[[HeteroData], HeteroData] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(str(root), transform)
        table = read_table(Path(table)) if isinstance(table, str | Path) else as_pandas(table)
        table = table if isinstance(table, pd.DataFrame) else pd.DataFrame({"text": table})
        roles = {role_of(name): name for name in table.columns} | {n: n for n in table.columns}
        model = estimator_class(task or ("stance" if "target" in roles else "text"))()
        checked = model.set_params(**settings)._settings()
        if checked.graph == "none" or checked.tune_layers != 0 or checked.start is not None:
            raise UserError(
                "A dataset holds graphs and frozen states. Leave graph, tune_layers and start out."
            )
        rows, sides = model._training_table(table), _sides(table)
        if "doc_id" in rows:  # An article on two sides is two graphs.
            rows["doc_id"] = [
                name and f"{side} {name}" for side, name in zip(sides, rows["doc_id"], strict=True)
            ]
        documents = _documents(model, rows, checked)
        self.classes, y = _numbered(
            table[roles["label"]] if "label" in roles else pd.Series([None] * len(table))
        )
        self.splits = {
            side: [place for place, one in enumerate(documents) if sides[one.rows[0]] == side]
            for side in sorted({*sides} - {""})
        }
        poles = {side: getattr(checked, side, None) for side in ("favor", "against")}
        featurizer = Featurizer.open(checked, **poles)
        assert featurizer.builder is not None
        content = [vars(one) for one in documents], y.tolist(), sides.tolist()
        code = source_digest(), plain(GraphDataset), featurizer.builder.parser.pipeline.digest
        key = fingerprint(code, describe(featurizer), featurizer.numerics, content)
        self._folder, self._length = Path(root).expanduser() / f"graphs-{key[:16]}", len(documents)
        if not (self._folder / _INDEX).is_file():
            self._write(self._graphs(featurizer, documents, y, sides, model.by_sentence))

    def len(self) -> int:
        return self._length

    def get(self, idx: int) -> HeteroData:
        stored = read_checkpoint(self._folder / f"{idx}.safetensors")
        if stored is None:
            raise UserError(
                f"Graph {idx} in {self._folder} is damaged. Delete that folder, to build it again."
            )
        graph = DocumentGraph()
        for key, attributes in stored["stores"]:
            store = (
                graph.stores[0]
                if key is None
                else graph[key if isinstance(key, str) else tuple(key)]
            )
            for name, value in attributes.items():
                store[name] = value.float() if name == "x" else value
        return graph

    @property
    def num_classes(self) -> int:
        return len(self.classes)

    def metadata(self) -> Any:
        """PyG's node types and edge types, for ``to_hetero`` and ``HGTConv``."""
        return self[0].metadata()

    def _graphs(
        self,
        featurizer: Featurizer,
        documents: list[Document],
        y: np.ndarray,
        sides: np.ndarray,
        by_sentence: bool,
    ) -> Iterator[HeteroData]:
        usable = [
            self.classes[n] if side == "train" and n != NO_LABEL else None
            for n, side in zip(y, sides, strict=True)
        ]
        labels = [
            [usable[row] for row in one.rows] if by_sentence else usable[one.rows[0]]
            for one in documents
        ]
        held = np.array([sides[one.rows[0]] in ("dev", "test") for one in documents])
        if held.all():
            raise UserError("The table's split has no training rows. Leave the split column out.")
        examples = featurizer.fit_read(documents, labels, range(len(documents)), held, [])
        for document, example in zip(documents, examples, strict=True):
            graph = _with_states(example)
            labelled = graph["sentence"] if by_sentence else graph
            labelled.y, labelled.row = (
                torch.from_numpy(y[document.rows]),
                torch.tensor(document.rows),
            )
            yield graph

    def _write(self, graphs: Iterator[HeteroData]) -> None:
        with atomic_path(self._folder) as draft:
            draft.mkdir()
            for number, graph in enumerate(graphs):
                stores = [[store._key, dict(store)] for store in graph.stores]
                write_nested({"stores": stores}, draft / f"{number}.safetensors")
            (draft / _INDEX).write_text(
                json.dumps({"classes": self.classes, "splits": self.splits})
            )


def _documents(model: Any, table: pd.DataFrame, settings: Any) -> list[Document]:
    """A blank text gets a graph with no words, so that graph ``i`` is always row ``i``."""
    blank = (table["text"].str.strip() == "").to_numpy() & (not model.by_sentence)
    documents = model._documents(table.assign(text=table["text"].mask(blank, ".")), settings)
    if not documents:
        raise UserError("The table has no rows with text.")
    for row in np.flatnonzero(blank):
        documents[row].content = ""
    return documents


def _sides(table: pd.DataFrame) -> np.ndarray:
    """Each row's side, or blanks where the table sets no row aside."""
    column = split_column(table, Path("The table"))
    sides = [side_named(cell) or "train" for cell in as_text(table[column])] if column else []
    return np.array(sides if {*sides} - {"train"} else [""] * len(table))


def _numbered(column: pd.Series) -> tuple[list[Any], np.ndarray]:
    labels, names = column.tolist(), [name.strip() for name in as_text(column)]
    known = [row for row, name in enumerate(names) if name and name not in MISSING]
    classes, numbers = np.unique(
        as_labels([labels[row] for row in known], len(known)), return_inverse=True
    )
    y = np.full(len(labels), NO_LABEL)
    y[known] = numbers
    return classes.tolist(), y


def _with_states(example: HeteroData) -> HeteroData:
    graph = document_graph(example)
    for nodes in (graph["word"], graph["sentence"]):
        if "x" in nodes:
            nodes.features = nodes.pop("x")
    graph["word"].x = word_states(example["token"].x.float(), example)
    for name, nodes in graph.node_items():
        if "x" not in nodes:
            kinds = [PART_OF] if name == "sentence" else graph.edge_types
            edges = [
                (graph[k[0]].x, graph[k].edge_index)
                for k in kinds
                if k[2] == name and k[0] in ("word", "sentence")
            ]
            heard = torch.cat([graph["word"].x[:0], *(x[index[0]] for x, index in edges)])
            target = torch.cat(
                [graph[PART_OF].edge_index[1, :0], *(index[1] for _, index in edges)]
            )
            nodes.x = scatter(heard, target, 0, nodes.num_nodes, "mean")
    for name in ("word", "sentence"):  # The encoder's states are no finer than this.
        graph[name].x = graph[name].x.half()
    return graph
