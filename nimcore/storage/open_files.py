"""What this process has opened, kept until its file changes."""

import os
from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple, TypeVar

Opened = TypeVar("Opened")

# A table takes one place, for its file descriptor: macOS allows a process 256 by default.
PLACES = 128


class _Entry(NamedTuple):
    stamp: tuple[int, ...]
    opened: Any
    places: int


_entries: dict[tuple[Path, object], _Entry] = {}  # the oldest comes first
_lock = Lock()


def stamp(status: os.stat_result) -> tuple[int, ...]:
    """It differs for each version of a file."""
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def current(
    path: Path, read: Callable[[], Opened], variant: object = None, places: int = 1
) -> Opened | None:
    """What `read` makes of the file as it is now; None if there is no file."""
    key = path, variant
    try:
        now = stamp(os.stat(path))
    except FileNotFoundError:
        forget(*key)
        return None
    except OSError:
        return read()  # which says what is wrong
    entry = _entries.get(key)
    if entry is None or entry.stamp != now:
        entry = _Entry(now, read(), places)
        with _lock:
            _entries.pop(key, None)
            while sum(kept.places for kept in _entries.values()) + places > PLACES:
                del _entries[next(iter(_entries))]
            _entries[key] = entry
    opened: Opened = entry.opened
    return opened


def forget(path: Path, variant: object = None) -> None:
    with _lock:
        _entries.pop((path, variant), None)
