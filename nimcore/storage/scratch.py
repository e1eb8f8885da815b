"""The values that a long run has computed but not yet published."""

import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.atomic import discard, replacing, reporting, sync, write_pieces
from nimcore.storage.folder import Folder
from nimcore.storage.images import raw_pieces

_ITEM_SIZES = (1, 2, 4, 8)


class Scratch:
    """Raw values from heap `start` on, and a checkpoint that says how many of them are sound.

    A heap may have a row of values, one for each kind. Only the table's writer may use it.
    The cells of a grid serve only for the same `layout`.
    """

    def __init__(
        self,
        folder: Folder,
        table_file: Path,
        start: int,
        layout: str = "",
        bounds: tuple[int, ...] = (),
    ) -> None:
        self._layout, self._bounds = layout, bounds
        self._table_file, self._start = table_file, start
        self._work_file = partial(folder.work_file, table_file)
        self._checkpoint = self._work_file("checkpoint")
        self.count = 0  # So many values were recovered or saved.
        self._item_size = self._crc = 0
        self.checked = True  # False if the recovered values rest on an unchecked file.

    def recover(self, accepts: Callable[[Values], bool] | None = None) -> Values | None:
        """What an earlier run saved, if it is whole and follows the published table."""
        with reporting(f"read {self._checkpoint}"):
            values = self._recover()
        if values is None or accepts is None or accepts(values):
            return values
        self._item_size, self.count, self.checked = 0, 0, True
        return None

    def _recover(self) -> Values | None:
        try:
            saved = json.loads(self._checkpoint.read_bytes())
            item_size, count = saved["item_size"], saved["count"]
            shape = count, *saved.get("row", ())
            values = np.memmap(self._raw(item_size), f"<u{item_size}", "r", shape=shape)
            crc = _crc(values, self._seed(item_size))
            if crc != saved["crc"]:
                return None
        except (FileNotFoundError, ValueError, KeyError, TypeError, OverflowError):
            return None
        self.checked = not saved.get("unchecked")
        self._item_size, self.count, self._crc = item_size, count, crc
        return values

    def unsaved_bytes(self, values: Values) -> int:
        """How much `save` would write."""
        saved = self.count if values.itemsize == self._item_size else 0
        return max(len(values) - self._start - saved, 0) * values[:1].nbytes

    def save(self, values: Values, checked: bool = True) -> None:
        """Make the whole table so far, `values`, survive a crash."""
        if not self.unsaved_bytes(values):
            return
        size = values.itemsize
        count, crc = (self.count, self._crc) if size == self._item_size else (0, self._seed(size))
        fresh, raw = values[self._start + count :], self._raw(size)
        with reporting(f"write {raw}"):
            try:
                with raw.open("r+b" if count else "wb") as file:
                    file.seek(values[:count].nbytes)
                    write_pieces(file, raw_pieces(fresh))
                    sync(file)
            except OSError:  # A full disk must be left no fuller than it was.
                with suppress(OSError):
                    os.truncate(raw, values[:count].nbytes)
                raise
        count, crc = count + len(fresh), _crc(fresh, crc)
        with replacing(self._checkpoint, self._work_file("checkpoint-draft")) as file:
            saved: dict[str, object]
            saved = {"start": self._start, "item_size": size, "count": count, "crc": crc}
            saved |= {"bounds": self._bounds} if self._bounds else {}
            if values.ndim > 1:
                saved["row"] = values.shape[1:]
            file.write(json.dumps(saved if checked else saved | {"unchecked": 1}).encode())
        self._item_size, self.count, self._crc = size, count, crc
        discard(*(self._raw(other) for other in _ITEM_SIZES if other != size))

    def files(self) -> list[Path]:
        return [self._checkpoint, *self._drafts(), *map(self._raw, _ITEM_SIZES)]

    def clear(self) -> None:
        discard(*self.files())

    def clear_useless(self, holds: Callable[[tuple[int, ...]], bool] | None = None) -> None:
        """Remove what a killed run left, except values that go on from the published table.

        The cells of a grid go too if the published table `holds` the bounds that they were for.
        """
        useless = FileNotFoundError, ValueError, KeyError, TypeError
        with reporting(f"read {self._checkpoint}"), suppress(*useless):
            saved = json.loads(self._checkpoint.read_bytes())
            is_done = holds and "bounds" in saved and holds(tuple(saved["bounds"]))
            if saved["start"] == self._start and not is_done:
                discard(*self._drafts())
                return
        self.clear()

    def _drafts(self) -> list[Path]:
        return [self._work_file("draft"), self._work_file("checkpoint-draft")]

    def _seed(self, item_size: int) -> int:
        """Ties the checksum to this table and start, so that a stale scratch fails it."""
        about = f"{self._table_file.name} {self._start} {item_size}{self._layout}"
        return zlib.crc32(about.encode())

    def _raw(self, item_size: int) -> Path:
        return self._work_file(f"u{8 * item_size}")


def _crc(values: Values, crc: int) -> int:
    for piece in raw_pieces(values):
        crc = zlib.crc32(piece, crc)
    return crc
