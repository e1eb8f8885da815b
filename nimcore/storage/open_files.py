"""What this process has opened, kept until its file changes."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from nimcore.errors import DamagedTable, StoreError

Opened = TypeVar("Opened")

# What is kept may take this much memory. A file counts as a megabyte at least.
MOST_BYTES = 1 << 28
_LEAST_BYTES = 1 << 20


class Stamp(NamedTuple):
    """It differs for each version of a file."""

    inode: int
    size: int
    written: int
    touched: int  # a new name or mode moves this too

    def was_rewritten(self, now: "Stamp") -> bool:
        """Whether some program has written into this very file, and not replaced it."""
        return self.inode == now.inode and self[:3] != now[:3]


class _Entry(NamedTuple):
    stamp: Stamp
    opened: Any
    damage: str | None
    nbytes: int
    parts: list[Stamp]


_entries: dict[tuple[Path, object], _Entry] = {}  # the oldest comes first
_lock = Lock()


def stamp(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def changed(path: Path) -> StoreError:
    return StoreError(f"{path} changed while it was being read. Ask again.")


def current(
    path: Path,
    read: Callable[[Stamp | None], Opened],
    nbytes: Callable[[Any], int],
    variant: object = None,
    parts: Callable[[], Iterable[Path]] = tuple,
) -> Opened | None:
    """What `read` makes of the file as it is now; None if there is no file.

    `read` is told the version that was open before. `nbytes` says what memory its result holds.
    A damaged file is read again once it changes, or its `parts` do: they may be copied after it.
    """
    key = path, variant
    try:
        now = stamp(os.stat(path))
    except FileNotFoundError:
        forget(*key)
        return None
    except OSError:
        return read(None)  # which says what is wrong
    entry = _entries.get(key)
    if entry is None or entry.stamp != now or (entry.damage and entry.parts != _stamps(parts())):
        seen = _stamps(parts())
        try:
            found = read(entry.stamp if entry else None)
            entry = _Entry(now, found, None, 0 if found is None else nbytes(found), seen)
        except DamagedTable as damage:  # finding it again may take a whole checksum
            entry = _Entry(now, None, str(damage), 0, seen)
        with _lock:
            _entries.pop(key, None)
            _entries[key] = entry
            while _entries.keys() - {key} and _kept_bytes() > MOST_BYTES:
                del _entries[next(iter(_entries))]
    if entry.damage is not None:
        raise DamagedTable(entry.damage)
    opened: Opened = entry.opened
    return opened


def _stamps(paths: Iterable[Path]) -> list[Stamp]:
    found = []
    for path in paths:
        with suppress(OSError):
            found.append(stamp(os.stat(path)))
    return found


def _kept_bytes() -> int:
    return sum(max(entry.nbytes, _LEAST_BYTES) for entry in _entries.values())


def forget(path: Path, variant: object = None) -> None:
    with _lock:
        _entries.pop((path, variant), None)
