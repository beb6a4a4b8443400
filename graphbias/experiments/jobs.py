"""Doing a run's fits one after another, so that a failure costs only its own trials."""

import gc
import shutil
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphbias.data.runs import Run, Trial
from graphbias.evaluation.metrics import LabelSpace
from graphbias.experiments.protocols import Split
from graphbias.experiments.trials import Entrant, trial_details
from graphbias.models.base import GraphEstimator
from graphbias.training import ranks
from graphbias.training.tensorboard import logging_to
from graphs.support import progress
from graphs.support.errors import UserError


@dataclass
class Job:
    """One fit, and the trials that it serves: splits with the same training rows share a model."""

    entrant: Entrant
    seed: int
    train: pd.Series
    tests: list[tuple[Trial, Split]]
    save_to: Path | None = None

    def pending(self) -> list[tuple[Trial, Split]]:
        unsaved = self.save_to is not None and not self.save_to.exists()
        return [(trial, split) for trial, split in self.tests if unsaved or not trial.intact]


@dataclass(frozen=True)
class Failure:
    """A job that raised. ``mistake`` says that the user can put the cause right."""

    trial: str
    cause: str
    mistake: bool

    @classmethod
    def of(cls, trial: Trial, error: Exception) -> "Failure":
        name = f"{trial.variant} on {trial.split} (seed {trial.seed})"
        if isinstance(error, UserError):
            return cls(name, str(error), True)
        last = traceback.extract_tb(error.__traceback__)[-1]
        return cls(name, f"{error!r} in {last.filename}, line {last.lineno}", False)


def warm_up(jobs: Sequence[Job], rows: pd.DataFrame) -> None:
    """Encode each text once, in large batches, before any trial asks for it."""
    needed: dict[int, tuple[Entrant, pd.Series]] = {}
    for job in jobs:
        _, mask = needed.get(id(job.entrant), (None, False))
        for _, split in job.tests:
            mask = job.train | split.test | mask
        needed[id(job.entrant)] = job.entrant, mask
    for entrant, mask in needed.values():
        for model in entrant.models() if isinstance(entrant.estimator, GraphEstimator) else ():
            with suppress(Exception):  # The trials that it concerns will meet it, and report it.
                model.prepare(entrant.inputs(rows[mask]))
            ranks.gathered(None)


def work(
    jobs: Sequence[Job], rows: pd.DataFrame, label_space: LabelSpace, run: Run, tensorboard: bool
) -> list[Failure]:
    """Finish the jobs' trials, and describe each job that fails."""
    failures = []
    with progress.track("Fits", len(jobs)) as advance, _quick_collections():
        for job in jobs:
            first, _ = job.tests[0]
            # A folder each: variants may differ in ways that a checkpoint's name doesn't cover.
            checkpoints = run.folder / "checkpoints" / first.folder.name
            logs = run.folder / "tensorboard" / first.folder.name
            try:
                with logging_to(logs if tensorboard else None):
                    _finish_with_fitting_columns(
                        job, rows, label_space, run.manifest["metric"], checkpoints
                    )
            except Exception as error:  # A user's estimator may raise anything.
                failures.append(Failure.of(first, error))
            else:
                shutil.rmtree(checkpoints, ignore_errors=True)
            # Ignite's engine is a cycle of references, which holds all the training states.
            gc.collect()
            advance(1)
    return failures


def _finish_with_fitting_columns(job: Job, *arguments: Any) -> None:
    """An estimator that unpacks ``X``, or passes it all on, can't take extra columns."""
    try:
        _finish(job, *arguments)
    except Exception as error:
        if job.entrant.features is None:
            raise
        try:
            _finish(replace(job, entrant=replace(job.entrant, features=None)), *arguments)
        except Exception:
            raise error from None
        progress.note(
            f"{job.tests[0][0].variant} raised {error!r} with the data's extra columns, so it ran "
            "without them. data.features=[] leaves them out from the start."
        )


def _finish(
    job: Job, rows: pd.DataFrame, label_space: LabelSpace, metric: str, checkpoints: Path
) -> None:
    started, entrant = time.perf_counter(), job.entrant
    unlabeled = entrant.inputs(rows[job.tests[0][1].test])
    train = rows.assign(dev=job.tests[0][1].dev)[job.train]
    model, chose = entrant.fit(train, unlabeled, job.seed, label_space, metric, checkpoints)
    for trial, split in job.pending():
        test = rows[split.test]
        predictions = entrant.predict(model, test)
        details = trial_details(model, entrant.inputs(test), predictions, test)
        details |= {"chose": chose} if chose else {}
        details |= {} if entrant.features is None else {"features": list(entrant.features)}
        seconds, started = time.perf_counter() - started, time.perf_counter()
        details |= {"seconds": seconds, "train_rows": int((~train["dev"]).sum())}
        trial.write(predictions, details)
    if job.save_to is not None:
        model.save(job.save_to)


@contextmanager
def _quick_collections() -> Iterator[None]:
    """Spare each collection the million objects that the imports made."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
