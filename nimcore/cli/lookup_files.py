"""`lookup --from-file`: the answers for a file of positions, in memory that does not grow."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

import numpy as np

from nimcore.answers.many import answer_many, naming_rows, position_array
from nimcore.answers.many.blocks import holding, row_name
from nimcore.base.arrays import Values
from nimcore.base.atomic import reporting
from nimcore.base.machine import thread_count
from nimcore.base.outputs import STDOUT, format_of, output_path
from nimcore.engine.supply import QUICK_STEPS, Supply
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.render.batches import Batch, arrow, spool_folder, write_batches
from nimcore.textfiles.lines import file_name, reading
from nimcore.textfiles.position_files import NumberedRows, heap_columns, text_positions

# About this many heaps are read and answered at a time.
_CELLS = 1 << 20


def answer_file(
    game: Game, file: str, output: str | None, moves: bool, threads: int | None, store: str | None
) -> None:
    """Write the answers to `output`, or as CSV to stdout. After an error nothing is written."""
    path, source = output_path(output), Path(file).expanduser()
    form = "csv" if path is STDOUT else format_of(path, ("npz", "csv", "parquet"))
    if form == "parquet":
        arrow()
    if source.is_file() and path.is_file() and source.samefile(path):
        raise BadInput(f"The output {path} is the file of positions.", "Name another.")
    read = {".npy": _npy_positions, ".parquet": _parquet_positions}.get(source.suffix.lower())
    pieces = read(source) if read else _gathered(text_positions(file))
    supply, threads, is_checked = Supply(store, threads), thread_count(threads), True

    def name(numbers: Sequence[int], row: int) -> str:
        place = row_name(numbers[row]).lower() if read else f"line {numbers[row]}"
        return f"{file_name(file)}, {place}"

    with ExitStack() as stack:
        with reporting(f"write {path}"):
            spool = _Spool(stack.enter_context(tempfile.TemporaryFile(dir=spool_folder(path))))
        for given, numbers in pieces:
            with naming_rows(partial(name, numbers)):
                rows = position_array(given)
                found = answer_many(game, rows, supply, moves, threads=threads, steps=QUICK_STEPS)
            batch, is_checked = found.arrays(), is_checked and found.checked
            if form == "npz":
                del batch["pile"]
            elif form == "csv":
                batch["wins"] = found.wins.view(np.uint8)
            spool.add(batch)
        write_batches(path, form, spool.batches(), {"game": game.spec, "checked": is_checked})


class _Spool:
    """Batches wait in `file`, since a later one may need more columns or a wider type."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self._count = file, 0
        # For each array that every batch has, this is its type and its number of columns.
        self._shapes: dict[str, tuple[np.dtype[Any], int]] = {}

    def add(self, batch: Batch) -> None:
        if not self._count:
            self._shapes = {name: (array.dtype, 0) for name, array in batch.items()}
        self._shapes = {
            name: (holding(dtype, batch[name]), max([width, *batch[name].shape[1:]]))
            for name, (dtype, width) in self._shapes.items()
            if name in batch
        }
        with reporting("write a temporary file"):
            pickle.dump(batch, self.file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def batches(self) -> Iterator[Batch]:
        self.file.seek(0)
        for _ in range(self._count):
            batch = pickle.load(self.file)
            yield {name: _fitted(name, batch[name], *shape) for name, shape in self._shapes.items()}


def _fitted(name: str, array: Values, dtype: np.dtype[Any], width: int) -> Values:
    if width:
        no_heap = -1 if name == "to_kinds" else 0
        array = np.pad(array, ((0, 0), (0, width - array.shape[1])), constant_values=no_heap)
    return array.astype(dtype, copy=False)


def _gathered(pieces: Iterator[NumberedRows]) -> Iterator[NumberedRows]:
    """Join the short pieces in which text is read, since each batch must seek its table anew."""
    arrays: list[Values] = []
    numbers: list[int] = []
    for rows, lines in pieces:
        arrays.append(np.array(rows, object) if isinstance(rows, list) else rows)
        numbers += lines
        if len(numbers) * len(rows[0]) >= _CELLS // 4:
            yield np.concatenate(arrays), numbers
            arrays, numbers = [], []
    if arrays:
        yield np.concatenate(arrays), numbers


def _npy_positions(path: Path) -> Iterator[NumberedRows]:
    for start in count(0, step := _CELLS // max([1, *_mapped(path).shape[1:2]]) or 1):
        # The file is mapped anew for each piece, so that what was read does not stay in memory.
        rows = np.array(np.atleast_1d(_mapped(path))[start : start + step])
        if len(rows) or not start:
            yield rows, range(start, start + step)
        if len(rows) < step:
            return


def _mapped(path: Path) -> Values:
    with reading(path, "Name an array of integers from numpy.save."):
        return np.lib.format.open_memmap(path, "r")


def _parquet_positions(path: Path) -> Iterator[NumberedRows]:
    pyarrow, start = arrow(), 0
    with reading(path, "Name a Parquet file."):
        file = pyarrow.parquet.ParquetFile(path, buffer_size=_CELLS, pre_buffer=False)
        names = file.schema_arrow.names
        names = [names[at] for at in heap_columns(names, str(path))]
        if not file.metadata.num_rows:
            yield np.zeros((0, len(names)), np.int64), []
        for batch in file.iter_batches(_CELLS // len(names) or 1, columns=names):
            columns = [column.to_numpy(zero_copy_only=False) for column in batch.columns]
            types = {column.dtype for column in columns}
            if all(kind.kind in "iu" for kind in types) and np.result_type(*types).kind in "iu":
                rows: Any = np.column_stack(columns)
            else:  # As lists, a missing cell keeps its row, and one column may hold the positions.
                lists = [column.to_pylist() for column in batch.columns]
                rows = list(zip(*lists, strict=True)) if lists[1:] else lists[0]
            yield rows, range(start, start := start + len(batch))
