"""What writers keep in the store's folder `.work`, and clearing what none of them will use."""

import hashlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nimcore.base.atomic import discard, replacing, reporting
from nimcore.base.jobs import tell_once
from nimcore.errors import StoreError
from nimcore.storage.file_kinds import TABLES
from nimcore.storage.folder import Folder
from nimcore.storage.scratch import Scratch
from nimcore.version import VERSION

DOWNLOAD, DOWNLOAD_TAG = "download", "download-tag"
# Computed values are kept for ever. Anything else that could be resumed, such as a download, is
# given up after this long.
STALE_SECONDS = 14 * 24 * 3600


class Note:
    """Remembers how far some work on the file `path` has come, so that it need not be repeated.

    A note counts only if it is whole, and was written by this version `about` the same thing.
    Losing one costs only time.
    """

    def __init__(self, folder: Folder, path: Path, suffix: str, about: str) -> None:
        self._file, self._about = folder.work_file(path, suffix), f"{VERSION} {about}\n".encode()

    def read(self) -> Any:
        with suppress(OSError):
            checksum, _, text = self._file.read_bytes().partition(b"\n")
            if checksum == self._checksum(text):
                return json.loads(text)
        return None

    def write(self, content: Any) -> None:
        text = json.dumps(content).encode()
        try:
            with reporting(f"write {self._file}"):
                self._file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._file, self._file.with_suffix(f".{os.getpid()}-draft")) as file:
                file.write(b"%b\n%b" % (self._checksum(text), text))
        except StoreError as error:
            tell_once(f"This work must start again if it is stopped. {error}")

    def remove(self) -> None:
        discard(self._file)

    def _checksum(self, text: bytes) -> bytes:
        return hashlib.sha256(self._about + text).hexdigest().encode()


def work_files(folder: Folder) -> dict[Path, list[Path]]:
    """The files in `.work` other than locks, each under the published file that it is for.

    The key for a hunt or quotient is its name directly within the store's folder.
    """
    found = defaultdict(list)
    for file in _listing(folder):
        if not file.suffix.endswith("lock"):
            found[_owner(folder, file)].append(file)
    return found


def sweep(folder: Folder) -> None:
    """Clear up after writers that were killed. A store that is read-only stays as it is."""
    found = work_files(folder)
    for file in _listing(folder):
        if file.suffix == ".lock" and _is_old(file):
            found.setdefault(_owner(folder, file), [])
    for path, files in found.items():
        sweep_one(folder, path, files)


def sweep_one(folder: Folder, path: Path, files: Iterable[Path] = ()) -> None:
    """Clear up after a killed writer of `path`, and among its other work `files`."""
    with suppress(OSError, StoreError), folder.writing(path, waits=False):
        _sweep(folder, path, files)
        drop_lock(folder, path)


def drop_lock(folder: Folder, path: Path) -> None:
    """Delete the lock of `path`, as its holder's last step. filelock then makes a waiter retry."""
    discard(folder.work_file(path, "lock"))  # Windows cannot delete a file that is open.


def _sweep(folder: Folder, path: Path, files: Iterable[Path]) -> None:
    computed = Scratch(folder, path, 0).files()
    for file in files:
        if file.suffix.endswith("draft") or (file not in computed and _is_old(file)):
            file.unlink()
    if any(map(os.path.exists, computed)):
        table = folder.read(path, TABLES, is_glance=True) if path.exists() else None
        # The cells of a table that is computed whole are saved from its start.
        start = len(table) if table and table.ndim == 1 and table.game.by_heap else 0
        Scratch(folder, path, start).clear_useless(None if table is None else table.holds)


def _listing(folder: Folder) -> list[Path]:
    with suppress(OSError):
        return sorted(Path(one) for one in os.scandir(folder.path / ".work") if not one.is_dir())
    return []


def _owner(folder: Folder, file: Path) -> Path:
    return folder.path / f"{file.stem}.h5"


def _is_old(file: Path) -> bool:
    with suppress(OSError):
        return time.time() - file.lstat().st_mtime > STALE_SECONDS
    return False
