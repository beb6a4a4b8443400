"""A few of a user's rows, for the terminal."""

import pandas as pd
from rich import box
from rich.table import Table
from rich.text import Text

from graphbias.data.values import as_text
from graphbias.reports.table import one_line

_LONGEST = 240


def row_table(rows: pd.DataFrame) -> Table:
    rows = rows.round(2)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in rows.columns:
        table.add_column(Text(one_line(str(name))), overflow="fold")
    for cells in zip(*(as_text(rows[name]) for name in rows.columns), strict=True):
        table.add_row(*(Text(one_line(c[:_LONGEST] + "…" * (len(c) > _LONGEST))) for c in cells))
    return table
