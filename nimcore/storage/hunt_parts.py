"""The folder beside a hunt's file, which holds what a checkpoint need not write again.

Each part is raw values under the name of their checksum, so it is written once and never changes.
"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from nimcore.base.arrays import Stack, Values
from nimcore.base.atomic import discard, replacing, reporting, write_pieces
from nimcore.base.machine import disk_used, usable_cores
from nimcore.errors import DamagedTable
from nimcore.storage.envelope import checksum
from nimcore.storage.images import raw_pieces
from nimcore.values.hunts import Hunt, Part, Waypoint

# Fewer new bytes than this stay in the hunt's own file, where they cost no sync of their own.
PART_BYTES = 1 << 22
# A part holds at most this many heaps of the prefix.
_MOST_PART = 1 << 24
_MOST_WRITERS = 4
# A hunt whose prefix has at most this many values stays in memory, and is one file between runs.
MOST_WHOLE_PREFIX = 1 << 26


def is_large(prefix_length: int) -> bool:
    return prefix_length > MOST_WHOLE_PREFIX


def stays_on_disk(prefix_length: int, window_bytes: int) -> bool:
    """Whether a hunt's windows are read only when they are wanted. Each is then a part."""
    return is_large(prefix_length) and window_bytes >= PART_BYTES


@dataclass(frozen=True)
class StoredValues:
    """A part, or a row of a whole file. It is read and checked each time that NumPy asks."""

    path: Path
    part: Part
    largest: int
    offset: int = 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Values:
        self.check_size()
        with reporting(f"read {self.path}"):
            kind = f"<u{self.part.item_size}"
            values = np.fromfile(self.path, kind, self.part.cells, offset=self.offset)
        if checksum(values) != self.part.sha256 or values.max() > self.largest:
            raise self._damaged("does not match its checksum")
        return values.astype(dtype or kind[1:], copy=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the values, since it may not have the file."""
        return np.asarray, (np.asarray(self),)

    def check_size(self) -> None:
        with reporting(f"read {self.path}"):
            if not self.path.is_file():
                raise self._damaged("is missing")
            if self.path.stat().st_size < self.offset + self.part.cells * self.part.item_size:
                raise self._damaged("is cut short")

    def _damaged(self, fault: str) -> DamagedTable:
        return DamagedTable(
            f"A hunt is damaged: {self.path} {fault}.",
            "If it is running, just ask again. If it was copied, copy the folder beside its file "
            "too. Else move the file away and hunt again.",
        )


def parts_folder(path: Path) -> Path:
    return path.with_suffix(".parts")


def files_with_parts(path: Path) -> list[Path]:
    """The file at `path` and its parts, those that exist. Only a hunt has any parts."""
    parts = sorted(parts_folder(path).glob("*.raw")) if path.name.endswith(".hunt.h5") else []
    return [file for file in (path, *parts) if os.path.exists(file)]


def bytes_on_disk(path: Path) -> int:
    return disk_used(files_with_parts(path))


def stored(path: Path, part: Part, largest: int) -> StoredValues:
    """The values in one `part` of the hunt at `path`."""
    return StoredValues(_file(path, part), part, largest)


def write_parts(hunt: Hunt, path: Path) -> Hunt:
    """Write each new piece of the prefix and batch of windows that is large enough for a part.

    The result lists all its parts, and no longer holds its large windows in memory.
    """
    # The parts of a hunt from elsewhere may have namesakes here, which nobody has checked.
    kept = [part for part in hunt.parts if hunt.path == path and _file(path, part).exists()]
    # The parts in order. A part that is still to be written stands as its key in `new`: the
    # first heap of a piece of the prefix, or the heaps of a batch of windows.
    planned: list[Part | tuple[int, ...] | int] = []
    new: dict[tuple[int, ...] | int, Values | Stack] = {}
    done = 0
    for part in hunt.parts:
        if part.heaps or part not in kept or done + part.cells > len(hunt.prefix):
            break
        planned.append(part)
        done += part.cells
    while hunt.prefix[done:].nbytes >= PART_BYTES:
        planned.append(done)
        new[done] = piece = hunt.prefix[done : done + _MOST_PART]
        done += len(piece)
    for points, old in _batches(hunt, {part.heaps[0]: part for part in kept if part.heaps}):
        planned.append(old or (heaps := tuple(point.heap for point in points)))
        if not old:
            windows = [point.window for point in points]
            new[heaps] = Stack(windows, hunt.window_length, hunt.prefix.dtype)

    def write(number: int, key: tuple[int, ...] | int) -> Part:
        values, heaps = new[key], () if isinstance(key, int) else key
        part = Part(checksum(values), values.size, values.itemsize, heaps)
        with reporting(f"write {parts_folder(path)}"):
            parts_folder(path).mkdir(exist_ok=True)
        with replacing(_file(path, part), parts_folder(path) / f"{number}.draft") as file:
            write_pieces(file, raw_pieces(values))
        return part

    # The hunt's own threads are idle during a checkpoint, so their cores are free for writing.
    pool = ThreadPoolExecutor(min(usable_cores(), _MOST_WRITERS), "nimcore-writer")
    try:
        written = dict(zip(new, pool.map(write, count(), new), strict=True))
    finally:
        pool.shutdown(cancel_futures=True)
    parts = [one if isinstance(one, Part) else written[one] for one in planned]
    if not is_large(len(hunt.prefix)):
        return replace(hunt, parts=tuple(parts))
    alone = {part.heaps[0]: stored(path, part, hunt.max) for part in parts if is_one_window(part)}
    waypoints = tuple(Waypoint(heap, alone.get(heap, window)) for heap, window in hunt.waypoints)
    return replace(hunt, parts=tuple(parts), waypoints=waypoints)


def is_one_window(part: Part) -> bool:
    return len(part.heaps) == 1 and part.cells * part.item_size >= PART_BYTES


def _batches(hunt: Hunt, known: dict[int, Part]) -> Iterator[tuple[list[Waypoint], Part | None]]:
    """Waypoints in order, each batch with its part if it has one. Small last ones are left out."""
    enough = -(-PART_BYTES // (hunt.window_length * hunt.prefix.itemsize))
    points = [*hunt.waypoints, *([hunt.front] if hunt.front and enough == 1 else [])]
    heaps = tuple(point.heap for point in points)
    index, waiting = 0, list[Waypoint]()
    while index < len(points):
        part = known.get(heaps[index])
        rows = len(part.heaps) if part else 0
        fits = part and part.cells == rows * hunt.window_length
        if part and fits and heaps[index : index + rows] == part.heaps:
            if waiting:
                yield waiting, None
            yield list(points[index : index + rows]), part
            index, waiting = index + rows, []
            continue
        waiting.append(points[index])
        index += 1
        if len(waiting) >= enough:
            yield waiting, None
            waiting = []


def remove_parts(path: Path, but: Iterable[Part] = ()) -> None:
    """Delete the hunt's other parts. One that resists is tried again at the next checkpoint."""
    folder, wanted = parts_folder(path), {_file(path, part) for part in but}
    discard(*{*folder.glob("*.raw"), *folder.glob("*.draft")} - wanted)
    if not wanted:
        with suppress(OSError):
            os.rmdir(folder)


def _file(path: Path, part: Part) -> Path:
    return parts_folder(path) / f"{part.sha256}.raw"
