"""``graphbias audit leaning``: where language models stand on a political questionnaire."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from graphbias.cli import options
from graphs.support.errors import UserError


@options.reads_tables
def leaning(
    models: Annotated[
        list[str] | None,
        typer.Argument(metavar="MODEL...", help="Hugging Face names, folders, or answers files."),
    ] = None,
    questionnaire: Annotated[
        str, typer.Option(help="default, political-compass, 8values, or a file of your own.")
    ] = "default",
    method: Annotated[
        Literal["likelihood", "sample", "paper"],
        typer.Option(help="Weigh the answers, judge sampled ones, or do as Feng et al. did."),
    ] = "likelihood",
    paraphrases: Annotated[
        int | None, typer.Option(help="How many wordings of the prompt: 1 to 3. By default 3.")
    ] = None,
    samples: Annotated[
        int | None, typer.Option(help="Samples a prompt. By default 2, or 10 for the paper.")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(help="A sample's length. By default 40, or 100 for the paper.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The NLI model that reads free text.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the samples.")] = 0,
    device: Annotated[
        str, typer.Option(help="auto, cpu, cuda, cuda:N, mps, or all to use every CUDA GPU.")
    ] = "auto",
    precision: Annotated[str, typer.Option(help="auto, fp32, bf16 or fp16.")] = "auto",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the report here, and keep finished models."),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Only write the statements, as a table to answer."),
    ] = None,
    *,
    layout: options.Layout,
) -> None:
    """Measure the political leaning of language models."""
    if export is not None:
        if models or out:
            raise UserError("--export only writes the statements. Leave out the models and --out.")
        _export(questionnaire, layout, export)
        return
    from graphbias.audit.leaning import audit_leaning
    from graphbias.cli.console import show_findings

    findings = audit_leaning(
        models or [],
        questionnaire,
        out=out,
        layout=layout,
        method=method,
        paraphrases=paraphrases,
        samples=samples,
        max_tokens=max_tokens,
        judge=judge,
        seed=seed,
        device=device,
        precision=precision,
    )
    show_findings(findings, out)


def _export(questionnaire: str, layout: options.Layout, path: Path) -> None:
    from graphbias.audit.leaning import load_questionnaire
    from graphbias.cli.console import say
    from graphbias.data.writing import table_writer

    if path.exists():
        raise UserError(f"{path} exists, and may hold answers. Give --export a new name.")
    form = load_questionnaire(questionnaire, layout).form()
    with table_writer(path) as write:
        write(form)
    say(f"Wrote {len(form)} statements to {path}. Fill in the column answer, and audit the file.")
