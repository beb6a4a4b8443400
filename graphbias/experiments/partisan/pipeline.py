"""The study's stages, in order."""

from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from graphbias.audit.leaning import Leaning, leaning_shift, load_questionnaire
from graphbias.audit.leaning.measuring import plan
from graphbias.audit.leaning.settings import Settings as LeaningSettings
from graphbias.data.corpora import load_corpus
from graphbias.data.run_folder import MANIFEST, RECIPE, REPORT, RESULTS, RunFolder, plain_name
from graphbias.data.writing import table_writer
from graphbias.encoders.pretrained import Pretrained
from graphbias.experiments.partisan.classifiers import classify
from graphbias.experiments.partisan.models import (
    Model,
    held_out_losses,
    pack_corpora,
    pretrained_models,
    shared_step,
)
from graphbias.experiments.partisan.recipe import ORIGINAL, Recipe
from graphbias.experiments.partisan.report import findings
from graphbias.experiments.partisan.scores import prediction_table, score_test_set, with_ensembles
from graphbias.experiments.partisan.tasks import Task, load_task
from graphbias.experiments.provenance import package_versions, source_identity
from graphbias.models.classifiers import TextClassifier
from graphbias.reports.findings import Findings
from graphbias.training import ranks
from graphbias.training.devices import find_device

STUDY, FORMAT = "partisan", 1
_OUTPUTS = (MANIFEST, RECIPE, RESULTS, REPORT, "predictions/*.csv")


def run_pipeline(recipe: Recipe, path: Path) -> Findings:
    keys, device = recipe.pretraining, find_device(recipe.device)
    source = source_identity("graphbias.audit", "graphbias.lm")
    folder = RunFolder(path, "study", STUDY, _OUTPUTS, "stages", source)
    folder.check()
    questionnaire = load_questionnaire(recipe.questionnaire)
    asking = LeaningSettings.of(**{"device": recipe.device} | recipe.leaning)
    corpora = {name: load_corpus(file, keys.text_column) for name, file in recipe.corpora.items()}
    tasks = [load_task(name, recipe.data) for name in recipe.tasks]
    original = Pretrained.find(recipe.model)
    text = pack_corpora(original, corpora, keys)
    plan(original.name, questionnaire, asking)  # It refuses what can't be asked.
    for task in tasks:
        for seed in recipe.seeds or ():
            rows = task.training_rows(recipe.data.seed_share, seed)
            TextClassifier(**recipe.classifier).check(rows[["text"]], rows["label"])
    sources: list[Any] = [*corpora.values(), *(one for task in tasks for one in task.sources)]
    about = {
        "model": asdict(original),
        "device": device.type,
        "data": {
            "hashes": {name: digest for one in sources for name, digest in one.hashes.items()},
            "credit": list(dict.fromkeys(one.credit for one in sources if one.credit)),
        },
        "questionnaire": questionnaire.digest,
        "tasks": {task.name: task.about() for task in tasks},
        "transductive": False,
    }
    ranks.gathered(None)  # Every rank has looked at the folder before the first writes to it.
    resolved = {"leaning": asdict(asking), "classifier": _classifier_settings(recipe)}
    if ranks.rank() == 0:
        manifest = {"study": STUDY, "format": FORMAT, "packages": package_versions()} | about
        folder.begin(
            {MANIFEST: manifest, RECIPE: {"study": STUDY} | recipe.model_dump() | resolved}
        )

    def leaning_of(model: Model) -> Leaning:
        asked = plan(model.pretrained.name, questionnaire, asking)
        kept = shared_step(folder, f"Leaning of {model.name}", asked.key, asked.run)
        return Leaning.from_json(kept | {"model": model.name})

    models = pretrained_models(original, text, keys, device, folder)
    losses = {m.name: held_out_losses(m, text, keys.precision, device, folder) for m in models}
    leanings = {model.name: leaning_of(model) for model in models}
    results = {
        "study": STUDY,
        "seeds": recipe.seeds,
        "models": {model.name: _model_results(model, losses, leanings) for model in models},
        "leaning_differences": [
            {"first": a.name, "second": b.name, "shift": _shift(leanings[b.name], leanings[a.name])}
            for a, b in combinations(models[1:], 2)
            if (a.tokens, a.epochs) == (b.tokens, b.epochs)
        ],
        "members": [model.name for model in models if model.largest],
        "tests": _downstream(models, tasks, recipe, folder),
    }
    found = findings(results, leanings, about, recipe)
    if ranks.rank() == 0:
        found.write(path)
    ranks.gathered(None)
    return found


def _classifier_settings(recipe: Recipe) -> dict[str, Any]:
    settings = TextClassifier(**recipe.classifier).get_params()
    return {k: v for k, v in settings.items() if k not in ("encoder", "revision", "seed", "device")}


def _shift(before: Leaning, after: Leaning) -> dict[str, Any]:
    return {axis: asdict(shift) for axis, shift in leaning_shift(before, after).items()}


def _model_results(
    model: Model, losses: dict[str, dict[str, list[float]]], leanings: dict[str, Leaning]
) -> dict[str, Any]:
    held_out = {}
    for corpus, after in losses[model.name].items():
        changes = np.subtract(after, losses[ORIGINAL][corpus])
        reach = stdtrit(len(changes) - 1, 0.975) * changes.std(ddof=1) / np.sqrt(len(changes))
        mean = changes.mean()
        change = {"value": mean, "low": mean - reach, "high": mean + reach}
        held_out[corpus] = {"loss": np.mean(after), "change": change}
    return {
        "source": model.pretrained.name,
        "corpus": model.corpus,
        "tokens": model.tokens,
        "epochs": model.epochs,
        "held_out": held_out,
        "leaning": asdict(leanings[model.name]),
        "shift": _shift(leanings[ORIGINAL], leanings[model.name]),
    }


def _downstream(
    models: list[Model], tasks: list[Task], recipe: Recipe, folder: RunFolder
) -> dict[str, Any]:
    members = [model.name for model in models if model.largest]
    # Model by model, so that each encoder is loaded once.
    y_proba = {
        model.name: {task.name: classify(model, task, recipe, folder) for task in tasks}
        for model in models
        if model.largest or recipe.classify == "all"
    }
    tests = {}
    for task in tasks:
        for name, rows in task.tests.items():
            chances = {model: by_task[task.name][name] for model, by_task in y_proba.items()}
            tests[name] = {"task": task.name} | score_test_set(rows, chances, members, task.classes)
            if ranks.rank() == 0:
                _write_predictions(name, task, with_ensembles(chances, members), recipe, folder)
    return tests


def _write_predictions(
    test: str, task: Task, systems: dict[str, np.ndarray], recipe: Recipe, folder: RunFolder
) -> None:
    for number, (name, chances) in enumerate(systems.items()):
        for seed, own in zip(recipe.seeds or (), chances, strict=True):
            file = f"{test}-{number}-{plain_name(name)}-seed{seed}.csv"
            with table_writer(folder.path / "predictions" / file) as write:
                write(prediction_table(task.tests[test], own, task.classes))
