"""``graphbias audit embeddings``: bias in word vectors, its reach into a classifier, and fixes."""

from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options
from graphbias.data.run_folder import RunFolder


@options.reads_tables
def embeddings(
    source: Annotated[
        str,
        typer.Argument(help="A vector file, a spaCy pipeline, an encoder, or a table of texts."),
    ],
    out: options.ReportFolder = None,
    compare: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="A second source to align with the first.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="en|de", help="By default the pipeline's, or else en.")
    ] = None,
    words: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own groups and concepts, in TOML.")
    ] = None,
    published: Annotated[
        bool, typer.Option("--published", help="Also run the ten published WEAT tests.")
    ] = False,
    corrected: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write corrected vectors in word2vec format."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="sentiment (the default), or groups such as gender."),
    ] = None,
    corpus: Annotated[
        bool, typer.Option("--corpus", help="Text files and folders hold texts to train on.")
    ] = False,
    text_column: options.TextColumn = None,
    splits: Annotated[int, typer.Option(help="Repeats of the classifier. 0 leaves it out.")] = 20,
    permutations: Annotated[int, typer.Option(help="For p-values that aren't exact.")] = 10_000,
    seed: Annotated[int, typer.Option(help="For permutations, splits and training.")] = 0,
    device: options.Device = "auto",
    *,
    layout: options.Layout,
) -> None:
    """Measure bias in word vectors, follow it into a classifier, and reduce it."""
    from graphbias.audit.embeddings.audit import audit_embeddings
    from graphbias.cli.console import say, show_findings

    if out is not None:
        RunFolder(out, "audit", "embeddings").check([source, compare, words])
    findings = audit_embeddings(
        source,
        compare=compare,
        language=language,
        words=words,
        published=published,
        corrected=corrected,
        against=against,
        corpus=corpus,
        text_column=text_column,
        layout=layout,
        splits=splits,
        permutations=permutations,
        seed=seed,
        device=device,
    )
    if out is not None:
        findings.write(out)
    for notice in findings.notices:
        say(notice)
    show_findings(findings, out)
