"""Checkpoints as one safetensors file, because Ignite's own handler writes pickles."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, uint8

from graphs.support import progress
from graphs.support.atomic import atomic_path

_FORMAT = "2"


def write_checkpoint(state: Mapping[str, Any], path: Path) -> None:
    try:
        with atomic_path(path) as draft:
            write_nested(state, draft)
    except (OSError, SafetensorError):
        progress.note(f"{path.parent} can't be written to, so a stopped training would start anew.")


def write_nested(state: Mapping[str, Any], path: Path) -> None:
    """Store nested dicts and lists of tensors and plain values."""
    tensors: dict[str, Tensor] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, Tensor):
            tensors[str(len(tensors))] = value.detach().cpu().contiguous().clone()
            return {"tensor": str(len(tensors) - 1)}
        if isinstance(value, Mapping):  # As pairs, since an optimiser's keys are numbers.
            return {"items": [[key, describe(item)] for key, item in value.items()]}
        return [describe(item) for item in value] if isinstance(value, list | tuple) else value

    outline = json.dumps(describe(state))
    metadata = {"format": _FORMAT, "state": outline, "checksum": _checksum(outline, tensors)}
    save_file(tensors, path, metadata)


def read_checkpoint(path: Path) -> dict[str, Any] | None:
    """The stored state, or None if it is absent or damaged, so that training starts afresh."""

    def rebuild(value: Any) -> Any:
        if isinstance(value, dict) and "tensor" in value:
            return tensors[value["tensor"]]
        if isinstance(value, dict):
            return {key: rebuild(item) for key, item in value["items"]}
        return [rebuild(item) for item in value] if isinstance(value, list) else value

    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            # Copies, as a tensor that maps the file would keep Windows from replacing it.
            tensors = {name: file.get_tensor(name).clone() for name in file.offset_keys()}
        outline = metadata["state"]
        if (metadata["format"], metadata["checksum"]) != (_FORMAT, _checksum(outline, tensors)):
            return None
    except (OSError, SafetensorError, KeyError, ValueError):
        return None
    return rebuild(json.loads(outline))


def _checksum(outline: str, tensors: Mapping[str, Tensor]) -> str:
    checksum = zlib.crc32(outline.encode())
    for name, tensor in sorted(tensors.items()):
        checksum = zlib.crc32(f"{name} {tensor.dtype} {list(tensor.shape)}".encode(), checksum)
        if tensor.numel():
            checksum = zlib.crc32(tensor.flatten().view(uint8).numpy().data, checksum)
    return f"{checksum:08x}"
