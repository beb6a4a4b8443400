"""Stance and bias detection with graph neural networks."""

from typing import TYPE_CHECKING

from graphs.support.errors import UserError
from graphs.support.lazy import lazy_exports

if TYPE_CHECKING:
    from graphbias.dataset import GraphDataset
    from graphbias.experiments.launch import run
    from graphbias.models.bias import BiasDetector
    from graphbias.models.classifiers import StanceClassifier, TextClassifier
    from graphbias.models.storage import load
    from graphbias.study.summarizing import summarize

__all__ = [
    "BiasDetector",
    "GraphDataset",
    "StanceClassifier",
    "TextClassifier",
    "UserError",
    "load",
    "run",
    "summarize",
]

__getattr__ = lazy_exports(
    __name__,
    {
        "BiasDetector": "graphbias.models.bias",
        "GraphDataset": "graphbias.dataset",
        "StanceClassifier": "graphbias.models.classifiers",
        "TextClassifier": "graphbias.models.classifiers",
        "load": "graphbias.models.storage",
        "run": "graphbias.experiments.launch",
        "summarize": "graphbias.study.summarizing",
    },
)
