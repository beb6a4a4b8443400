"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphbias.models.folders import check_output_folder
from graphs.support.errors import UserError


def _column(role: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The column that holds {role}.")


Model = Annotated[Path, typer.Argument(help="A folder that `graphbias train` wrote.")]
Texts = Annotated[Path, typer.Argument(help="A table, a .txt article, or a folder of articles.")]
TextColumn = Annotated[str | None, _column("the text")]
TargetColumn = Annotated[str | None, _column("the target")]
LabelColumn = Annotated[str | None, _column("the label")]
DocIdColumn = Annotated[str | None, _column("each sentence's article")]
TypeColumn = Annotated[str | None, _column("the bias type")]
CuesColumn = Annotated[str | None, _column("the biased words")]
GroupColumn = Annotated[str | None, _column("groups that must not be split")]
Target = Annotated[str | None, typer.Option(help="One target for every row, in place of a column.")]
Articles = Annotated[bool, typer.Option("--articles", help="Split each row into its sentences.")]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:1 and so on.")]
Precision = Annotated[str, typer.Option(help="The encoder's numbers: auto, fp32, bf16 or int8.")]


def check_input(file: Path, out: Path | None = None) -> None:
    """Refuse a missing file, and an output that can't be, before anything slow is imported."""
    if not file.exists():
        raise UserError(f"{file} doesn't exist. Check its name and the working folder.")
    if out is None:
        return
    if out.exists() and out.samefile(file):
        raise UserError(f"--out names the input, {file}. Give the output a name of its own.")
    if out.is_dir():
        raise UserError(f"{out} is a folder. --out takes the name of a file.")
    check_output_folder(out.parent)
