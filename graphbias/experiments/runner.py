"""Running a recipe into a run folder, and going on where an earlier run stopped."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphbias.data import runs
from graphbias.data.formats.formulas import as_inert_table
from graphbias.data.messages import counted, first_few
from graphbias.data.run_folder import MANIFEST, RECIPE, REPORT, RunFolder
from graphbias.data.runs import Run, Trial
from graphbias.data.values import as_strings
from graphbias.evaluation.metrics import LabelSpace
from graphbias.evaluation.scoring import score_predictions
from graphbias.experiments.dataset import Dataset, load_dataset
from graphbias.experiments.idle_ablations import note_idle_ablations, refuse_idle_ablation
from graphbias.experiments.jobs import Failure, Job, warm_up, work
from graphbias.experiments.protocols import Split, make_splits, note_departures, protocol_for
from graphbias.experiments.provenance import package_versions, source_identity
from graphbias.experiments.recipe import Recipe, load_recipe
from graphbias.experiments.trials import Entrant
from graphbias.experiments.user_code import UserCode
from graphbias.experiments.variants import resolve_variants, unread_settings
from graphbias.models.base import GraphEstimator
from graphbias.models.inputs import classes_of
from graphbias.models.sentence_labels import biased_class
from graphbias.reports.run_page import write_report
from graphbias.training import ranks
from graphbias.training.tensorboard import check_tensorboard
from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError, suggest


class CellsFailed(RuntimeError):
    """Some trials failed. The others are finished, and stand in ``run``."""

    def __init__(self, run: Run, failures: list[Failure]) -> None:
        lines = [f"{counted(len(failures), 'fit')} failed. Run again to retry:"]
        for cause in dict.fromkeys(failure.cause for failure in failures):
            trials = [failure.trial for failure in failures if failure.cause == cause]
            lines.append(f"{first_few(trials, 3)}: {cause}")
        super().__init__("\n".join(lines))
        self.run = run
        self.mistakes_only = all(failure.mistake for failure in failures)


def run(
    recipe: str | Path,
    changes: Sequence[str] | Mapping[str, Any] = (),
    *,
    data: Any = None,
    variants: Mapping[str, Any] | None = None,
    code: str | Path | None = None,
    out: str | Path | None = None,
) -> Run:
    """Run the trials that ``out`` lacks. `graphbias.experiments.launch.run` has the arguments."""
    plan = load_recipe(recipe, changes, has_frame=data is not None)
    user_code = UserCode.load(code)
    named = user_code.bind(plan)
    resolved, own = resolve_variants(plan, variants, named), {**named, **(variants or {})}
    entrants = {name: Entrant.of(name, plan.task, one, own) for name, one in resolved.items()}
    if idle := unread_settings(plan, resolved):
        progress.note(f"No variant here reads {', '.join(idle)}: each fixes it or lacks its part.")
    if plan.tensorboard:
        check_tensorboard()
    folder = Path(out or Path("runs", plan.name))
    run_folder = RunFolder(folder, "name", plan.name, (MANIFEST, RECIPE, runs.RESULTS, REPORT))
    run_folder.check([*plan.data.files, code])
    if (folder / MANIFEST).exists():
        Run.open(folder)  # It refuses a newer format.
    dataset = load_dataset(plan, data, any(one.takes_features for one in entrants.values()))
    for name, entrant in entrants.items():
        refuse_idle_ablation(name, entrant, dataset.rows)
        if entrant.takes_features and len(dataset.features.columns):
            entrants[name] = replace(entrant, features=dataset.features)
    splits, label_space = make_splits(dataset.rows, plan), _label_space(dataset.rows, plan)
    note_departures(dataset.rows, plan)
    plan.protocol = protocol_for(dataset.rows, plan)
    with ranks.joined():
        manifest, jobs = _lay_out(plan, entrants, dataset, splits, label_space, folder, user_code)
        result = Run(folder, manifest)
        pending = [job for job in jobs if job.pending()]
        warm_up(pending, dataset.rows)
        if ranks.rank() == 0:
            run_folder.begin({MANIFEST: manifest, RECIPE: _resolved(plan, entrants)})
            for trial in result.cells:
                if trial.finished and not trial.intact:
                    progress.note(f"{trial.folder} is damaged, and will be computed again.")
                    shutil.rmtree(trial.folder)
        mine = ranks.my_share(pending)
        ranks.gathered(None)
        with ranks.alone():
            failed = work(mine, dataset.rows, label_space, result, plan.tensorboard)
        failures = [failure for some in ranks.gathered(failed) for failure in some]
        if ranks.rank() == 0:
            _write_results(result, label_space)
            write_report(result)
            note_idle_ablations(result)
        ranks.gathered(None)
    if failures:
        raise CellsFailed(result, failures)
    return result


def _label_space(rows: pd.DataFrame, plan: Recipe) -> LabelSpace:
    classes, positive = classes_of(rows["label"].to_numpy(dtype=object)), None
    if plan.task == "bias":
        positive = classes[biased_class(classes, plan.model.get("biased"))]
    label_space = LabelSpace.of(
        list(classes), plan.model.get("favor"), plan.model.get("against"), positive
    )
    valid = score_predictions(pd.DataFrame({"label": classes, "prediction": classes}), label_space)
    if plan.metric and plan.metric not in valid:
        raise UserError(f"These labels have no metric {plan.metric}. {suggest(plan.metric, valid)}")
    return label_space


def _lay_out(
    plan: Recipe,
    entrants: dict[str, Entrant],
    dataset: Dataset,
    splits: list[Split],
    label_space: LabelSpace,
    folder: Path,
    user_code: UserCode,
) -> tuple[dict[str, Any], list[Job]]:
    rows, metric = dataset.rows, plan.metric or label_space.headline
    plain_rows = pd.util.hash_pandas_object(rows.astype(str), index=False)
    extra = {name: as_strings(column) for name, column in dataset.features.items()}
    whole_rows = pd.util.hash_pandas_object(pd.DataFrame(extra | {0: plain_rows}), index=False)
    source = source_identity()
    about, trials = {}, []
    jobs: dict[tuple[Any, ...], Job] = {}
    for name, entrant in entrants.items():
        # Code without a source file gets a random digest, and the ranks must agree on it.
        about[name], identity = ranks.gathered(entrant.provenance())[0]
        identity = [identity, entrant.variant.has_user_code() and user_code.digest]
        digests = plain_rows if entrant.features is None else whole_rows
        for corpus in set(entrant.variant.without) - set(rows["corpus"]):
            raise UserError(
                f"The variant {name} leaves out {corpus}, which isn't in the data. "
                f"Drop the variant, or set define.{name}.without=[]."
            )
        for split in splits:
            train = ~rows["corpus"].isin(entrant.variant.without) & split.train
            trained = fingerprint(digests[train].tolist(), digests[train & split.dev].tolist())
            tested = fingerprint(digests[split.test].tolist())
            for seed in entrant.variant.seeds or plan.seeds:
                chosen_by = entrant.variant.sweep and metric
                key = fingerprint(source, identity, chosen_by, trained, seed)
                label = re.sub(r"[^A-Za-z0-9]+", "-", f"{split.name[:40]} {name[:40]} seed{seed}")
                label = f"{label.strip('-')}-{fingerprint(key, tested, split.name, name)[:12]}"
                trials.append({"split": split.name, "variant": name, "seed": seed, "name": label})
                shared = (name, key, entrant.variant.unlabeled and split.name)
                # These two ablations would load as the model that they are taken from.
                altered = entrant.variant.hide_target or entrant.variant.foreign_context
                saved = plan.save and isinstance(entrant.estimator, GraphEstimator) and not altered
                save_to = folder / "models" / label if saved else None
                job = jobs.setdefault(shared, Job(entrant, seed, train, [], save_to))
                place, count = folder / "cells" / label, split.about["test_rows"]
                job.tests.append((Trial(split.name, name, seed, place, count), split))
    manifest = {
        "run_format": runs.FORMAT,
        **plan.model_dump(include={"name", "description", "task", "protocol"}),
        "metric": metric,
        "scheme": asdict(label_space),
        "data": {"hashes": dataset.hashes, "credit": dataset.credit},
        "packages": package_versions(),
        "splits": {split.name: split.about for split in splits},
        "variants": about,
        "cells": trials,
    }
    return json.loads(json.dumps(manifest)), list(jobs.values())


def _resolved(plan: Recipe, entrants: dict[str, Entrant]) -> dict[str, Any]:
    variants = {
        name: entrant.variant.model_dump() | {"settings": entrant.estimator.get_params(deep=False)}
        for name, entrant in entrants.items()
    }
    resolved = plan.model_dump(exclude={"define", "model"}) | {"variants": variants}
    return json.loads(json.dumps(resolved, default=repr))


def _write_results(run: Run, label_space: LabelSpace) -> None:
    rows = [
        (trial.split, trial.variant, trial.seed, metric, value)
        for trial in run.cells
        if trial.finished
        for metric, value in score_predictions(trial.predictions(), label_space).items()
    ]
    table = pd.DataFrame(rows, columns=["split", "variant", "seed", "metric", "value"])
    with atomic_path(run.folder / runs.RESULTS) as draft:
        as_inert_table(table).to_csv(draft, index=False)
