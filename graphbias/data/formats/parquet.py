"""Reading and writing Parquet files."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphbias.data.formats.grid import check_distinct
from graphbias.data.limits import check_columns
from graphbias.data.values import as_values, spell
from graphs.support import progress
from graphs.support.errors import UserError

_NO_COMMON_TYPE = (pa.ArrowException, OverflowError, TypeError)


def read_parquet(path: Path, rows: int, most_bytes: int) -> Iterator[pd.DataFrame]:
    """At least one chunk, in Arrow's types, which keep whole numbers whole beside a gap."""
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            check_distinct(file.schema_arrow.names, str(path))
            check_columns(len(file.schema_arrow), path)
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                if group.total_byte_size > most_bytes:
                    rows = min(rows, 1 + most_bytes * group.num_rows // group.total_byte_size)
            empty = [file.schema_arrow.empty_table()]
            for batch in file.iter_batches(rows) if file.metadata.num_rows else empty:
                yield batch.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path} is damaged or isn't a Parquet file: {error}") from None


@contextmanager
def parquet_writer(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Write chunks as one file.

    A column has one type, which is known only after the last chunk: one that starts with gaps
    may go on with numbers. So the chunks wait on disk until then.
    """
    with TemporaryFile(dir=path.parent) as spool:
        sizes: list[int] = []
        types: dict[str, set[pa.DataType]] = {}
        mixed: set[str] = set()

        def column(series: pd.Series) -> pa.Array:
            if series.dtype != object:
                return pa.array(series)
            values = as_values(series)
            kinds = {type(value) for value in values if value is not None}
            # Arrow would turn True into 1.0 beside a float, and give objects each other's keys.
            if len(kinds) <= 1 or kinds == {int, float}:
                with suppress(*_NO_COMMON_TYPE):
                    array = pa.array(values)
                    if "struct<" not in str(array.type):
                        return array
            mixed.add(str(series.name))
            return _text(values)

        def write(chunk: pd.DataFrame) -> None:
            table = pa.table({name: column(chunk[name]) for name in chunk.columns})
            for field in table.schema:
                types.setdefault(field.name, set()).add(field.type)
            start = spool.tell()
            with pa.ipc.new_stream(spool, table.schema) as stream:
                stream.write_table(table)
            sizes.append(spool.tell() - start)

        def spooled() -> Iterator[pa.Table]:
            spool.seek(0)
            return (pa.ipc.open_stream(spool.read(size)).read_all() for size in sizes)

        yield write
        common = {}
        for name, seen in types.items():
            try:
                schemas = [pa.schema({name: kind}) for kind in seen]
                common[name] = pa.unify_schemas(schemas, promote_options="permissive")[0].type
                for table in spooled() if len(seen) > 1 else ():
                    table[name].cast(common[name])  # a large whole number fits no float
            except _NO_COMMON_TYPE:
                mixed.add(name)
            if name in mixed:
                common[name] = pa.string()
                progress.note(f"{path.name} has {name} as text: no one type holds its values.")
        with pq.ParquetWriter(path, pa.schema(common)) as file:
            for table in spooled():
                columns = {
                    name: _text(table[name].to_pylist()) if name in mixed else table[name]
                    for name in common
                }
                file.write_table(pa.table(columns).cast(file.schema))


def _text(values: list[object]) -> pa.Array:
    return pa.array([None if value is None else spell(value) for value in values], pa.string())
