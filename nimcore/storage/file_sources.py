"""The values in a large file, which another program may overwrite, cut short or delete.

A mapped file that is cut short kills its reader with SIGBUS, and one that is overwritten gives
the other file's bytes. nimcore only ever replaces a file whole, but `cp` does both.
"""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.atomic import reporting
from nimcore.errors import StoreError
from nimcore.storage.open_files import Stamp, changed, stamp
from nimcore.values.sources import ArraySource, Source, take_in_order

# In cells. A lookup reads near its heaps and near heap 0, so a few small blocks serve it.
_BLOCK, _BLOCKS_KEPT = 1 << 14, 256
# A batch reads the span of its cells in each block of this many.
_BATCH_BLOCK = 1 << 17
_PIECE = 1 << 22

# Reads the file's cells, in C order, from a start to before a stop.
_Span: TypeAlias = Callable[[int, int], Values]
# Given that, and the shape of the file's table, makes some values.
_Work: TypeAlias = Callable[[_Span, tuple[int, ...]], Values]


class Extent(NamedTuple):
    """Where a plain dataset lies, in one version of a file."""

    stamp: Stamp
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class MappedSource(ArraySource):
    """The quickest, and it outlives its file's name. It looks at the file before each read,
    which leaves a moment in which `cp` could still strike."""

    def __init__(self, values: Values, path: Path, version: Stamp) -> None:
        super().__init__(values)
        del self.item
        self._path, self._version = os.fspath(path), version

    def whole(self) -> Values:
        self._check()
        return super().whole()

    def item(self, heap: int) -> Any:
        self._check()
        return self._cells.item(heap)

    def take(self, cells: tuple[Values, ...]) -> Values:
        self._check()
        return super().take(cells)

    def read(self, start: int, stop: int) -> Values:
        self._check()
        return super().read(start, stop)

    def select(self, index: tuple[Any, ...]) -> Values:
        self._check()
        return super().select(index)

    def _check(self) -> None:
        with suppress(OSError):  # a file that has lost its name is safe from `cp`
            if self._version.was_rewritten(stamp(os.stat(self._path))):
                raise StoreError(f"{self._path} was overwritten while it was open. Load it again.")


class FileSource(Source):
    """For readers that live long. It holds nothing open, and gives out only bytes that it read
    from a file that stayed as it was.

    `relocate` finds the same game's values in the file that has taken its place.
    """

    def __init__(self, path: Path, extent: Extent, relocate: Callable[[Stamp], Extent]) -> None:
        self.shape, self.dtype = extent.shape, extent.dtype
        self._path, self.extent, self._relocate = path, extent, relocate
        self._blocks: dict[int, Values] = {}

    def read(self, start: int, stop: int) -> Values:
        number, first = divmod(start, _BLOCK)
        if first + stop - start > _BLOCK:
            return self._reading(_cells(start, stop))
        if (block := self._blocks.get(number)) is None:
            block = self._reading(_cells(start - first, min(start - first + _BLOCK, self.shape[0])))
            if len(self._blocks) >= _BLOCKS_KEPT:
                self._blocks = {}
            self._blocks[number] = block
        return block[first : first + stop - start]

    def take(self, cells: tuple[Values, ...]) -> Values:
        def gather(span: _Span, shape: tuple[int, ...]) -> Values:
            flat = np.asarray(np.ravel_multi_index(cells, shape))
            return take_in_order(span, flat, self.dtype, _BATCH_BLOCK)

        return self._reading(gather)

    def select(self, index: tuple[Any, ...]) -> Values:
        is_box = self.shape[1:] and all(isinstance(part, int | slice) for part in index)
        if not is_box or not isinstance(index[0], slice):
            return super().select(index)
        own = tuple(map(slice, self.shape[1:]))

        def by_rows(span: _Span, shape: tuple[int, ...]) -> Values:
            width = math.prod(shape[1:])
            picked = np.empty(np.broadcast_to(0, self.shape)[index].shape, self.dtype)
            for place, row in enumerate(range(self.shape[0])[index[0]]):
                cells = span(row * width, (row + 1) * width).reshape(shape[1:])
                picked[place] = cells[own][index[1:]]
            return picked

        return self._reading(by_rows)

    def pieces(self) -> Iterator[Values]:
        """All the cells of the file, in its order."""
        count = math.prod(self.extent.shape)
        for start in range(0, count, _PIECE):
            yield self._once(_cells(start, min(start + _PIECE, count)))

    def _reading(self, work: _Work) -> Values:
        with suppress(StoreError):
            return self._once(work)
        extent = self._relocate(self.extent.stamp)
        is_as_long = len(extent.shape) == len(self.shape) and all(
            new >= old for new, old in zip(extent.shape, self.shape, strict=True)
        )
        if not is_as_long or not np.can_cast(self.dtype, extent.dtype):
            raise changed(self._path)
        self.extent = extent
        return self._once(work)

    def _once(self, work: _Work) -> Values:
        extent = self.extent
        with reporting(f"read {self._path}"), open(self._path, "rb", buffering=0) as file:

            def span(start: int, stop: int) -> Values:
                cells = np.empty(stop - start, extent.dtype)
                file.seek(extent.offset + start * cells.itemsize)
                left = cells.view(np.uint8).data
                while left and (count := file.readinto(left)):
                    left = left[count:]
                if left:
                    raise changed(self._path)
                return cells.astype(self.dtype, copy=False)

            values = work(span, extent.shape)
            if stamp(os.fstat(file.fileno())) != extent.stamp:
                raise changed(self._path)
        values.flags.writeable = False
        return values


def _cells(start: int, stop: int) -> _Work:
    return lambda span, _: span(start, stop)
