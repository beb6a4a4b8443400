"""The one reader of TOML files: recipes, questionnaires and word sets. It imports nothing slow."""

import tomllib
from pathlib import Path
from typing import Any

from graphbias.data import limits
from graphbias.data.formats.decoding import find_encoding, note_western, open_text
from graphbias.data.messages import check_exists, explained
from graphs.support.errors import UserError


def read_toml(path: Path, hint: str = "") -> dict[str, Any]:
    """``hint`` follows the message about a file that isn't TOML."""
    check_exists(path)
    with explained(path, "read"), open_text(path) as file:
        text = file.read(limits.MOST_TOML_CHARACTERS + 1)
    if len(text) > limits.MOST_TOML_CHARACTERS:
        raise UserError(
            f"{path} has more than {limits.MOST_TOML_CHARACTERS:,} characters, the limit for a "
            "TOML file. Check that it is the file you meant."
        )
    if find_encoding(path) == "cp1252":
        note_western(str(path), "save it as UTF-8")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} can't be read as TOML: {error}. {hint}".strip()) from None
