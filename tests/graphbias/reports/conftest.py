import json

import pandas as pd
import pytest

from graphbias.data.runs import Run


@pytest.fixture
def predictions():
    """Rows that are predicted rightly where ``right`` is true. Labels take turns."""

    def make(right, groups=None, start=0, classes=("against", "favor")):
        ids = range(start, start + len(right))
        return pd.DataFrame(
            {
                "id": ids,
                "group": ids if groups is None else groups,
                "label": [classes[row % 2] for row in ids],
                "prediction": [classes[(row + (not right[row - start])) % 2] for row in ids],
            }
        )

    return make


@pytest.fixture
def make_run(tmp_path):
    """A run folder from predictions by (split, variant, seed). ``None`` is an unfinished cell."""

    def make(cells, name="trial", variants=None, splits=None, details=None, **manifest):
        labels = {label for rows in cells.values() if rows is not None for label in rows["label"]}
        manifest = {
            "run_format": 1,
            "name": name,
            "description": "A made-up run.",
            "task": "stance",
            "metric": "accuracy",
            "scheme": {"classes": sorted(labels) or ["a", "b"], "poles": None, "positive": None},
            "protocol": {"name": "pairs", "evaluate": "test"},
            "data": {"hashes": {"rows.csv": "0123abcd"}, "credit": ["Made up."]},
            "packages": {"graphbias": "0.1.0"},
            "splits": {split: (splits or {}).get(split, {}) for split, _, _ in cells},
            "variants": {one: (variants or {}).get(one, {}) for _, one, _ in cells},
            "cells": [
                {"split": split, "variant": variant, "seed": seed, "name": str(number)}
                for number, (split, variant, seed) in enumerate(cells)
            ],
        } | manifest
        (tmp_path / name).mkdir()
        (tmp_path / name / "manifest.json").write_text(json.dumps(manifest))
        run = Run.open(tmp_path / name)
        for cell, rows in zip(run.cells, cells.values(), strict=True):
            if rows is not None:
                cell.write(rows, {"seconds": 1, "train_rows": 9, "errors": []} | (details or {}))
        return run

    return make


@pytest.fixture
def scored(predictions):
    """A hundred rows, of which the first ``right`` are right."""
    return lambda right, **more: predictions([row < right for row in range(100)], **more)
