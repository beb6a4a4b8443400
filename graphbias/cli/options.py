"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from graphbias.data.layout import Layout
from graphbias.data.run_folder import check_output_folder
from graphs.support.errors import UserError

if TYPE_CHECKING:
    from graphbias.data.labelled import Coding


def _column(role: str) -> Any:
    return typer.Option(metavar="NAME", help=f"The column that holds {role}.")


Model = Annotated[
    str, typer.Argument(help="A folder that `graphbias train` wrote, or stance or bias.")
]
Texts = Annotated[Path, typer.Argument(help="A table, a .txt article, or a folder of articles.")]
TextColumn = Annotated[str | None, _column("the text")]
TargetColumn = Annotated[str | None, _column("the target")]
LabelColumn = Annotated[str | None, _column("the label")]
PredictionColumn = Annotated[str | None, _column("the prediction")]
DocIdColumn = Annotated[str | None, _column("each sentence's article")]
TypeColumn = Annotated[str | None, _column("the bias type")]
CuesColumn = Annotated[str | None, _column("the biased words")]
GroupColumn = Annotated[str | None, _column("groups that must not be split")]
SplitColumn = Annotated[str | None, _column("train, dev or test; or none, to ignore a split")]
Target = Annotated[str | None, typer.Option(help="One target for every row, in place of a column.")]
Targets = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PHRASE", help="Every row's target, in place of a column. Repeat it for several."
    ),
]
TargetSeparator = Annotated[
    str | None, typer.Option(metavar="MARK", help="What stands between the targets in one cell.")
]
LabelColumns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME", help="The column of labels. For one a target, repeat it as NAME=TARGET."
    ),
]
Labels = Annotated[
    str | None,
    typer.Option(metavar="OLD=NEW,...", help="Rename or drop labels: pro=favor,unclear=drop."),
]
BlankLabels = Annotated[
    str | None,
    typer.Option(metavar="skip|unlabeled", help="Skip rows with no label, or train on their text."),
]
AnyLanguage = Annotated[
    bool,
    typer.Option("--any-language", help="Go on though the text isn't in the model's language."),
]
Articles = Annotated[bool, typer.Option("--articles", help="Split each row into its sentences.")]
ReportFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write report.html and results.json here.")
]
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


def coding(
    labels: str | None,
    blank_labels: str | None,
    targets: list[str] | None,
    separator: str | None,
    label_columns: list[str] | None,
) -> "Coding":
    from graphbias.data import labelled
    from graphbias.data.labels import parse_labels

    blank: Any = {None: "refuse", "unlabelled": "unlabeled"}.get(blank_labels, blank_labels)
    if blank not in ("refuse", "skip", "unlabeled"):
        raise UserError(f"--blank-labels is {blank_labels!r}. Give skip or unlabeled.")
    spread = labelled.Targets(targets or (), separator, label_columns or ())
    return labelled.Coding(parse_labels(labels), blank, spread)


def files_and_settings(words: list[str]) -> tuple[list[Path], list[str]]:
    """A word with an equals sign is a setting, unless a file has that name."""
    assignments = [word for word in words if "=" in word and not Path(word).exists()]
    return [Path(word) for word in words if word not in assignments], assignments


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
