"""A run folder: what ``graphbias run`` writes, and what tables and reports are made from.

::

    recipe.json      the recipe with every default filled in
    manifest.json    where the results come from, and the cells that the recipe asks for
    cells/NAME/      predictions.csv and cell.json for one split, variant and seed
    results.csv      split, variant, seed, metric, value
    report.html
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

FORMAT = 1
MANIFEST, RECIPE, RESULTS, REPORT = "manifest.json", "recipe.json", "results.csv", "report.html"
_PREDICTIONS, _DETAILS = "predictions.csv", "cell.json"


@dataclass(frozen=True)
class Cell:
    """One variant, trained with one seed and tested on one split.

    Its folder's name ends in a digest of all that the result depends on.
    """

    split: str
    variant: str
    seed: int
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / _DETAILS).is_file() and (self.folder / _PREDICTIONS).is_file()

    def predictions(self) -> pd.DataFrame:
        """``id``, ``group``, ``label`` and ``prediction`` as strings, and ``p_<label>`` as floats.

        Rows of one ``group`` are resampled together. Where the data has them, there are also
        ``target``, ``type`` and ``predicted_type``, and the counts of cue words ``cues_gold``,
        ``cues_marked`` and ``cues_hit``, which are blank where the gold cues are unknown.
        """
        table = pd.read_csv(self.folder / _PREDICTIONS, dtype=str, na_filter=False)
        numbers = [name for name in table.columns if name.startswith(("p_", "cues_"))]
        return table.assign(**{name: pd.to_numeric(table[name]) for name in numbers})

    def details(self) -> dict[str, Any]:
        """``seconds``, ``train_rows`` and ``errors``, the most confident ones with their texts.

        Where they apply: ``history`` by epoch, ``heaviest_words`` by target, the settings that a
        sweep ``chose``, and how many predictions the graph path changed, ``graph_changed``.
        """
        return json.loads((self.folder / _DETAILS).read_bytes())

    def write(self, predictions: pd.DataFrame, details: dict[str, Any]) -> None:
        with atomic_path(self.folder) as draft:
            draft.mkdir()
            predictions.to_csv(draft / _PREDICTIONS, index=False, errors="backslashreplace")
            (draft / _DETAILS).write_text(json.dumps(details, indent=1))


@dataclass(frozen=True)
class Run:
    """A run folder's manifest.

    It holds ``name``, ``description``, ``task``, the headline ``metric``, the ``scheme`` of labels,
    ``protocol``, ``data`` (hashes and credit), ``packages``, ``splits`` (row counts, overlap and,
    for a pair, its ``source`` and ``destination``), ``variants`` (``encoder``, ``revision``,
    ``parser``, ``device``, ``precision``, and whether it is ``transductive``) and ``cells``.
    """

    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: str | Path) -> "Run":
        folder = Path(folder)
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            version = int(manifest["run_format"])
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(
                f"{folder} has no readable {MANIFEST}. Give a folder that `graphbias run` wrote."
            ) from None
        if version > FORMAT:
            raise UserError(
                f"The run in {folder} has format {version}, and this version reads up to "
                f"{FORMAT}. Upgrade graphbias."
            )
        return cls(folder, manifest)

    @property
    def cells(self) -> list[Cell]:
        """All that the recipe asks for, finished or not."""
        return [
            Cell(cell["split"], cell["variant"], cell["seed"], self.folder / "cells" / cell["name"])
            for cell in self.manifest["cells"]
        ]

    def results(self) -> pd.DataFrame:
        """The rows of results.csv."""
        names = {"split": str, "variant": str, "metric": str}
        return pd.read_csv(self.folder / RESULTS, dtype=names, na_filter=False)
