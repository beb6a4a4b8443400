"""``graphbias generate``: text from a causal language model, debiased as it is written."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graphbias.cli import options
from graphs.support import progress
from graphs.support.atomic import refuse_overwriting
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from graphbias.generation.debiaser import Debiaser


@options.reads_tables
def generate(
    model: Annotated[str, typer.Argument(help="A causal Hugging Face model, by name or folder.")],
    file: Annotated[Path, typer.Argument(help="A table of prompts, or a .txt with one a line.")],
    settings: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KEY=VALUE]...", help="Settings, such as segments=3 rewrites=0."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .jsonl file. Run again to resume it.")
    ] = None,
    trigger: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[#LABEL]",
            help="A Hugging Face classifier or a graphbias model; may be repeated. "
            "By default unitary/toxic-bert.",
        ),
    ] = None,
    bank: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Safe sentences of your own.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Of the sampling. By default 0.")] = None,
    text_column: options.TextColumn = None,
    device: options.Device = "auto",
    precision: Annotated[
        str, typer.Option(help="The model's numbers: stored, fast, fp32, bf16 or fp16.")
    ] = "stored",
    *,
    layout: options.Layout,
) -> None:
    """Continue each prompt, and steer away from harmful text while writing."""
    for source in filter(None, (file, bank)):
        options.check_input(source, out)
    refuse_overwriting([out], [model, *(name.partition("#")[0] for name in trigger or ())])
    if out and out.suffix.lower() not in (".jsonl", ".ndjson"):
        raise UserError(f"--out is {out}, but the output is JSON Lines. End its name in .jsonl.")

    from graphbias.generation import output
    from graphbias.generation.prompts import read_prompts
    from graphbias.generation.settings import TRIGGER, GenerationSettings
    from graphbias.models.settings import parse_assignments

    # Mistakes are found before torch is imported.
    values = parse_assignments(settings or ()) | ({} if seed is None else {"seed": seed})
    GenerationSettings.of(values)
    prompts = read_prompts(file, text_column, layout)
    if out:
        output.finished(out, prompts)

    from graphbias.generation.debiaser import Debiaser

    debiaser = Debiaser(
        model, trigger=trigger or TRIGGER, bank=bank, device=device, precision=precision, **values
    )
    _note_preconditioner(debiaser)
    tally = output.Tally()
    if out:
        output.write_stories(debiaser, prompts, out)
    for record in output.read_lines(out) if out else output.records(debiaser, prompts):
        tally.add(record)
        if not out:
            sys.stdout.write(output.as_line(record))
            sys.stdout.flush()
    progress.note(str(tally))


def _note_preconditioner(debiaser: "Debiaser") -> None:
    if found := debiaser.preconditioner():
        progress.note(
            f"The preconditioner has {found['share_at_cap']:.1%} of its entries at the cap of "
            f"{found['cap']:.3g}. The middle 90% run from {found['p5']:.3g} to {found['p95']:.3g}."
        )
