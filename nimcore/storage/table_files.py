"""One table as one HDF5 file. docs/format.md is the specification."""

import errno
import hashlib
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.atomic import replacing, reporting, write_pieces
from nimcore.errors import BadInput, DamagedTable, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.guards import MALFORMED, open_hdf5, text_attribute
from nimcore.storage.table_claims import is_plausible, is_proved
from nimcore.theory.periods import Period
from nimcore.values.tables import Table
from nimcore.version import VERSION

FORMAT_VERSION = 1

_NUMBERS = "format_version", "preperiod", "period", "saltus", "invalid"
_NO_FAULT_OF_THE_FILE = errno.ENOMEM, errno.EMFILE, errno.ENFILE
# Bytes hashed or written at a time, so that Ctrl-C is heard in between.
_CHUNK = 1 << 24
# Windows cannot replace a file that is mapped, so there a table is read, unless it is large.
_LEAST_MAPPED = 1 << 26 if sys.platform == "win32" else 0


def checksum(values: Values) -> str:
    """SHA-256 of the little-endian bytes in C order."""
    digest = hashlib.sha256()
    for piece in raw_pieces(values):
        digest.update(piece)
    return digest.hexdigest()


def raw_pieces(values: Values) -> Iterator[memoryview]:
    flat, step = values.reshape(-1), _CHUNK // values.itemsize
    for start in range(0, len(flat), step):
        piece = np.ascontiguousarray(flat[start : start + step], flat.dtype.newbyteorder("<"))
        yield piece.view(np.uint8).data


def check_values(table: Table) -> None:
    """Raise `DamagedTable` unless the values are those that were written."""
    if checksum(table.values) != table.sha256:
        raise damaged(table.path, "its values do not match their checksum")


def check_period(table: Table) -> None:
    """Raise `DamagedTable` unless the values prove the period, if there is one."""
    if table.period and not is_proved(table.game, np.asarray(table.values), table.period):
        raise damaged(table.path, f"its values do not prove its period ({table.period})")


def write_table(table: Table, path: Path, draft: Path) -> None:
    attributes: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "game": table.game.spec,
        "nimcore_version": VERSION,
        "sha256": checksum(table.values),
    }
    if table.period is not None:
        attributes |= vars(table.period)
    if table.invalid is not None:
        attributes["invalid"] = table.invalid
    # HDF5 lays the file out in memory and Python writes it, because the library does not
    # recover from a full disk.
    layout = _Layout()
    with h5py.File(layout, "w", libver=("earliest", "v108")) as planned:
        planned.attrs.update(attributes)
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        creation.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        creation.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
        creation.set_obj_track_times(False)
        kind = h5py.h5t.py_create(table.values.dtype.newbyteorder("<"))
        space = h5py.h5s.create_simple(table.values.shape)
        name = table.game.dataset.encode()
        offset = h5py.h5d.create(planned.id, name, kind, space, creation).get_offset()
    with replacing(path, draft) as file:
        layout.copy_to(file)
        file.seek(offset)
        write_pieces(file, raw_pieces(table.values))


def read_table(path: Path, game: Game | None = None) -> Table:
    """Map the table at `path`. With `game`, the file must be that game's."""
    if os.path.exists(path) and not os.path.isfile(path):  # opening a pipe would wait for ever
        raise damaged(path, "it is no regular file")
    # One handle serves the header and the values, since a writer may replace the path meanwhile.
    with reporting(f"read {path}"), path.open("rb") as handle:
        try:
            with open_hdf5(handle) as file:
                return _read(file, handle, path, game)
        except MemoryError as error:
            raise StoreError(f"There is not enough memory to read {path}. Free some.") from error
        except MALFORMED as error:
            if isinstance(error, OSError) and error.errno in _NO_FAULT_OF_THE_FILE:
                raise
            raise damaged(path, f"it is not a whole nimcore table ({error})") from error


def _read(file: h5py.File, handle: BinaryIO, path: Path, game: Game | None) -> Table:
    stored = file.attrs
    attributes = {name: stored[name] for name in stored if name in _NUMBERS}
    if "format_version" not in attributes:
        raise damaged(path, "it is an HDF5 file, but no nimcore table")
    if (version := int(attributes["format_version"])) > FORMAT_VERSION:
        raise DamagedTable(
            f"{path} has format version {version}, and this nimcore reads up to "
            f"{FORMAT_VERSION}. Upgrade nimcore to open it."
        )
    if version < 1:
        raise damaged(path, f"there is no format version {version}")
    spec = text_attribute(file, "game")
    try:
        game = game or parse_game(spec)
    except BadInput as error:
        raise DamagedTable(f"{path} holds a game that this nimcore lacks. {error}") from error
    if spec != game.spec:
        raise damaged(path, f"it holds the game {spec[:60]!r}, not {game}")
    values = _values(file[game.dataset], handle)
    kind = "f" if game.dataset == "probability" else "u"
    if not values.size or not values.ndim or values.dtype.kind != kind:
        raise damaged(path, "its dataset is empty or of the wrong type")
    period = None
    if attributes.keys() & {"preperiod", "period", "saltus"}:
        period = Period(*(int(attributes[name]) for name in ("preperiod", "period", "saltus")))
        if not is_plausible(game, np.asarray(values), period):
            raise damaged(path, "its period does not fit its values")
    invalid = np.asarray(attributes["invalid"]).item() if "invalid" in attributes else None
    if invalid is not None and invalid != np.iinfo(values.dtype).max:
        raise damaged(path, "its attribute `invalid` does not fit its type")
    sha256 = text_attribute(file, "sha256")
    return Table(game, values, period, path, sha256=sha256, invalid=invalid)


def _values(dataset: h5py.Dataset, handle: BinaryIO) -> Values:
    offset = dataset.id.get_offset()
    is_plain = offset is not None and dataset.dtype.isnative and dataset.dtype.kind in "uf"
    if is_plain and dataset.nbytes >= _LEAST_MAPPED:
        return np.memmap(handle, dataset.dtype, "r", offset, dataset.shape)
    # Repacked by another tool, perhaps compressed.
    return np.asarray(dataset[()], dataset.dtype.newbyteorder("="))


def damaged(path: Path | None, cause: str) -> DamagedTable:
    return DamagedTable(f"{path} is damaged: {cause}. Move it away and compute the table again.")


class _Layout(io.RawIOBase):
    """A file that only remembers what was written where."""

    def __init__(self) -> None:
        self._writes: list[tuple[int, bytes]] = []
        self._place = self._size = 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def write(self, data: Any) -> int:
        self._writes.append((self._place, bytes(data)))
        self._place += len(data)
        self._size = max(self._size, self._place)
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
        self._size = self._place if size is None else size
        return self._size

    def copy_to(self, file: BinaryIO) -> None:
        for place, data in self._writes:
            file.seek(place)
            file.write(data)
        file.truncate(self._size)
