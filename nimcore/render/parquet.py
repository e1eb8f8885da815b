"""A range of values as a Parquet file, in pieces, so that any length fits in memory."""

import io
import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from nimcore.base.columns import cell
from nimcore.base.extras import extra
from nimcore.base.jobs import Job
from nimcore.values.tables import PIECE, Table
from nimcore.values.views import axis_names


def arrow() -> Any:
    extra("pyarrow.parquet", "Parquet", "nimcore[parquet]")
    return extra("pyarrow", "Parquet", "nimcore[parquet]")


def parquet_file(
    columns: Mapping[str, Table], shape: tuple[int, ...], facts: Mapping[str, Any], job: Job
) -> Iterator[bytes]:
    """A row for each cell within `shape`. `facts` become the file's metadata, as text."""
    pyarrow, sink, axes = arrow(), io.BytesIO(), axis_names(len(shape))
    kinds = dict.fromkeys(axes, np.dtype(np.int64))
    kinds |= {name: table.dtype for name, table in columns.items()}
    schema = pyarrow.schema(
        [(name, pyarrow.from_numpy_dtype(kind)) for name, kind in kinds.items()],
        {name: cell(fact, "") for name, fact in facts.items() if fact is not None},
    )
    # Heaps count up by one, so their differences take no room.
    counted = dict.fromkeys(axes, "DELTA_BINARY_PACKED")
    writer = pyarrow.parquet.ParquetWriter(
        sink, schema, use_dictionary=list(columns), column_encoding=counted
    )
    with writer:
        for first in range(0, count := math.prod(shape), PIECE):
            numbers = range(first, min(first + PIECE, count))
            cells = np.unravel_index(np.arange(numbers.start, numbers.stop), shape)
            arrays = list(cells)
            for table in columns.values():
                values = table[cells if cells[1:] else numbers]
                absent = None if table.invalid is None else values == table.invalid
                arrays.append(pyarrow.array(values, mask=absent))
            writer.write_table(pyarrow.table(arrays, schema=schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
            job.report(numbers.stop, count)
    yield sink.getvalue()
