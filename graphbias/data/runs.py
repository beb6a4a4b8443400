"""A run folder: what ``graphbias run`` writes, and what tables and reports are made from.

::

    recipe.json      the recipe with every default filled in
    manifest.json    where the results come from, and the trials that the recipe asks for
    cells/NAME/      predictions.csv and cell.json for one split, variant and seed
    results.csv      split, variant, seed, metric, value
    report.html
"""

import hashlib
import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from graphbias.data.formats.formulas import as_inert_table, restore_formulas
from graphbias.data.run_folder import MANIFEST
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

FORMAT = 1
RESULTS = "results.csv"
_PREDICTIONS, _DETAILS = "predictions.csv", "cell.json"
_CHECKSUM = "predictions_sha256"


@dataclass(frozen=True)
class Trial:
    """One variant, trained with one seed and tested on one split.

    Its folder's name ends in a digest of all that the result depends on. ``rows`` is how many
    predictions it should have, if that is known.
    """

    split: str
    variant: str
    seed: int
    folder: Path
    rows: int | None = field(default=None, compare=False)

    @property
    def finished(self) -> bool:
        return (self.folder / _DETAILS).is_file() and (self.folder / _PREDICTIONS).is_file()

    @property
    def intact(self) -> bool:
        """Whether it is finished, and its files are as they were written."""
        try:
            return self.finished and bool(self._checked())
        except UserError:
            return False

    def predictions(self) -> pd.DataFrame:
        """``id``, ``group``, ``label`` and ``prediction`` as strings, and ``p_<label>`` as floats.

        Rows of one ``group`` are resampled together. Where the data has them, there are also
        ``target``, ``type`` and ``predicted_type``, and the counts of cue words ``cues_gold``,
        ``cues_marked`` and ``cues_hit``, which are blank where the gold cues are unknown.
        """
        table = _table(self._checked())
        numbers = [name for name in table.columns if name.startswith(("p_", "cues_"))]
        return table.assign(**{name: pd.to_numeric(table[name]) for name in numbers})

    def details(self) -> dict[str, Any]:
        """``seconds``, ``train_rows`` and ``errors``, the most confident ones with their texts.

        Where they apply: ``history`` by epoch, ``heaviest_words`` by target, the settings that a
        sweep ``chose``, how many predictions the GNN changed, ``graph_changed``, and the mean
        weight of its logits on the test rows, ``gnn_weight``.
        """
        return {key: value for key, value in self._stored().items() if key != _CHECKSUM}

    def write(self, predictions: pd.DataFrame, details: dict[str, Any]) -> None:
        with atomic_path(self.folder) as draft:
            draft.mkdir()
            as_inert_table(predictions).to_csv(
                draft / _PREDICTIONS, index=False, errors="backslashreplace"
            )
            checksum = {_CHECKSUM: _checksum((draft / _PREDICTIONS).read_bytes())}
            (draft / _DETAILS).write_text(json.dumps(details | checksum, indent=1, default=repr))

    def _stored(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / _DETAILS).read_bytes()))
        except (ValueError, TypeError):
            raise self._damaged(_DETAILS) from None

    def _checked(self) -> bytes:
        content, checksum = (self.folder / _PREDICTIONS).read_bytes(), self._stored().get(_CHECKSUM)
        if not (_checksum(content) == checksum if checksum else self._looks_whole(content)):
            raise self._damaged(_PREDICTIONS)
        return content

    def _looks_whole(self, content: bytes) -> bool:
        """For a trial that was written without a checksum."""
        try:
            return content.endswith(b"\n") and self.rows in (None, len(_table(content)))
        except ValueError:
            return False

    def _damaged(self, name: str) -> UserError:
        return UserError(
            f"{self.folder / name} is cut short or damaged: it isn't what the run wrote. "
            "Run the recipe again, which computes it anew."
        )


def _checksum(content: bytes) -> str:
    """Line endings don't count, since git may change them."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _table(content: bytes) -> pd.DataFrame:
    return restore_formulas(pd.read_csv(io.BytesIO(content), dtype=str, na_filter=False))


@dataclass(frozen=True)
class Run:
    """A run folder's manifest.

    It holds ``name``, ``description``, ``task``, the headline ``metric``, the labels' ``scheme``,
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
    def cells(self) -> list[Trial]:
        """All the trials that the recipe asks for, finished or not."""
        folder = self.folder / "cells"
        rows = {name: about.get("test_rows") for name, about in self.manifest["splits"].items()}
        return [
            Trial(c["split"], c["variant"], c["seed"], folder / c["name"], rows.get(c["split"]))
            for c in self.manifest["cells"]
        ]

    def results(self) -> pd.DataFrame:
        """The rows of results.csv."""
        return _table((self.folder / RESULTS).read_bytes()).astype({"seed": int, "value": float})
