"""A range of values as a Parquet file, in pieces, so that any length fits in memory."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from nimcore.base.jobs import Job
from nimcore.errors import BadInput
from nimcore.render.batches import Batch, parquet_pieces
from nimcore.render.ranges import Box
from nimcore.values.tables import PIECE, Table
from nimcore.values.views import axis_names


def parquet_file(
    columns: Mapping[str, Table], shape: tuple[int, ...], facts: Mapping[str, Any], job: Job
) -> Iterator[bytes]:
    """A row for each cell within `shape`. `facts` become the file's metadata, as text."""
    # With a saltus, the values past a table outgrow its type.
    grown = (name for name, table in columns.items() if table.period and table.period.saltus)
    kinds = {name: np.dtype(np.int64) for name in grown if shape[0] > len(columns[name])}
    return _file(columns, tuple(map(range, shape)), kinds, facts, job)


def range_parquet(table: Table, box: Box, facts: Mapping[str, Any]) -> Iterator[bytes]:
    """A row for each cell of `box`, with the smallest integer types that hold its numbers."""
    axes, name = axis_names(len(box)), table.game.value_kind.name
    largest = {axis: piles[-1] for axis, piles in zip(axes, box, strict=True)}
    if table.dtype.kind != "f":
        batches = _batches({name: table}, box, Job())
        largest[name] = max(int(np.ma.compressed(rows[name]).max(initial=0)) for rows in batches)
    if max(largest.values()) >> 64:
        raise BadInput("These values need more than the 64 bits that Parquet has.", "Ask for json.")
    kinds = {column: np.min_scalar_type(number) for column, number in largest.items()}
    return _file({name: table}, box, kinds, facts, Job())


def _batches(columns: Mapping[str, Table], box: Box, job: Job) -> Iterator[Batch]:
    shape = tuple(map(len, box))
    for first in range(0, count := math.prod(shape), PIECE):
        last = min(first + PIECE, count)
        places = np.unravel_index(np.arange(first, last), shape)
        cells = tuple(
            place.astype(np.uint64 if axis[-1] >> 63 else np.int64) + axis.start
            for place, axis in zip(places, box, strict=True)
        )
        batch = dict(zip(axis_names(len(box)), cells, strict=True))
        for name, table in columns.items():
            values = table[cells if cells[1:] else box[0][first:last]]
            absent = table.invalid is not None and values == table.invalid
            batch[name] = np.ma.masked_array(values, absent)
        yield batch
        job.report(last, count)


def _file(
    columns: Mapping[str, Table],
    box: Box,
    kinds: Mapping[str, Any],
    facts: Mapping[str, Any],
    job: Job,
) -> Iterator[bytes]:
    """Yield the file's bytes. The columns named in `kinds` are converted to the types there."""
    batches = (
        {name: array.astype(kinds.get(name, array.dtype)) for name, array in batch.items()}
        for batch in _batches(columns, box, job)
    )
    # Heaps count up by one, so storing their differences takes almost no room.
    counted = dict.fromkeys(axis_names(len(box)), "DELTA_BINARY_PACKED")
    return parquet_pieces(batches, facts, use_dictionary=list(columns), column_encoding=counted)
