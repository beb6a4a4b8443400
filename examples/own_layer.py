"""Your own PyG layer, and a plain scikit-learn model, on the same splits as ours.

python examples/own_layer.py
graphbias compare runs/own-layer
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from torch import Tensor, nn
from torch_geometric.nn import GraphConv

import graphbias
from graphbias.data.runs import Run


class GatedConv(nn.Module):
    """Lets each word decide how much of its neighbours' message to take.

    Shapes:
        x: ``[words, channels]``, in and out.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = GraphConv(channels, channels, aggr="mean")
        self.gate = nn.Linear(channels, channels)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
        return x + self.gate(x).sigmoid() * self.conv(x, edge_index, edge_weight)


def compare(out: str | Path, changes: Sequence[str] = (), **settings: Any) -> Run:
    """``settings`` go to our model and to yours, so that the layer is the only difference."""
    # An estimator is given a table, so a pipeline starts by picking its column.
    words = make_column_transformer((CountVectorizer(), "text"))
    own = {
        "mine": graphbias.StanceClassifier(layer=GatedConv, **settings),
        "bayes": make_pipeline(words, MultinomialNB()),
    }
    shared = [f"{key}={value}" for key, value in settings.items()]
    changes = ["variants=full,mine,mine-no-edges", *shared, *changes]
    return graphbias.run("quickstart", changes, variants=own, out=out)


if __name__ == "__main__":
    compare("runs/own-layer")
