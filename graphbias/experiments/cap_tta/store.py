"""A study's folder: every piece of finished work, by a key that covers all it depends on."""

import json
from pathlib import Path
from typing import Any

from graphbias.generation.output import FORMAT, append_line, read_lines
from graphbias.models.folders import check_output_folder
from graphbias.training import ranks
from graphs.support.errors import UserError

RECIPE, STUDY = "recipe.json", "cap-tta"


def check_folder(folder: Path) -> None:
    names = {name for name in check_output_folder(folder) if not name.startswith(".partial-")}
    try:
        ours = not names or json.loads((folder / RECIPE).read_bytes())["study"] == STUDY
    except (OSError, ValueError, KeyError, TypeError):
        ours = False
    if not ours:
        raise UserError(
            f"{folder} holds something other than a run of this study, such as {min(names)}. "
            "Give a new or empty folder."
        )


class Store(dict[str, Any]):
    """All that any rank had written when it was opened. Each rank adds to a file of its own."""

    def __init__(self, folder: Path) -> None:
        files = sorted(folder.glob("work-*.jsonl"))
        super().__init__({line["key"]: line["value"] for f in files for line in read_lines(f)})
        self._path = folder / f"work-{ranks.rank()}.jsonl"

    def add(self, key: str, value: Any) -> None:
        append_line(self._path, {"format": FORMAT, "key": key, "value": value})
        self[key] = value
