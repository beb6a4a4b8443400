"""The pipeline of Feng et al. (2023): from pretraining text, to a model's leaning, to classifiers.

graphbias run partisan
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from graphbias.experiments.partisan.recipe import read_recipe
from graphbias.reports.findings import Findings
from graphbias.training import ranks


def run(values: Mapping[str, Any], beside: Path, folder: Path) -> Findings:
    """Run the stages that ``folder`` lacks, and write its predictions and report."""
    recipe = read_recipe(values, beside)

    # Mistakes in the recipe are found before torch is imported.
    from graphbias.experiments.partisan.pipeline import run_pipeline

    with ranks.joined():
        return run_pipeline(recipe, folder)
