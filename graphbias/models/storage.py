"""A model on disk: JSON and safetensors, with a format version. Loading runs no code."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import torch as safetensors

from graphbias.models.architectures import build_network
from graphbias.models.featurizer import Featurizer
from graphbias.models.folders import (
    BUILDER,
    DESCRIPTION,
    FORMAT,
    WEIGHTS,
    check_model_folder,
    damage_reported,
    find_model,
    read_description,
)
from graphbias.models.identity import describe
from graphbias.models.migrations import upgrade_weights
from graphbias.models.settings import SETTINGS, Settings, check_settings
from graphbias.nn.schema import Schema
from graphbias.training.devices import seeded
from graphs import DocumentGraphBuilder
from graphs.support.atomic import atomic_path
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

ESTIMATORS = {"stance": "StanceClassifier", "text": "TextClassifier", "bias": "BiasDetector"}
# These belong to the machine at hand, so a loaded model chooses them anew.
_LOCAL = {"device": "auto", "precision": "auto"}


def estimator_class(kind: str) -> Any:
    return getattr(import_module("graphbias"), ESTIMATORS[kind])


def save_model(model: Any, folder: Path) -> None:
    check_model_folder(folder)
    featurizer, settings = model.featurizer_, model.fitted_settings()
    state = model.network_.trainable_state_dict()
    weights = safetensors.save(
        {name: value.cpu().contiguous().clone() for name, value in state.items()}
    )
    saved = {
        "format": FORMAT,
        "graphbias": metadata.version("graphbias"),
        "kind": model.kind,
        "settings": describe(replace(featurizer, settings=settings)) | _LOCAL,
        "schema": asdict(featurizer.schema),
        "encoder_format": 2 if featurizer.encoder and featurizer.encoder.format_2 else FORMAT,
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
    gnn: Callable[..., Any] | None = None,
    layer: Callable[..., Any] | None = None,
    transforms: Sequence[Any] | None = None,
) -> Any:
    """The estimator that was saved to ``folder``, or the ready-made ``stance`` or ``bias``.

    A folder holds no code. So give again any ``gnn``, ``layer`` or ``transforms`` of your own.

    Args:
        encoder: the encoder's folder or the file of word vectors, if it has moved since training.
    """
    source, folder = str(folder), find_model(folder)
    saved = read_description(folder)
    with damage_reported(folder, RuntimeError, SafetensorError):
        values = saved["settings"] | {"device": device, "precision": precision}
        values |= _own_code(folder, values, gnn=gnn, layer=layer)
        if encoder:
            values["vectors" if values.get("vectors") else "encoder"] = str(encoder)
        weights = (folder / WEIGHTS).read_bytes()
        if hashlib.sha256(weights).hexdigest() != saved["weights_sha256"]:
            raise ValueError(f"{WEIGHTS} fails its checksum")
        builder = None
        if values["graph"] != "none":
            builder = DocumentGraphBuilder.load(folder / BUILDER, transforms=transforms)
            values["transforms"] = builder.transforms or None
        model = _rebuild(saved, values, builder)
        try:
            model.network_.restore(upgrade_weights(safetensors.load(weights), saved))
        except (KeyError, RuntimeError) as error:
            if gnn is None and layer is None:
                raise
            raise UserError(
                f"The weights in {folder} don't fit the module that was given ({error}). "
                "Give the one that it was trained with."
            ) from error
    model.loaded_from_ = source
    return model


def load_start(settings: Settings) -> Any:
    """The model that ``start`` names, with a featurizer that has the new training's settings."""
    own = {name: getattr(settings, name) for name in ("gnn", "layer")}
    start = load(
        str(settings.start),
        device=settings.device,
        precision=settings.precision,
        encoder=settings.vectors or settings.encoder,
        transforms=settings.transforms,
        **{name: factory for name, factory in own.items() if callable(factory)},
    )
    featurizer, builder = start.featurizer_, start.featurizer_.builder
    featurizer.settings = replace(settings, transforms=featurizer.settings.transforms)
    if builder is not None and builder.min_texts < max(settings.min_texts, 2):
        # Its statistics may hold rare or private words, so the new rows' take their place.
        builder.min_texts, builder.statistics_ = settings.min_texts, None
    return start


def _own_code(folder: Path, settings: dict[str, Any], **given: Any) -> dict[str, Any]:
    """The user's factories, in place of their recorded names."""
    for setting, factory in given.items():
        name, is_code, _ = str(settings[setting]).partition("@")
        if is_code and factory is None:
            raise UserError(
                f"The model in {folder} was trained with the {setting} {name}. "
                f"Open it from Python, with graphbias.load(folder, {setting}=...)."
            )
        if factory is not None and not is_code and getattr(factory, "__name__", factory) != name:
            raise UserError(
                f"The model in {folder} has no {setting} of yours. Leave {setting} out."
            )
    return {setting: factory for setting, factory in given.items() if factory is not None}


def _rebuild(saved: dict[str, Any], values: dict[str, Any], builder: Any) -> Any:
    """The estimator, with a network that has yet to get its weights."""
    settings = check_settings(SETTINGS[saved["kind"]], values, allow_idle=True)
    model = estimator_class(saved["kind"])(**vars(settings))
    classes = saved["classes"]
    model.classes_ = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    model.featurizer_ = featurizer = Featurizer.open(settings, builder)
    featurizer.schema = Schema(**saved["schema"])
    if featurizer.encoder is not None and saved["encoder_format"] == 2:
        featurizer.encoder = featurizer.encoder.as_format_2()
    with seeded(0, featurizer.device):
        model.network_ = build_network(featurizer, len(classes), model.by_sentence)
    for name in model.stored:
        setattr(model, name, saved["fitted"][name])
    return model
