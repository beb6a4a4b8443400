"""A model on disk: JSON and safetensors, with a format version. Loading runs no code."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import torch as safetensors

from graphbias.models.featurizer import Featurizer
from graphbias.models.folders import BUILDER, DESCRIPTION, WEIGHTS, check_model_folder, find_model
from graphbias.models.identity import describe
from graphbias.models.languages import ENGLISH
from graphbias.models.settings import SETTINGS, check_settings
from graphbias.training.devices import seeded
from graphs import DocumentGraphBuilder
from graphs.support.atomic import atomic_path
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

FORMAT = 3
ESTIMATORS = {"stance": "StanceClassifier", "text": "TextClassifier", "bias": "BiasDetector"}
# These belong to the machine at hand, so a loaded model chooses them anew.
_LOCAL = {"device": "auto", "precision": "auto"}


def estimator_class(kind: str) -> Any:
    return getattr(import_module("graphbias"), ESTIMATORS[kind])


def save_model(model: Any, folder: Path) -> None:
    check_model_folder(folder)
    learnt = model.network_.trainable_state_dict()
    weights = safetensors.save({name: value.cpu().contiguous() for name, value in learnt.items()})
    saved = {
        "format": FORMAT,
        "graphbias": metadata.version("graphbias"),
        "kind": model.kind,
        "settings": describe(replace(model.featurizer_, settings=model.fitted_settings())) | _LOCAL,
        "trained_with": model.featurizer_.numerics,
        "classes": model.classes_.tolist(),
        "fitted": {name: getattr(model, name) for name in model.stored},
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    saved["checksum"] = fingerprint(json.loads(json.dumps(saved)))
    with atomic_path(folder) as draft:
        draft.mkdir()
        (draft / WEIGHTS).write_bytes(weights)
        if model.featurizer_.builder is not None:
            model.featurizer_.builder.save(draft / BUILDER)
        (draft / DESCRIPTION).write_text(json.dumps(saved, indent=2) + "\n")


def load(
    folder: str | Path,
    *,
    device: str = "auto",
    precision: str = "auto",
    encoder: str | Path | None = None,
    layer: Callable[[int], Any] | None = None,
) -> Any:
    """The estimator that was saved to ``folder``, or the ready-made ``stance`` or ``bias``.

    Args:
        encoder: the encoder's folder or the file of word vectors, if it has moved since training.
        layer: the factory that it was trained with, if any, since a folder holds no code.
    """
    source, folder = str(folder), find_model(folder)
    changes = {"device": device, "precision": precision, "layer": layer}
    try:
        model = _rebuild(folder, changes | ({"encoder": str(encoder)} if encoder else {}))
    except UserError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise UserError(
            f"The model in {folder} is damaged ({error}). Copy or train it again."
        ) from error
    model.loaded_from_ = source
    return model


def _rebuild(folder: Path, changes: dict[str, Any]) -> Any:
    saved = json.loads((folder / DESCRIPTION).read_bytes())
    if saved["format"] > FORMAT:
        raise UserError(
            f"The model in {folder} has format {saved['format']}, and this version reads up to "
            f"{FORMAT}. Upgrade graphbias."
        )
    if (saved["format"] > 2 or "checksum" in saved) and saved.pop("checksum") != fingerprint(saved):
        raise ValueError(f"{DESCRIPTION} fails its checksum")
    weights = (folder / WEIGHTS).read_bytes()
    if hashlib.sha256(weights).hexdigest() != saved["weights_sha256"]:
        raise ValueError(f"{WEIGHTS} fails its checksum")
    if (name := saved["settings"]["layer"]) and changes["layer"] is None:
        raise UserError(
            f"The model in {folder} was trained with the layer {name.partition('@')[0]}. "
            "Open it from Python, with graphbias.load(folder, layer=...)."
        )
    if saved["settings"].get("vectors") and "encoder" in changes:
        changes["vectors"] = changes.pop("encoder")
    if saved["format"] == 1:  # It names no language, which then follows from its parser.
        saved["settings"]["probe_share"] = 1.0
        saved["fitted"] |= {"seen_": None, "alone_": False}
        if saved["kind"] == "stance" and not saved["settings"]["anchors"]:
            saved["settings"]["anchors"] = list(ENGLISH.anchors)
    if saved["format"] <= 2:
        saved["fitted"] |= {"spellings_": {}, "sources_": len(saved["fitted"].get("targets_", ()))}
    values = saved["settings"] | changes
    settings = check_settings(SETTINGS[saved["kind"]], values, fitted=True)
    builder = None if settings.graph == "none" else DocumentGraphBuilder.load(folder / BUILDER)
    model = estimator_class(saved["kind"])(**vars(settings))
    classes = saved["classes"]
    model.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    model.featurizer_ = Featurizer.open(settings, builder)
    with seeded(0, model.featurizer_.device):
        model.network_ = model.featurizer_.network(len(classes), model.by_sentence)
    model.network_.restore(safetensors.load(weights))
    for name in model.stored:
        setattr(model, name, saved["fitted"][name])
    return model
