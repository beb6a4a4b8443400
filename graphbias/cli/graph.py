"""``graphbias graph``: the document graphs of a file."""

from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options
from graphs.support.atomic import refuse_overwriting
from graphs.support.errors import UserError


@options.reads_tables
def graph(
    file: options.Texts,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A .html, .graphml, .json or .jsonl file.")
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="Take this model's word weights. Without it, all are 1."),
    ] = None,
    parser: Annotated[
        str | None, typer.Option(help="A spaCy pipeline or its folder. By default en_core_web_sm.")
    ] = None,
    transform: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Add nodes and edges: target, mentions, lexicon or negation. May be repeated.",
        ),
    ] = None,
    target: options.Target = None,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    *,
    layout: options.Layout,
) -> None:
    """Write each text's graph of words and sentences."""
    options.check_input(file, out)
    refuse_overwriting([out], [file, parser])
    if model and parser:
        raise UserError("A model brings its own parser. Give --model or --parser, not both.")
    names = [name.strip() for given in transform or () for name in given.split(",")]
    by_target = bool(model) or "target" in names
    if (target or target_column) and not by_target:
        raise UserError(
            "A target only chooses among a model's weights, or becomes a node. "
            "Add --model DIR or --transform target."
        )

    from graphbias.data.targets import Targets
    from graphbias.inference.files import read_portions
    from graphbias.models.folders import find_model, saved_builder
    from graphbias.reports.graph_files import graph_writer
    from graphs import DocumentGraphBuilder
    from graphs.support import progress
    from graphs.transforming import as_transforms

    refuse_overwriting([out], [find_model(model)] if model else [])
    builder, phrases = (
        saved_builder(model) if model else (DocumentGraphBuilder(parser or "en_core_web_sm"), {})
    )
    builder.vectors = False
    builder.transforms += as_transforms(names)
    chosen = {"text": text_column, "target": target_column}
    targets = Targets([] if target is None else [target])
    portions = read_portions(
        file, ["text"], ["target"] * by_target, chosen=chosen, targets=targets, layout=layout
    )
    with graph_writer(out) as write, progress.track("Graphs") as advance:
        for portion in portions:
            texts = portion.inputs["text"]
            topics = map(str.strip, portion.inputs.get("target", [""] * len(texts)))
            write(texts, builder.transform(texts, [phrases.get(name, name) for name in topics]))
            advance(len(texts))
    progress.note(f"Wrote {out}.")
