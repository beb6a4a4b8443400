"""The bundled recipes. Listing them imports nothing slow."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any

from graphs.support.errors import UserError, suggest


def bundled() -> dict[str, Path]:
    folder = Path(str(files("graphbias.recipes")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"), key=lambda path: path.stem)}


def find_recipe(name: str | Path) -> Path:
    """A bundled recipe by name, or else a TOML file by path."""
    recipes, path = bundled(), Path(name)
    if str(name) in recipes:
        return recipes[str(name)]
    if path.is_file():
        return path
    if path.suffix:
        raise UserError(f"The recipe file {name} doesn't exist.")
    raise UserError(f"There is no recipe named {name}. {suggest(str(name), recipes)}")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path} can't be read as TOML in UTF-8: {error}.") from None
