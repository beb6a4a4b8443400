"""Predictions for a whole file, which go on after a kill from where they stopped."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from importlib import metadata
from itertools import chain, islice
from pathlib import Path
from time import monotonic
from typing import Any

import pandas as pd

from graphbias.data.external_sort import sorted_on_disk
from graphbias.data.layout import Layout
from graphbias.data.messages import counted
from graphbias.data.targets import Targets
from graphbias.data.writing import table_writer
from graphbias.inference.files import Portion, Splitter, read_portions, splitter_of
from graphbias.inference.journal import Journal
from graphbias.inference.predicting import beside, shared_predictions
from graphbias.training import ranks
from graphs.support import progress
from graphs.support.cache import fingerprint
from graphs.support.downloads import file_sha256


@dataclass(frozen=True)
class Job:
    """A fitted model, the folder that it came from, and the ``rows`` of a file to predict."""

    model: Any
    folder: Path
    path: Path
    rows: int
    chosen: Mapping[str, str | None]
    targets: Targets
    split: bool
    layout: Layout

    def portions(
        self, splitter: Splitter | None, whole_documents: bool = True
    ) -> Iterator[Portion]:
        """Validation has noted all there is to say about the file."""
        roles = self.model.required, self.model.optional
        return progress.quietly(
            read_portions(
                self.path,
                *roles,
                chosen=self.chosen,
                targets=self.targets,
                splitter=splitter,
                layout=self.layout,
                whole_documents=whole_documents,
            )
        )


def write_predictions(job: Job, out: Path | None, journal: Journal) -> None:
    """Write the file's rows with their predictions, to ``out`` or as CSV to standard output.

    A file is written only once all is predicted, from the journal. So it is the same, in every
    format, however often the job was stopped.
    """
    identity, started = _identity(job), monotonic()
    if out is not None:
        for _ in _predicted(job, journal, identity):
            pass
        journal.rewind()
    first, blank, written = ranks.is_first(), 0, 0
    writer = table_writer(out) if first else nullcontext(lambda rows: None)
    writing = progress.track("Writing", job.rows) if out else nullcontext(lambda steps: None)
    with writer as write, writing as advance:
        for portion, y_pred in _in_file_order(job, _predicted(job, journal, identity)):
            write(beside(portion.rows, y_pred))
            blank, written = blank + int(y_pred["prediction"].isna().sum()), written + len(y_pred)
            advance(portion.rows.index.nunique())
    if blank:
        progress.note(f"No prediction for {counted(blank, 'row')} with a blank text or target.")
    took = progress.duration(monotonic() - started)
    progress.note(f"Wrote {counted(written, 'row')}{f' to {out}' * bool(out)} in {took}.")


def _in_file_order(
    job: Job, predicted: Iterator[tuple[Portion, pd.DataFrame]]
) -> Iterator[tuple[Portion, pd.DataFrame]]:
    """Where documents were gathered from all over the file, their predictions go back by row."""
    portion, example = first = next(predicted)
    predicted = chain([first], predicted)
    if portion.in_order:
        yield from predicted
        return
    by_row = sorted_on_disk(
        pair
        for portion, y_pred in predicted
        for pair in zip(portion.rows.index, y_pred.to_numpy(object).tolist(), strict=True)
    )
    for portion in job.portions(None, whole_documents=False):
        values = [own for _, own in islice(by_row, len(portion.rows))]
        y_pred = pd.DataFrame(values, columns=example.columns, dtype=object)
        yield portion, y_pred.astype(example.dtypes)


def _predicted(job: Job, journal: Journal, identity: str) -> Iterator[tuple[Portion, pd.DataFrame]]:
    done, unit = 0, "Articles" if job.split else "Rows"
    advance: Callable[[int], None] | None = None
    splitter = splitter_of(job.model)

    def sentence_spans(texts: list[str]) -> Any:
        return journal.step([identity, texts], lambda: splitter(texts))

    def predict() -> dict[str, list[Any]]:
        nonlocal advance
        # The clock starts with the first new step, so that remembered ones don't swell the rate.
        if advance is None:
            if done:
                progress.note(f"Going on after {done:,} of {job.rows:,} {unit.lower()}.")
            advance = stack.enter_context(progress.track(unit, job.rows - done))
        y_pred = shared_predictions(job.model, portion.inputs)
        return {
            name: [v if v is None or column.dtype != object else str(v) for v in column.tolist()]
            for name, column in y_pred.items()
        }

    shares = {f"p_{label}" for label in job.model.classes_.astype(object)}
    with ExitStack() as stack:
        for portion in job.portions(sentence_spans if job.split else None):
            y_pred = journal.step([identity, portion.inputs.to_dict("list")], predict)
            size = portion.rows.index.nunique()
            done += size
            if advance:
                advance(size)
            columns = {
                n: pd.Series(v, dtype=float if n in shares else object) for n, v in y_pred.items()
            }
            yield portion, pd.DataFrame(columns)


def _identity(job: Job) -> str:
    """All but the rows that a prediction depends on."""
    files = sorted(path for path in job.folder.rglob("*") if path.is_file())
    versions = [metadata.version(name) for name in ("graphbias", "torch", "transformers", "spacy")]
    return fingerprint(
        [file_sha256(path) for path in files], job.model.featurizer_.numerics, versions
    )
