"""The bundled recipes. Listing them imports nothing slow."""

from importlib.resources import files
from pathlib import Path

from graphbias.data.formats.toml_files import read_toml
from graphs.support.errors import UserError, suggest

__all__ = ["bundled", "find_recipe", "read_toml"]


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
