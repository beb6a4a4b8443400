"""One trial of an experiment: fit a variant on a split's training rows, and test it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from graphbias.data.splits import hold_out
from graphbias.data.values import as_text
from graphbias.evaluation.metrics import LabelSpace
from graphbias.evaluation.scoring import score_predictions
from graphbias.experiments.baselines import (
    HIDDEN,
    ForeignContext,
    HiddenTarget,
    cue_words,
    make_baseline,
    words_of,
)
from graphbias.experiments.own_data import INPUTS
from graphbias.experiments.protocols import repeats
from graphbias.experiments.variants import Variant
from graphbias.models.base import GraphEstimator
from graphbias.models.classifiers import StanceClassifier
from graphbias.models.featurizer import Featurizer
from graphbias.models.identity import describe, plain
from graphbias.models.sentence_labels import allowed_types
from graphbias.models.storage import estimator_class
from graphbias.nn.heads import TYPES
from graphs.support.errors import UserError, suggest
from graphs.support.privacy import redact

_SWEEP_SHARE = 0.2
_ERRORS_KEPT, _TARGETS_KEPT, _WORDS_KEPT, _CHARACTERS_KEPT = 10, 8, 15, 500


@dataclass(frozen=True)
class Entrant:
    """A variant with its estimator, which is ours, a baseline or the user's own.

    ``features`` has the extra columns that it gets, if any, under the index of the dataset's rows.
    """

    task: str
    variant: Variant
    estimator: Any
    features: pd.DataFrame | None = None

    @classmethod
    def of(cls, name: str, task: str, variant: Variant, own: Mapping[str, Any]) -> "Entrant":
        if variant.own is not None:
            estimator = _own_estimator(name, own[variant.own], variant)
        elif variant.baseline:
            estimator = make_baseline(variant.baseline, variant.settings)
        else:
            kind = ForeignContext if variant.foreign_context else estimator_class(task)
            estimator = kind(**variant.settings)
        if variant.hide_target and isinstance(estimator, StanceClassifier):
            if type(estimator) is not StanceClassifier:
                raise UserError(
                    f"The variant {name} can't hide the target from a subclass of StanceClassifier "
                    "and leave the rest as it is. Give it a variant of your own that does."
                )
            estimator = HiddenTarget(**estimator.get_params(deep=False))
        if variant.vectors_of:
            from graphbias.experiments.word_vectors import vectors_file

            estimator.set_params(vectors=str(vectors_file(variant.vectors_of, variant.corrected)))
        if isinstance(estimator, GraphEstimator) and set(estimator.required) - set(INPUTS[task]):
            raise UserError(f"The variant {name} needs a target, and the task {task} has none.")
        if variant.unlabeled and not has_fit_parameter(estimator, "unlabeled"):
            raise UserError(f"The variant {name} asks for unlabelled text, but its fit takes none.")
        return cls(task, variant, estimator)

    @property
    def takes_features(self) -> bool:
        ours = type(self.estimator).__module__.startswith("graphbias.")
        return self.variant.own is not None and not ours

    def models(self) -> list[Any]:
        """A new estimator for each combination of the sweep's values."""
        return [clone(self.estimator).set_params(**one) for one in self.variant.candidates()]

    def provenance(self) -> tuple[dict[str, Any], Any]:
        """What the manifest says of it, and all that its results depend on."""
        about: dict[str, Any] = {"transductive": self.variant.unlabeled}
        about["control_of"] = self.variant.control_of
        shaping = self.variant.model_dump(exclude={"settings", "seeds", "control_of", "sweep"})
        shaping["sweep"] = plain(self.variant.sweep)
        if self.features is not None:
            about["features"] = list(self.features)
            shaping["features"] = [[name, str(kind)] for name, kind in self.features.dtypes.items()]
        models = self.models()
        if self.variant.baseline == "zero-shot":
            models = [estimator_class(self.task)(**self.estimator.encoder_settings())]
        if not isinstance(models[0], GraphEstimator):
            return about, [shaping, plain(self.estimator)]
        identity: list[Any] = [shaping]
        if not type(models[0]).__module__.startswith("graphbias."):
            identity.append(plain(models[0]))
        for model in models:
            featurizer = Featurizer.open(model._settings())
            settings = describe(featurizer)
            parser = featurizer.builder and featurizer.builder.parser.pipeline
            about |= {
                name: settings[name] for name in ("encoder", "revision")
            } | featurizer.numerics
            about["parser"] = parser and f"{parser.source} {parser.version}"
            identity.append([settings, featurizer.numerics, parser and parser.digest])
        return about, identity

    def inputs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The only columns that an estimator is ever shown."""
        hidden = self.variant.hide_target and not isinstance(self.estimator, HiddenTarget)
        target = HIDDEN if hidden else rows["phrase"]
        X = rows.assign(target=target)[INPUTS[self.task]]
        return (X if self.features is None else X.join(self.features)).reset_index(drop=True)

    def fit(
        self,
        train: pd.DataFrame,
        unlabeled: pd.DataFrame,
        seed: int,
        label_space: LabelSpace,
        metric: str,
        checkpoints: Path,
    ) -> tuple[Any, dict[str, Any]]:
        """The fitted model, and the settings that a sweep chose.

        A sweep chooses on the rows that the column ``dev`` marks, or else on a part of ``train``.
        """
        candidates = self.variant.candidates()
        if len(candidates) > 1:
            inner, development = _sweep_split(train, seed)

            def score(candidate: dict[str, Any]) -> float:
                model = self._fit(inner, self.inputs(development), seed, candidate, checkpoints)
                return score_predictions(self.predict(model, development), label_space)[metric]

            candidates = [max(candidates, key=score)]
        return self._fit(train, unlabeled, seed, candidates[0], checkpoints), candidates[0]

    def predict(self, model: Any, test: pd.DataFrame) -> pd.DataFrame:
        """The trial's predictions, beside the gold answers."""
        X, test = self.inputs(test), test.reset_index(drop=True)
        if isinstance(model, GraphEstimator):
            settings = model.featurizer_.settings
            y_pred = model.predict_table(
                X, with_probe="none" not in (settings.graph, settings.probe)
            )
        elif hasattr(model, "predict_table"):
            y_pred = model.predict_table(X)
        else:
            y_pred = pd.DataFrame({"prediction": model.predict(X)})
            if hasattr(model, "predict_proba"):
                y_pred[[f"p_{label}" for label in model.classes_]] = model.predict_proba(X)
        gold = test[["id", "unit", "label"]].rename(columns={"unit": "group"})
        if self.task == "stance":
            gold["target"] = test["target"]
        labels = [name for name in y_pred if name.endswith("prediction")]
        table = gold.join(y_pred.assign(**{name: as_text(y_pred[name]) for name in labels}))
        if getattr(model, "types_", None) and "type" in test and test["type"].any():
            # Users may spell the types out, and the model answers with their codes.
            codes = ["+".join(compress(TYPES, row)) for row in allowed_types(test["type"].tolist())]
            table = table.assign(type=codes, predicted_type=as_text(y_pred["predicted_type"]))
        else:
            table = table.drop(columns="predicted_type", errors="ignore")
        if "predicted_cues" in y_pred:
            marked = as_text(table.pop("predicted_cues"))
            if "cues" in test and getattr(model, "cue_calibration_", True):
                table = table.join(_cue_counts(test, marked, model.classes_[model.biased_]))
        return table

    def _fit(
        self,
        train: pd.DataFrame,
        unlabeled: pd.DataFrame,
        seed: int,
        settings: dict[str, Any],
        checkpoints: Path,
    ) -> Any:
        model = clone(self.estimator).set_params(**settings)
        seeds = [
            key for key in model.get_params() if key.split("__")[-1] in ("seed", "random_state")
        ]
        model.set_params(**dict.fromkeys(seeds, seed))
        if not has_fit_parameter(model, "dev"):
            train = train[~train["dev"]]  # So every variant is trained on the same rows.
        X, train = self.inputs(train), train.reset_index(drop=True)
        added = (train["weight"] < 1).to_numpy()
        offered = {
            "dev": train["dev"].to_numpy() if train["dev"].any() else None,
            "added": added if added.any() else None,
            "unlabeled": unlabeled if self.variant.unlabeled else None,
            "groups": train["unit"],
            "sample_weight": train["weight"] if train["weight"].nunique() > 1 else None,
            "types": train.get("type"),
            "cues": train.get("cues"),
            "checkpoints": checkpoints,
        }
        taken = {k: v for k, v in offered.items() if v is not None and has_fit_parameter(model, k)}
        return model.fit(X, train["label"], **taken)


