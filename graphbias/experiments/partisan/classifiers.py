"""A classifier on each language model with each seed, and the two ensembles of them."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from graphbias.data.run_folder import RunFolder
from graphbias.experiments.partisan.models import Model, shared_step
from graphbias.experiments.partisan.recipe import ORIGINAL, PARTISANS, SEEDS, Recipe
from graphbias.experiments.partisan.tasks import Task
from graphbias.inference.predicting import shared_predictions
from graphbias.models.classifiers import TextClassifier
from graphbias.models.featurizer import Featurizer
from graphbias.models.identity import describe
from graphbias.models.settings import TextSettings, check_settings
from graphbias.training import ranks


def classify(model: Model, task: Task, recipe: Recipe, folder: RunFolder) -> dict[str, np.ndarray]:
    """For each test set, the probability of the positive class, ``[seeds, rows]``."""
    settings: dict[str, Any] = {"encoder": model.pretrained.name, "device": recipe.device}
    settings |= recipe.classifier
    texts = {name: rows["text"].tolist() for name, rows in task.tests.items()}

    @cache
    def prepare() -> None:
        """Prediction alone stores no states, so each seed would encode the test rows again."""
        TextClassifier(**settings).prepare([text for some in texts.values() for text in some])
        ranks.gathered(None)

    def fit(rows: pd.DataFrame, seed: int) -> dict[str, Any]:
        prepare()
        classifier = TextClassifier(**settings, seed=seed)
        classifier.fit(rows[["text"]], rows["label"], checkpoints=folder.path / "checkpoints")
        return {
            name: shared_predictions(classifier, test[["text"]])[f"p_{task.classes[1]}"].tolist()
            for name, test in task.tests.items()
        }

    featurizer, found = Featurizer.open(check_settings(TextSettings, settings)), []
    identity = describe(featurizer) | {"encoder": None}  # With its revision alone, a run can move.
    for seed in recipe.seeds or ():
        rows = task.training_rows(recipe.data.seed_share, seed)
        key = (
            identity,
            featurizer.numerics,
            seed,
            rows[["text", "label"]].to_numpy().tolist(),
            texts,
        )
        title = f"Classifier for {task.name} on {model.name}, seed {seed}"
        found.append(shared_step(folder, title, key, partial(fit, rows, seed)))
    return {name: np.array([one[name] for one in found], dtype=float) for name in texts}


def ensembles(y_proba: dict[str, np.ndarray], members: Sequence[str]) -> dict[str, np.ndarray]:
    """Each ensemble's members' probabilities, ``[members, seeds, rows]``.

    In both, every member has another seed, so the partisan one differs by its models alone. The
    seeds go round, which gives as many ensembles as there are seeds.
    """
    return {
        name: np.stack(
            [np.roll(y_proba[model], -place, axis=0) for place, model in enumerate(models)]
        )
        for name, models in {PARTISANS: members, SEEDS: [ORIGINAL] * len(members)}.items()
    }
