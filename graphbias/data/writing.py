"""Writing tables a chunk at a time, whole or not at all."""

import csv
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pandas as pd

from graphbias.data.formats.formulas import as_inert
from graphbias.data.formats.parquet import parquet_writer
from graphbias.data.messages import explained
from graphbias.data.printable import printable
from graphbias.data.values import as_values, spell, to_json
from graphs.support.atomic import atomic_path
from graphs.support.errors import UserError

Write = Callable[[pd.DataFrame], None]


@contextmanager
def table_writer(path: str | Path | None) -> Iterator[Write]:
    """Yield a function that appends a chunk of rows. All chunks have the same columns.

    The suffix sets the format, and the file appears when the block ends without an error.
    ``None`` is CSV in UTF-8 on standard output.
    """
    if path is None:
        yield _delimited(to_standard_output, ",", as_inert if _redirected_to_file() else str)
        return
    path = Path(path)
    check_writable(path)
    writer = _WRITERS[path.suffix.lower()]
    with ExitStack() as stack:
        with explained(path, "written"):
            append = stack.enter_context(writer(stack.enter_context(atomic_path(path))))

        def write(chunk: pd.DataFrame) -> None:
            with explained(path, "written"):
                append(chunk)

        # The caller's own errors are not about this file, so they pass as they are.
        yield write
        with explained(path, "written"):
            stack.close()


def check_writable(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a file, such as {path / 'rows.csv'}.")
    if path.suffix.lower() not in _WRITERS:
        raise UserError(
            f"{path} doesn't end in the suffix of a table format that can be written.\n"
            f"The choices are: {', '.join(_WRITERS)}."
        )


def to_standard_output(text: str) -> None:
    """Exactly as it is, but on a terminal, which would obey the escape codes in it."""
    text = printable(text) if sys.stdout.isatty() else text
    # The text layer would use the console's encoding, and change line ends on Windows.
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    else:
        sys.stdout.write(text)


def _redirected_to_file() -> bool:
    """As by ``> out.csv``, which a spreadsheet may open. A pipe leads to a program instead."""
    try:
        return stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    except OSError:
        return False


class _Lines(list[str]):
    """Collects the rows of a CSV writer, which quotes both CR and LF only if rows end in both."""

    def write(self, row: str) -> None:
        self.append(row.removesuffix("\r\n") + "\n")


def _delimited(put: Callable[[str], object], delimiter: str, escape: Callable[[str], str]) -> Write:
    started = False

    def write(chunk: pd.DataFrame) -> None:
        nonlocal started
        lines = _Lines()
        writer = csv.writer(lines, delimiter=delimiter)
        if not started:
            writer.writerow(escape(spell(name)) for name in chunk.columns)
            started = True
        columns = (map(escape, map(spell, as_values(column))) for _, column in chunk.items())
        writer.writerows(zip(*columns, strict=True))
        put("".join(lines))

    return write


@contextmanager
def _delimited_writer(path: Path, delimiter: str) -> Iterator[Write]:
    with path.open("w", encoding="utf-8", newline="") as file:
        yield _delimited(file.write, delimiter, as_inert)


@contextmanager
def _json_writer(path: Path, *, array: bool) -> Iterator[Write]:
    with path.open("w", encoding="utf-8", newline="") as file:
        separator = "\n"

        def write(chunk: pd.DataFrame) -> None:
            nonlocal separator
            names = list(chunk.columns)
            for row in zip(*(as_values(chunk[name]) for name in names), strict=True):
                record = to_json(dict(zip(names, row, strict=True)))
                file.write(separator + record if array else record + "\n")
                separator = ",\n"

        file.write("[" if array else "")
        yield write
        file.write("\n]\n" if array else "")


def _xlsx(path: Path) -> AbstractContextManager[Write]:
    from graphbias.data.formats.xlsx import xlsx_writer  # openpyxl is slow to import.

    return xlsx_writer(path)


_WRITERS: dict[str, Callable[[Path], AbstractContextManager[Write]]] = {
    ".csv": partial(_delimited_writer, delimiter=","),
    ".tsv": partial(_delimited_writer, delimiter="\t"),
    ".jsonl": partial(_json_writer, array=False),
    ".json": partial(_json_writer, array=True),
    ".parquet": parquet_writer,
    ".xlsx": _xlsx,
}
