"""``graphbias explain``: a page that shows what a model made of each text."""

from itertools import chain, islice
from pathlib import Path
from typing import Annotated

import typer

from graphbias.cli import options
from graphbias.models.folders import find_model
from graphs.support.atomic import refuse_overwriting
from graphs.support.errors import UserError


@options.reads_tables
def explain(
    model: options.Model,
    file: options.Texts,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML page to write.")],
    target: options.Targets = None,
    target_separator: options.TargetSeparator = None,
    articles: options.Articles = False,
    limit: Annotated[int, typer.Option(min=1, help="The most documents to show.")] = 100,
    text_column: options.TextColumn = None,
    target_column: options.TargetColumn = None,
    doc_id_column: options.DocIdColumn = None,
    any_language: options.AnyLanguage = False,
    device: options.Device = "auto",
    *,
    layout: options.Layout,
) -> None:
    """Show each text with its prediction, marked words and sentences, and weighted graph."""
    folder = find_model(model)
    options.check_input(file, out)
    refuse_overwriting([out], [file, folder])
    if out.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The explanation is a web page. End {out.name} with .html.")

    from graphbias.data.formats.articles import is_articles
    from graphbias.data.targets import Targets
    from graphbias.inference.explaining import explanations, named_documents
    from graphbias.inference.files import read_portions, splitter_of
    from graphbias.inference.validation import validate
    from graphbias.models.storage import load
    from graphbias.reports.explain_page import write_explanation
    from graphs.support import progress

    targets = Targets(target or (), target_separator)
    fitted = load(model, device=device)
    split = articles or (fitted.by_sentence and is_articles(file, layout))
    chosen = {"text": text_column, "target": target_column, "doc_id": doc_id_column}
    validate(fitted, file, chosen, targets, split=split, layout=layout, any_language=any_language)
    roles, splitter = (fitted.required, fitted.optional), splitter_of(fitted) if split else None
    portions = progress.quietly(
        read_portions(
            file, *roles, chosen=chosen, targets=targets, splitter=splitter, layout=layout
        )
    )
    found = chain.from_iterable(named_documents(fitted, portion) for portion in portions)
    shown = explanations(fitted, list(islice(found, limit)))
    write_explanation(out, shown, file.name, with_graphs=fitted.featurizer_.builder is not None)
    more = f" It shows the first {limit} documents: raise --limit for more." * any(islice(found, 1))
    progress.note(f"Wrote {out}.{more}")
