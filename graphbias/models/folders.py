"""What can be told about a model's folder without importing torch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import graphs
from graphbias.data.run_folder import check_output_folder
from graphbias.models.migrations import upgrade_description
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

FORMAT = 3
DESCRIPTION, WEIGHTS, BUILDER = "model.json", "weights.safetensors", "builder"
READY_MADE, READY_NAMES = Path(__file__).parent / "ready", ("stance", "bias")


def find_model(name: str | Path) -> Path:
    """A saved model's folder, or else that of the ready-made model of this name."""
    folder = Path(name)
    if (folder / DESCRIPTION).is_file():
        return folder
    if str(name) in READY_NAMES and not (folder / WEIGHTS).exists():
        return READY_MADE / name
    problem = f"has no {DESCRIPTION}" if folder.exists() else "doesn't exist"
    raise UserError(
        f"{folder} {problem}. Give a folder that `graphbias train` wrote, or stance or bias."
    )


@contextmanager
def damage_reported(folder: Path, *more: type[Exception]) -> Iterator[None]:
    """Turns what a damaged file raises into one message."""
    signs: tuple[type[Exception], ...] = (OSError, ValueError, KeyError, TypeError, *more)
    try:
        yield
    except UserError:
        raise
    except signs as error:
        raise UserError(
            f"The model in {folder} is damaged ({error}). Copy or train it again."
        ) from error


def read_description(folder: Path) -> dict[str, Any]:
    """What ``model.json`` holds, checked, and as the current format would hold it."""
    with damage_reported(folder):
        saved = json.loads((folder / DESCRIPTION).read_bytes())
        if saved["format"] > FORMAT:
            raise UserError(
                f"The model in {folder} has format {saved['format']}, and this version reads up "
                f"to {FORMAT}. Upgrade graphbias."
            )
        has_checksum = saved["format"] > 2 or "checksum" in saved
        if has_checksum and saved.pop("checksum") != fingerprint(saved):
            raise ValueError(f"{DESCRIPTION} fails its checksum")
        upgrade_description(saved)
    return saved


def check_model_folder(folder: Path) -> None:
    """Refuse all but a new or empty folder, or one that holds a model and nothing else."""
    names = check_output_folder(folder)
    if names and not {DESCRIPTION, WEIGHTS} <= names <= {DESCRIPTION, WEIGHTS, BUILDER}:
        raise UserError(
            f"{folder} holds something other than a model, such as "
            f"{min(names - {DESCRIPTION, WEIGHTS, BUILDER} or names)}. Give a new or empty folder."
        )
    if folder.resolve() == Path.cwd().resolve():
        raise UserError(
            "A model replaces its folder, so it can't be the working one. Name another."
        )


def saved_builder(model: str | Path) -> tuple["graphs.DocumentGraphBuilder", dict[str, str]]:
    """A saved model's graph builder and target phrases, without its network."""
    folder = find_model(model)
    if not (folder / BUILDER).is_dir():
        raise UserError(
            f"{folder} holds no model with a graph. Give one that `graphbias train` wrote."
        )
    phrases = read_description(folder)["settings"].get("phrases")
    return graphs.DocumentGraphBuilder.load(folder / BUILDER), phrases or {}
