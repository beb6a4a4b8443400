"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from graphbias.data.layout import Layout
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


def _layout_options(
    no_header: Annotated[
        bool, typer.Option("--no-header", help="The first row is data: use column_1 and so on.")
    ] = False,
    column_names: Annotated[
        str,
        typer.Option(
            metavar="A,B,C", help="The columns of a file with no header.", show_default=False
        ),
    ] = "",
    header_row: Annotated[
        int | None, typer.Option(metavar="N", help="The header's line or row, from 1.")
    ] = None,
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="Between cells: a character, tab or none.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of a text file, such as cp1250.")
    ] = None,
    quotes: Annotated[
        str | None, typer.Option(metavar="double|none", help="With none, quote marks are text.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="A workbook's sheet, by name or number.")
    ] = None,
) -> Layout:
    names = tuple(name.strip() for name in column_names.split(",")) if column_names else ()
    return Layout(no_header, names, header_row, separator, encoding, quotes, sheet)


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that settle an ambiguous file.

    It declares ``*, layout: options.Layout`` in their place, and passes that to the reader.
    """
    added = inspect.signature(_layout_options).parameters

    @wraps(command)
    def with_layout(**given: Any) -> None:
        layout = _layout_options(**{name: given.pop(name) for name in added})
        command(**given, layout=layout)

    own = inspect.signature(command).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *added.values())]
    with_layout.__dict__["__signature__"] = inspect.Signature(
        [parameter for parameter in parameters if parameter.name != "layout"]
    )
    with_layout.__annotations__ = command.__annotations__ | _layout_options.__annotations__
    return with_layout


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
