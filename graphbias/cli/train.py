"""``graphbias train``: one model from the user's files."""

import gc
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from graphbias.cli import options
from graphs.support.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


# The most that a model uses. A longer file is sampled as it streams by.
_MOST_UNLABELED = 10_000
_HELD_OUT = 0.2


@options.reads_tables
def train(
    kind: Annotated[Literal["stance", "bias", "text"], typer.Argument(help="What to learn.")],
    words: Annotated[
        list[str],
        typer.Argument(metavar="FILE... [KEY=VALUE]...", help="Labelled tables, then settings."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to save the model in.")],
    unlabeled: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Text on the targets to come.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed. By default 0.")] = None,
    held_out: Annotated[
        float | None,
        typer.Option(min=0, max=0.9, help="The share of rows to score on: 0.2. 0 skips scoring."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, max=20, help="Score on every row instead, in so many folds."),
    ] = None,
    labels: options.Labels = None,
    blank_labels: options.BlankLabels = None,
    target: options.Targets = None,
    target_separator: options.TargetSeparator = None,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    label_column: options.LabelColumns = None,
    doc_id_column: options.DocIdColumn = None,
    type_column: options.TypeColumn = None,
    cues_column: options.CuesColumn = None,
    group_column: options.GroupColumn = None,
    split_column: options.SplitColumn = None,
    *,
    layout: options.Layout,
) -> None:
    """Train a model, print its scores on held-out rows or your own test rows, and save it."""
    from graphbias.models.folders import check_model_folder
    from graphbias.models.settings import SETTINGS, check_settings, parse_assignments
    from graphs.support.atomic import refuse_overwriting

    files, assignments = options.files_and_settings(words)
    settings = parse_assignments(assignments)
    if seed is not None and settings.setdefault("seed", seed) != seed:
        raise UserError(f"--seed {seed} and seed={settings['seed']} disagree. Leave one out.")
    if folds and held_out is not None:
        raise UserError("--folds and --held-out both choose the rows to score on. Leave one out.")
    checked = check_settings(SETTINGS[kind], settings)
    for file in [*files, *filter(None, [unlabeled])]:
        options.check_input(file)
    uses_unlabeled = kind != "bias" and checked.graph != "none"
    if unlabeled and not uses_unlabeled:
        raise UserError("--unlabeled is for stance and text models with a graph. Leave it out.")
    if not files:
        raise UserError("There is no file to train on. Name one before the settings.")
    check_model_folder(out)
    refuse_overwriting([out], [*files, unlabeled, checked.encoder, checked.vectors, checked.parser])

    from graphbias.data.labelled import read_rows, sample_unlabeled
    from graphbias.data.languages import check_language
    from graphbias.data.published_splits import NO_SPLIT, with_sides
    from graphbias.data.roles import read_roles
    from graphbias.data.samples import Sample
    from graphbias.experiments.own_data import ROLES
    from graphbias.inference.files import roles_for
    from graphs.support import progress

    coding = options.coding(labels, blank_labels, target, target_separator, label_column)
    chosen = {"text": text_column, "target": target_column}
    chosen |= {"doc_id": doc_id_column, "type": type_column, "cues": cues_column}
    required, optional = roles_for(*ROLES[kind], chosen, coding.targets)
    # A column that happens to be named "group" is no reason to change the split.
    if group_column:
        optional.append("group")
        chosen["group"] = group_column
    sample = Sample(_MOST_UNLABELED, checked.seed)
    rows = read_rows(
        files,
        required=required,
        optional=[*optional, "split", "file"],
        chosen=chosen | {"split": split_column},
        layout=layout,
        coding=coding,
        unlabeled=sample if uses_unlabeled else None,
        filled=["target"] * (kind == "stance"),
    )
    rows = with_sides(rows, by_name=split_column != NO_SPLIT)
    check_language(rows["text"], checked.language, source=", ".join(map(str, files)))
    if unlabeled:
        targets = replace(coding.targets, label_columns=())
        chunks = read_roles(unlabeled, required[:-1], chosen=chosen, targets=targets, layout=layout)
        sample_unlabeled(unlabeled, chunks, sample)
    extra = {"unlabeled": sample.rows()} if sample.seen else {}
    if extra:
        texts = extra["unlabeled"]["text"]
        check_language(texts, checked.language, source="The unlabelled rows", total=sample.seen)
        progress.note(f"Using {len(texts):,} of the {sample.seen:,} unlabelled texts.")
    _train(kind, settings, rows, extra, held_out, folds, out)


def _train(
    kind: str,
    settings: dict[str, Any],
    rows: "pd.DataFrame",
    extra: dict[str, Any],
    share: float | None,
    folds: int | None,
    out: Path,
) -> None:
    import pandas as pd

    from graphbias.cli.evaluate import print_scores
    from graphbias.data.messages import counted
    from graphbias.experiments.dataset import with_groups
    from graphbias.experiments.protocols import repeats, scoring_splits
    from graphbias.inference.predicting import shared_predictions
    from graphbias.models.seen import remember_held_out
    from graphbias.models.storage import estimator_class
    from graphbias.training import ranks
    from graphs.support import progress
    from graphs.support.cache import cache_folder

    model = estimator_class(kind)(**settings)
    grouped, is_test = with_groups(rows, "group"), (rows["split"] == "test").to_numpy()
    rows, test = rows[~is_test], rows[is_test]
    trained = rows[rows["split"] != "dev"]
    model.check(trained, trained["label"])
    scores_test = bool(len(test)) and share is None and not folds
    if scores_test:
        if overlap := int((repeats(grouped, is_test) & ~is_test).sum()):
            shared = counted(overlap, "train or dev row")
            progress.note(f"The split stays as it is, with {shared} overlapping its test rows.")
    elif len(test):
        progress.note(f"Leaving out {counted(len(test), 'test row')}: neither trained nor scored.")
    share = (0 if scores_test else _HELD_OUT) if share is None else share
    splits = scoring_splits(grouped[~is_test], share, folds, model.seed)

    def fit(some: "pd.DataFrame") -> None:
        given = {"types": some.get("type"), "cues": some.get("cues")} if kind == "bias" else {}
        dev = (some["split"] == "dev").to_numpy()
        given |= extra | {"dev": dev if dev.any() else None, "groups": grouped["unit"][some.index]}
        model.fit(some, some["label"], checkpoints=cache_folder() / "checkpoints", **given)
        gc.collect()  # Ignite's engine is a cycle of references, which holds the training states.

    parts = []
    with ranks.joined():
        if folds:
            model.prepare(rows)
        for split in splits:
            rest, held = rows[split.train], rows[split.test]
            progress.note(f"Scoring on {counted(len(held), 'held-out row')}, from {len(rest):,}.")
            fit(rest)
            parts.append(shared_predictions(model, held)["prediction"])
        if parts:
            y_pred = pd.concat(parts).sort_index()
            majority = (trained if folds else rest[rest["split"] != "dev"])["label"].mode()[0]
            scored = rows.loc[y_pred.index]
            print_scores(model, scored, y_pred, majority)
        elif share:
            progress.note("There are too few rows or articles to hold any out for scoring.")
        fit(rows)
        if parts:
            targets = scored["target"] if kind == "stance" else [""] * len(scored)
            remember_held_out(model.seen_, scored["text"], targets, y_pred)
        if ranks.rank() == 0:
            model.save(out)
        if scores_test:
            progress.note(f"Scoring on the split's {counted(len(test), 'test row')}.")
            y_pred = shared_predictions(model, test)["prediction"]
            print_scores(model, test, y_pred, trained["label"].mode()[0])
    some = counted(len(trained), "training row" if rows["split"].any() else "row")
    progress.note(f"Trained on all {some}, and saved the model in {out}.")
