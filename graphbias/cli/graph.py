"""``graphbias graph``: the document graphs of a file."""

from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options
from graphs.support.errors import UserError

_GRAPHS_AT_ONCE = 512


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
    target: options.Target = None,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    *,
    layout: options.Layout,
) -> None:
    """Write each text's graph of words and sentences."""
    options.check_input(file, out)
    if model and parser:
        raise UserError("A model brings its own parser. Give --model or --parser, not both.")
    if (target or target_column) and not model:
        raise UserError("A target only chooses among a model's weights. Add --model DIR.")

    from graphbias.models.files import read_portions
    from graphbias.models.folders import saved_builder
    from graphbias.reports.graph_files import graph_writer
    from graphs import DocumentGraphBuilder
    from graphs.support import progress

    builder, phrases = (
        saved_builder(model) if model else (DocumentGraphBuilder(parser or "en_core_web_sm"), {})
    )
    builder.vectors = False
    chosen = {"text": text_column, "target": target_column}
    portions = read_portions(
        file, ["text"], ["target"] * bool(model), chosen=chosen, target=target, layout=layout
    )
    with graph_writer(out) as write, progress.track("Graphs") as advance:
        for portion in portions:
            for start in range(0, len(portion.inputs), _GRAPHS_AT_ONCE):
                some = portion.inputs[start : start + _GRAPHS_AT_ONCE]
                names = map(str.strip, some.get("target", [""] * len(some)))
                targets = [phrases.get(name, name) for name in names]
                write(some["text"], builder.transform(some["text"], targets))
                advance(len(some))
    progress.note(f"Wrote {out}.")
