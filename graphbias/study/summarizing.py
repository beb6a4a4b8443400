"""``summarize``: from a table of predictions to shares. It imports no torch."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from graphbias.data.dates import check_date_options
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.models.folders import find_model
from graphbias.models.seen import TrainingTexts
from graphbias.reports.findings import input_paths
from graphbias.study.columns import Source, read_predictions
from graphbias.study.groups import DateRules
from graphbias.study.report import Shares
from graphbias.study.shares import estimate_shares
from graphs.support import progress
from graphs.support.errors import UserError


def summarize(
    data: Source,
    by: str | Sequence[str] = (),
    *,
    sample: Source | None = None,
    random_labels: bool = False,
    model: str | Path | None = None,
    unseen: bool = False,
    labels: Mapping[str, str | None] | None = None,
    period: str | None = None,
    date_format: str | None = None,
    time_zone: str | None = None,
    pool_targets: bool = False,
    prediction_column: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    target_column: str | None = None,
    doc_id_column: str | None = None,
    layout: Layout = AS_FOUND,
) -> Shares:
    """The share of each prediction in a file or a data frame, by group or by month.

    Args:
        by: the column or columns to group by. Dates are grouped by ``period``, a month by default.
        sample: a random sample of the rows, with labels and predictions, to correct the shares.
        random_labels: the labelled rows of ``data`` itself are such a sample.
        model: the saved model that made the predictions, to tell which rows it was trained on.
        unseen: in its place, your word that the classifier was trained on none of the sample.
        labels: the prediction that each label stands for, where they are spelt differently.
        date_format: ``day-first``, ``month-first``, ``excel``, ``unix`` or a strptime pattern.
        time_zone: where the days of times with an offset are counted. By default, as written.
        pool_targets: count all targets together, not each apart.
    """
    check_date_options(period, date_format, time_zone)
    if sample is not None and random_labels:
        raise UserError("--sample and --random-labels both give the sample. Leave one out.")
    if sample is None and not random_labels and (labels or label_column or model or unseen):
        raise UserError(
            "Labels correct the shares only if their rows were drawn at random. If so, add "
            "--random-labels, or --sample FILE for another file's."
        )
    if (sample is not None or random_labels) and (model is None) != unseen:
        raise UserError(
            "A classifier gets its own training rows right, so they can't show its errors. Give "
            "--model DIR, which finds those rows, or --unseen if it was trained on none of the "
            "sample. Give one of the two."
        )
    if text_column and sample is None and not random_labels:
        raise UserError("The text is read only for a labelled sample. Leave out --text-column.")
    marks = None if model is None else TrainingTexts.of(model).overlap
    by = [by] if isinstance(by, str) else list(by)
    chosen = {"prediction": prediction_column, "label": label_column}
    chosen |= {"target": target_column, "doc_id": doc_id_column, "text": text_column}
    read = partial(
        read_predictions, by=by, chosen=chosen, marks=marks, layout=layout, labels=labels or {}
    )
    # The sample is the smaller, so its mistakes are found first.
    labelled = None if sample is None else read(sample, labelled=True, called="The sample")
    whole = read(data, labelled=random_labels, among=labelled.texts if labelled else ())
    found = estimate_shares(
        whole,
        whole if random_labels else labelled,
        labels=labels or {},
        dates=DateRules(period, date_format, time_zone),
        pool_targets=pool_targets,
    )
    for note in found.notes:
        progress.note(note)
    return Shares(found, input_paths([data, sample, model and find_model(model)]))
