"""Checkpoints as one safetensors file, because Ignite's own handler writes pickles."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from graphs.support import progress
from graphs.support.atomic import atomic_path

_FORMAT = "1"


def write_checkpoint(state: Mapping[str, Any], path: Path) -> None:
    """Store nested dicts and lists of tensors and plain values."""
    tensors: dict[str, Tensor] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, Tensor):
            tensors[str(len(tensors))] = value.detach().cpu().contiguous()
            return {"tensor": str(len(tensors) - 1)}
        if isinstance(value, Mapping):  # As pairs, since an optimiser's keys are numbers.
            return {"items": [[key, describe(item)] for key, item in value.items()]}
        return [describe(item) for item in value] if isinstance(value, list | tuple) else value

    metadata = {"format": _FORMAT, "state": json.dumps(describe(state))}
    try:
        with atomic_path(path) as draft:
            save_file(tensors, draft, metadata)
    except (OSError, SafetensorError):
        progress.note(f"{path.parent} can't be written to, so a stopped training would start anew.")


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """The stored state, or None if it is absent or damaged, so that training starts afresh."""

    def rebuild(value: Any) -> Any:
        if isinstance(value, dict) and "tensor" in value:
            return file.get_tensor(value["tensor"])
        if isinstance(value, dict):
            return {key: rebuild(item) for key, item in value["items"]}
        return [rebuild(item) for item in value] if isinstance(value, list) else value

    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            return rebuild(json.loads(metadata["state"])) if metadata["format"] == _FORMAT else None
    except (OSError, SafetensorError, KeyError, ValueError):
        return None