def _sweep_split(train: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows that a sweep's fits are given, and those that they are scored on."""
    if train["dev"].any():
        return train, train[train["dev"]]
    main, held = (train["weight"] == 1).to_numpy(), np.zeros(len(train), dtype=bool)
    if main.any():
        units, labels = train["unit"].to_numpy(), train["label"].to_numpy(dtype=object)
        held[main] = hold_out(units[main], labels[main], _SWEEP_SHARE, seed)
    if not held.any():
        raise UserError("There are too few training rows to choose among a sweep's values.")
    return train[~repeats(train, held)], train[held]


def _own_estimator(name: str, estimator: Any, variant: Variant) -> Any:
    if isinstance(estimator, type) or not all(hasattr(estimator, m) for m in ("fit", "get_params")):
        raise UserError(
            f"The variant {variant.own} is {estimator!r}. Give an instance of a scikit-learn "
            "estimator, such as StanceClassifier(layer=...)."
        )
    valid = estimator.get_params()
    for key in [*variant.settings, *variant.sweep]:
        if key not in valid:
            raise UserError(f"The estimator of {name} has no setting {key}. {suggest(key, valid)}")
    return clone(estimator).set_params(**variant.settings)


def trial_details(
    model: Any, X: pd.DataFrame, predictions: pd.DataFrame, test: pd.DataFrame
) -> dict[str, Any]:
    """What the report shows of a trial, beside its scores. ``X`` is what the model read."""
    shares = predictions.filter(regex="^p_")
    wrong = predictions[["id", "label", "prediction"]].assign(
        text=test["text"].to_numpy(),
        target=test["phrase"].to_numpy(),
        confidence=shares.max(axis=1).fillna(0) if shares.shape[1] else 0.0,
    )[predictions["label"] != predictions["prediction"]]
    wrong = wrong.nlargest(_ERRORS_KEPT, "confidence")
    wrong = wrong.assign(text=[redact(text)[:_CHARACTERS_KEPT] for text in wrong["text"]])
    details: dict[str, Any] = {"errors": wrong.to_dict("records")}
    if "probe_prediction" in predictions:
        changed = predictions["probe_prediction"] != predictions["prediction"]
        details["graph_changed"] = int(changed.sum())
    if isinstance(model, GraphEstimator):
        details["gnn_weight"] = _gnn_weight(model, X)
    if isinstance(model, GraphEstimator) and (builder := model.featurizer_.builder):
        assert builder.statistics_ is not None
        targets = [name for name in builder.statistics_.targets if name][:_TARGETS_KEPT]
        details["history"] = model.history_
        details["heaviest_words"] = {t: builder.heaviest_words(t, _WORDS_KEPT) for t in targets}
    return details


def _gnn_weight(model: GraphEstimator, X: pd.DataFrame) -> float:
    """How much the GNN's logits count in the predictions for ``X``, from 0 to 1."""
    if model.featurizer_.settings.graph == "none":
        return 0.0
    weights = model.gnn_weights(X) if isinstance(model, StanceClassifier) else np.ones(1)
    return float(weights.mean()) if len(weights) else 0.0


def _cue_counts(test: pd.DataFrame, marked: list[str], biased: str) -> pd.DataFrame:
    """A sentence that isn't biased has no cues, so a word marked in it is an error."""
    counts = np.full((len(test), 3), np.nan)
    golds = [cue_words(text, cues) for text, cues in zip(test["text"], test["cues"], strict=True)]
    if any(golds):
        for row, (gold, label, found) in enumerate(zip(golds, test["label"], marked, strict=True)):
            if (gold := gold if label == biased else set()) is not None:
                counts[row] = len(gold), len(words_of(found)), len(gold & words_of(found))
    table = pd.DataFrame(counts, columns=["cues_gold", "cues_marked", "cues_hit"])
    return table.dropna(axis=1, how="all")
