"""Results as Markdown, LaTeX and CSV."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from graphbias.data.formats.formulas import as_inert_table
from graphbias.evaluation.differences import Difference
from graphbias.evaluation.results import Result, Summary
from graphbias.reports.table import Table, one_line

# Brackets make a link only before "(" or ":", and an underscore inside a word is plain. Leaving
# the rest of them alone keeps intervals and metrics readable in the source.
_MARKDOWN = re.compile(r"[\\`*<>|&~$#]|(?<=\])[(:]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    # In braces, these aren't read as options of the line break before them.
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "→": r"$\rightarrow$",
        "†": r"$^\dagger$",
        "‡": r"$^\ddagger$",
        "–": "--",
    }
)
_CSV_COLUMNS = (
    *("kind", "run", "variant", "encoder", "transductive", "missing_cells", "metric", "split"),
    *("value", "sd", "seeds", "low", "high"),
    *("against", "better", "worse", "t", "p", "p_holm", "gnn_weight"),
)


def markdown(tables: Iterable[Table]) -> str:
    return "\n".join(line for table in tables for line in _markdown(table))


def latex(tables: Iterable[Table]) -> str:
    lines = (line for table in tables for line in _latex(table))
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines])


def csv(summary: Summary, differences: list[Difference]) -> str:
    """Unrounded, from 0 to 1: a row for each split's score, each mean and each difference."""
    records = [record for result in summary.results for record in _scores(result, summary)]
    for one in differences:
        low, high = one.interval or (None, None)
        better, worse = one.discordant or (None, None)
        records.append(
            _record("difference", one.result, value=one.value, against=one.against.name)
            | {"low": low, "high": high, "better": better, "worse": worse, "t": one.t}
            | {"p": one.p, "p_holm": one.p_holm}
        )
    table = as_inert_table(pd.DataFrame(records, columns=_CSV_COLUMNS))
    table["metric"] = summary.metric
    table = table.astype(dict.fromkeys(("seeds", "better", "worse"), "Int64"))
    return table.to_csv(index=False, lineterminator="\n")


def _markdown(table: Table) -> Iterator[str]:
    def text(value: object) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", one_line(str(value)))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    others = len(table.columns) - 1
    yield f"### {text(table.title)}\n"
    yield line(map(text, table.columns))
    yield line([":--", *["--:"] * others])
    for heading, rows in table.sections().items():
        if heading:
            yield line([f"*{text(heading)}*", *[""] * others])
        yield from (line(map(text, [row.name, *row.entries])) for row in rows)
    yield ""
    yield from (f"{text(note)}\n" for note in table.notes)


def _latex(table: Table) -> Iterator[str]:
    def text(value: object) -> str:
        escaped = re.sub("-(?=-)", "-\0", one_line(str(value))).translate(_LATEX)
        return escaped.replace("\0", "{}")  # or two hyphens would join into a dash

    def number(value: object) -> str:
        return re.sub(r"-(?=\d)", "$-$", text(value))

    yield from (r"\begin{table}", r"\centering\small")
    yield rf"\begin{{tabular}}{{l{'r' * (len(table.columns) - 1)}}}"
    yield r"\toprule"
    yield " & ".join(map(text, table.columns)) + r" \\"
    for heading, rows in table.sections().items():
        yield r"\midrule"
        if heading:
            yield rf"\multicolumn{{{len(table.columns)}}}{{l}}{{\emph{{{text(heading)}}}}} \\"
        yield from (
            " & ".join([text(row.name), *map(number, row.entries)]) + r" \\" for row in rows
        )
    yield from (r"\bottomrule", r"\end{tabular}")
    yield rf"\caption{{{text(' '.join([f'{table.title}.', *table.notes]))}}}"
    yield "\\end{table}\n"


def _scores(result: Result, summary: Summary) -> Iterator[dict[str, Any]]:
    low, high = result.interval or (None, None)
    rows: list[tuple] = []
    for split in summary.splits:
        about = {"split": split, "gnn_weight": result.gnn_weights.get(split)}
        rows.append(("split", result.on(split, summary.metric), about))
    rows.append(("mean", result.overall(summary.metric), {"low": low, "high": high}))
    for kind, spread, more in rows:
        values = asdict(spread) if spread else {"mean": None, "seeds": 0}
        yield _record(kind, result, value=values.pop("mean"), **values, **more)


def _record(kind: str, result: Result, **values: Any) -> dict[str, Any]:
    return {
        "kind": kind,
        "run": result.run.manifest["name"],
        "variant": result.name,
        "encoder": result.encoder,
        "transductive": result.transductive,
        "missing_cells": len(result.planned) - len(result.finished),
        "gnn_weight": result.gnn_weight,
    } | values
