"""What our models are measured against. Each takes the same table as they do."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch_geometric.data import Batch, HeteroData

from graphbias.evaluation.metrics import LabelSpace
from graphbias.models.bias import BiasDetector
from graphbias.models.classifiers import StanceClassifier
from graphbias.models.documents import Document
from graphbias.models.featurizer import Featurizer
from graphbias.models.languages import defaults_for
from graphbias.models.sentence_labels import biased_class, cue_spans
from graphbias.models.settings import StanceSettings, check_settings
from graphs import CONTEXT
from graphs.support.errors import UserError

HIDDEN = "it"


def make_baseline(name: str, settings: dict[str, Any]) -> Any:
    if name == "majority":
        return DummyClassifier()
    if name == "tfidf":
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        return make_pipeline(
            make_column_transformer((words, "text"), (letters, "text")),
            LogisticRegression(class_weight="balanced", max_iter=1000),
        )
    return ZeroShot(settings) if name == "zero-shot" else WordList(settings.get("biased"))


class ZeroShot(ClassifierMixin, BaseEstimator):
    """The encoder's own entailment head, asked whether the author is for and whether against.

    Training rows only name the classes. A third class is the answer when neither is entailed.
    """

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = settings

    def fit(self, X: pd.DataFrame, y: pd.Series) -> Self:
        label_space = LabelSpace.of(
            y.tolist(), self.settings.get("favor"), self.settings.get("against")
        )
        if label_space.poles is None or len(label_space.classes) > 3:
            raise UserError(
                "zero-shot needs the labels favor, against and at most one more. "
                "Name the first two with favor=LABEL against=LABEL."
            )
        self.classes_ = np.array(
            [*label_space.poles, *set(label_space.classes) - set(label_space.poles)]
        )
        return self

    def encoder_settings(self) -> dict[str, Any]:
        """The head reads the last layer of the encoder as it was published."""
        return self.settings | {"graph": "none", "probe": "mean", "depth": "all", "tune_layers": 0}

    @torch.no_grad()
    def predict(self, X: pd.DataFrame) -> np.ndarray:
        settings = check_settings(StanceSettings, self.encoder_settings())
        encoder = Featurizer.open(settings).encoder
        assert encoder is not None
        entailment = encoder.pretrained.entailment_head()
        targets = [(settings.phrases or {}).get(target, target) for target in X["target"]]
        scores = [torch.full([len(X)], 0.5)] * len(self.classes_)
        templates = settings.hypothesis, defaults_for(settings.language).opposite
        for place, template in enumerate(templates):
            hypotheses = [template.replace("{target}", target) for target in targets]
            tokens = encoder.encode(list(zip(X["text"], hypotheses, strict=True)), store=True)
            scores[place] = entailment(torch.stack([text.x[0] for text in tokens]).float())
        return self.classes_[torch.stack(scores).argmax(dim=0).numpy()]


class WordList(ClassifierMixin, BaseEstimator):
    """Marks the words that were cues in enough of their training sentences.

    A sentence with a marked word is biased. The cut-off is the one with the best F1 on the
    training words, each counted without its own sentence.
    """

    def __init__(self, biased: Any = None) -> None:
        self.biased = biased

    def fit(self, X: pd.DataFrame, y: pd.Series, cues: Any = None) -> Self:
        self.classes_ = np.unique(y)
        self.biased_ = biased_class(self.classes_, self.biased)
        seen: Counter[str] = Counter()
        marked: Counter[str] = Counter()
        given = [None] * len(X) if cues is None else cues
        for text, label, own in zip(X["text"], y, given, strict=True):
            found = cue_words(text, own) if label == self.classes_[self.biased_] else set()
            if found is not None:
                seen.update(words_of(text))
                marked.update(found)

        def f1(cut: float) -> float:
            hits = sum(n for word, n in marked.items() if (n - 1) / seen[word] > cut)
            wrong = sum(seen[word] - n for word, n in marked.items() if n / seen[word] > cut)
            return 2 * hits / max(hits + wrong + marked.total(), 1)

        cut = max(np.arange(0.05, 1, 0.05), key=f1)
        self.words_ = {word for word, n in marked.items() if n / (seen[word] + 1) > cut}
        return self

    def predict_table(self, X: pd.DataFrame) -> pd.DataFrame:
        cues = ["; ".join(sorted(words_of(text) & self.words_)) for text in X["text"]]
        labels = [self.classes_[self.biased_ if found else 1 - self.biased_] for found in cues]
        return pd.DataFrame({"prediction": labels, "predicted_cues": cues})


class ForeignContext(BiasDetector):
    """The ablation for context: a sentence attends to itself and to another article's sentences.

    That article is the one half a batch away, so this model is for experiments alone.
    """

    def _collate(self, examples: Sequence[HeteroData]) -> Batch:
        batch = super()._collate(examples)
        source, receiver = batch[CONTEXT].edge_index
        starts, article = batch["sentence"].ptr, batch["sentence"].batch[source]
        other = (article + len(examples) // 2) % len(examples)
        foreign = starts[other] + (source - starts[article]) % (starts[other + 1] - starts[other])
        keep = (source == receiver) | (other == article)
        edges = torch.stack([torch.where(keep, receiver, foreign), receiver])
        batch[CONTEXT].edge_index = edges[:, (source == receiver) | (other != article)]
        return batch


class HiddenTarget(StanceClassifier):
    """The ablation of the target's name: the encoder reads `HIDDEN` in its place.

    Rows keep their targets, so the edge weights and the GNN branch's share stay as they were.
    """

    def _documents(self, table: pd.DataFrame, settings: Any = None) -> list[Document]:
        hypothesis = (settings or self.fitted_settings()).hypothesis.replace("{target}", HIDDEN)
        return [replace(d, hypothesis=hypothesis) for d in super()._documents(table, settings)]


def words_of(text: str) -> set[str]:
    """The words by which cues are scored, whatever tokens a model marks."""
    return set(re.findall(r"\w+", text.casefold()))


def cue_words(text: str, cues: Any) -> set[str] | None:
    spans = cue_spans(text, cues)
    if spans is None:
        return None
    return words_of(" ".join(text[start:end] for start, end in spans)) & words_of(text)
