"""``graphbias check``: what was read from the user's files, and what is wrong with it."""

import re
from typing import Annotated

import typer

from graphbias.cli import options
from graphs.support.errors import UserError


@options.reads_tables
def check(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE... [language=CODE]",
            help="Tables or folders of articles, and their language: en by default, or any.",
        ),
    ],
    labels: options.Labels = None,
    target: options.Targets = None,
    target_separator: options.TargetSeparator = None,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    label_column: options.LabelColumns = None,
    doc_id_column: options.DocIdColumn = None,
    split_column: options.SplitColumn = None,
    *,
    layout: options.Layout,
) -> None:
    """Show how files are read: columns, counts, lengths, duplicates, languages and overlap."""
    files, assignments = options.files_and_settings(words)
    language = "en"
    for word in assignments:
        if not (given := re.fullmatch("language=([a-z]{2}|any)", word)):
            raise UserError(
                f"{word} is no file, and the only setting here is the language: a two-letter "
                "code, as in language=de, or language=any."
            )
        language = given[1]
    if target and target_column:
        raise UserError("--target takes the place of a column. Give it or --target-column.")

    from graphbias.cli.console import out
    from graphbias.data.checking import check_files
    from graphbias.reports.check_tables import check_tables
    from graphbias.reports.terminal import renderables

    chosen = {"text": text_column, "target": target_column}
    found = check_files(
        files,
        chosen=chosen | {"doc_id": doc_id_column, "split": split_column},
        layout=layout,
        coding=options.coding(labels, None, target, target_separator, label_column),
        language=language,
    )
    out.print(*renderables(check_tables(found)), sep="\n")
    for file in found.files:
        file.language.refuse_if_mostly_other(str(file.path))
