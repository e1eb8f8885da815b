"""What this process has opened, kept until its file changes."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from nimcore.errors import DamagedTable, StoreError

Opened = TypeVar("Opened")

# What is kept may take this much memory. A file counts as a megabyte at least.
MOST_BYTES = 1 << 28
_LEAST_BYTES = 1 << 20


class Stamp(NamedTuple):
    """What the system says of a file, which differs for each version of it."""

    inode: int
    size: int
    written: int
    touched: int  # A new name or mode changes this time too.

    def was_rewritten(self, now: "Stamp") -> bool:
        """Whether some program has written into this very file, and not replaced it."""
        return self.inode == now.inode and self[:3] != now[:3]


class _Kept(NamedTuple):
    """One version of a file: what was opened from it, or else the damage that was found."""

    stamp: Stamp
    opened: Any
    damage: DamagedTable | None
    nbytes: Callable[[Any], int]
    parts: list[Stamp]

    @property
    def weight(self) -> int:
        return max(0 if self.opened is None else self.nbytes(self.opened), _LEAST_BYTES)


_entries: dict[tuple[Path, object], _Kept] = {}  # The oldest comes first.
_lock = Lock()


def stamp(status: os.stat_result) -> Stamp:
    return Stamp(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def changed(path: Path) -> StoreError:
    return StoreError("changed while it was open.", "Ask again, or load it again.", path=path)


def current(
    path: Path,
    read: Callable[[], Opened],
    nbytes: Callable[[Any], int],
    variant: object = None,
    parts: Callable[[], Iterable[Path]] = tuple,
) -> Opened | None:
    """What `read` makes of the file as it is now; None if there is no file.

    `nbytes` says what memory the result holds. Each `variant` is read and kept by itself.
    A damaged file is read again once it changes, or its `parts` do: they may be copied after it.
    """
    key = path, variant
    try:
        now = stamp(os.stat(path))
    except FileNotFoundError:
        with _lock:
            _entries.pop(key, None)
        return None
    except OSError:
        return read()  # Reading raises the error that says what is wrong.
    entry = _entries.get(key)
    if entry is None or entry.stamp != now or (entry.damage and entry.parts != stamps(parts())):
        seen = stamps(parts())
        try:
            entry = _Kept(now, read(), None, nbytes, seen)
        except DamagedTable as damage:  # The error is kept, since finding it may take long.
            entry = _Kept(now, None, copy(damage), nbytes, seen)
        with _lock:
            _entries.pop(key, None)
            _entries[key] = entry
            _make_room()
    if entry.damage is not None:
        raise copy(entry.damage)
    opened: Opened = entry.opened
    return opened


def stamps(paths: Iterable[Path]) -> list[Stamp]:
    """The stamps of those files that exist."""
    found = []
    for path in paths:
        with suppress(OSError):
            found.append(stamp(os.stat(path)))
    return found


def _make_room() -> None:
    """Drop the oldest entries, but never the newest. A hunt grows heavier as it is replayed."""
    weights = {key: entry.weight for key, entry in _entries.items()}
    total = sum(weights.values())
    for key in list(weights)[:-1]:
        if total > MOST_BYTES:
            total -= weights[key]
            del _entries[key]
