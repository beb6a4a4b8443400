"""One of PyG's layers in our network, and a plain scikit-learn model, on the same splits as ours.

python examples/own_layer.py
graphbias compare runs/own-layer
"""

from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from torch_geometric.nn import GATv2Conv

import graphbias


def compare(out, changes=(), **settings):
    """``settings`` go to our model and to yours, so that the layer is the only difference."""
    # An estimator is given a table, so a pipeline starts by picking its column.
    words = make_column_transformer((CountVectorizer(), "text"))
    own = {
        "mine": graphbias.StanceClassifier(layer=GATv2Conv, **settings),
        "bayes": make_pipeline(words, MultinomialNB()),
    }
    shared = [f"{key}={value}" for key, value in settings.items()]
    changes = ["variants=full,mine,mine-no-edges", *shared, *changes]
    return graphbias.run("quickstart", changes, variants=own, out=out)


if __name__ == "__main__":
    compare("runs/own-layer")
