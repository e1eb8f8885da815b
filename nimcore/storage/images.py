"""The bytes of an HDF5 file, in order and from any place, without the file."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nimcore.base.arrays import Stack, Values
from nimcore.base.atomic import replacing, write_pieces

# This many bytes are hashed or written at a time, so that Ctrl-C is heard in between.
_CHUNK = 1 << 24


def raw_pieces(values: Values | Stack) -> Iterator[memoryview]:
    if isinstance(values, Stack):
        for row in values.rows:
            yield from raw_pieces(np.asarray(row, values.dtype))
        return
    flat, step = values.reshape(-1), _CHUNK // values.itemsize
    for start in range(0, len(flat), step):
        piece = np.ascontiguousarray(flat[start : start + step], flat.dtype.newbyteorder("<"))
        yield piece.view(np.uint8).data


class Layout(io.RawIOBase):
    """A file that only remembers what was written where."""

    def __init__(self) -> None:
        self._writes: list[tuple[int, bytes]] = []
        self._place = self.size = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self.size)[whence]
        return self._place

    def write(self, data: Any) -> int:
        self._writes.append((self._place, bytes(data)))
        self._place += len(data)
        self.size = max(self.size, self._place)
        return len(data)

    def readinto(self, buffer: Any) -> int:
        start, view = self._place, memoryview(buffer)
        view[:] = bytes(len(view))
        for place, data in self._writes:
            first, last = max(place, start), min(place + len(data), start + len(view))
            if first < last:
                view[first - start : last - start] = data[first - place : last - place]
        self._place += len(view)
        return len(view)

    def truncate(self, size: int | None = None) -> int:
        self.size = self._place if size is None else size
        return self.size


class Image:
    """A whole file: the `datasets`, by their offsets, amid what HDF5 wrote into a `layout`."""

    def __init__(self, layout: Layout, datasets: dict[int, Values | Stack], sha256: str) -> None:
        self.length, self.sha256, done = layout.size, sha256, 0
        # Each run of values, with its bytes and its type. It may be on disk until it is read.
        self._runs: list[tuple[ArrayLike, int, np.dtype[Any]]] = []
        for offset, values in sorted(datasets.items()):
            self._add_layout(layout, done, offset)
            if not isinstance(values, Stack):
                values = Stack([values], values.size, values.dtype)
            for number, row in enumerate(values.rows):
                cells = min(values.length, values.size - number * values.length)
                self._runs.append((row, cells * values.itemsize, values.dtype))
            done = offset + values.nbytes
        self._add_layout(layout, done, self.length)

    def pieces(self, start: int = 0) -> Iterator[memoryview]:
        for values, nbytes, kind in self._runs:
            if start >= nbytes:
                start -= nbytes
                continue
            for piece in raw_pieces(np.asarray(values, kind)):
                if start < len(piece):
                    yield piece[start:]
                start = max(start - len(piece), 0)

    def save(self, path: Path, draft: Path) -> None:
        with replacing(path, draft) as file:
            write_pieces(file, self.pieces())

    def _add_layout(self, layout: Layout, start: int, stop: int) -> None:
        between = np.empty(stop - start, np.uint8)
        layout.seek(start)
        layout.readinto(between)
        self._runs.append((between, len(between), between.dtype))
