"""What writers keep in the store's folder `.work`, and clearing what none of them will use."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from nimcore.errors import StoreError
from nimcore.storage.folder import Folder
from nimcore.storage.scratch import Scratch
from nimcore.storage.table_files import glance_table

DOWNLOAD, DOWNLOAD_TAG = "download", "download-tag"
# Computed values are kept for ever. Anything else that could be resumed, such as a download, is
# given up after this long.
STALE_SECONDS = 14 * 24 * 3600


def work_files(folder: Folder) -> dict[Path, list[Path]]:
    """All but the locks, by the file that they are for, as if that lay among the tables."""
    found = defaultdict(list)
    for file in _listing(folder):
        if file.suffix != ".lock":
            found[_owner(folder, file)].append(file)
    return found


def sweep(folder: Folder) -> None:
    """Clear up after writers that were killed. A store that is read-only stays as it is."""
    found = work_files(folder)
    for file in _listing(folder):
        if file.suffix == ".lock" and _is_old(file):
            found.setdefault(_owner(folder, file), [])
    for path, files in found.items():
        with folder.writing_if_free(path) as is_free, suppress(OSError, StoreError):
            if is_free:
                _sweep(folder, path, files)
                drop_lock(folder, path)


def drop_lock(folder: Folder, path: Path) -> None:
    """The last step of its holder. filelock sees if a lock was deleted as another took it."""
    with suppress(OSError):  # Windows keeps a file that is open
        folder.work_file(path, "lock").unlink()


def _sweep(folder: Folder, path: Path, files: list[Path]) -> None:
    computed = Scratch(folder, path, 0).files()
    for file in files:
        if file.suffix.endswith("draft") or (file not in computed and _is_old(file)):
            file.unlink()
    if any(map(os.path.exists, computed)):
        table = folder.open(path, None, glance_table) if path.exists() else None
        # The cells of a table that is computed whole are saved from its start.
        start = len(table) if table and table.ndim == 1 and table.game.by_heap else 0
        Scratch(folder, path, start).clear_useless()


def _listing(folder: Folder) -> list[Path]:
    with suppress(OSError):
        work = folder.work_file(folder.path, "").parent
        return sorted(file for file in work.iterdir() if not file.is_dir())
    return []


def _owner(folder: Folder, file: Path) -> Path:
    return folder.path / f"{file.stem}.h5"


def _is_old(file: Path) -> bool:
    with suppress(OSError):
        return time.time() - file.lstat().st_mtime > STALE_SECONDS
    return False
