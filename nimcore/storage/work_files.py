"""What writers keep in the store's folder `.work`, and clearing what none of them will use."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable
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
    """By the writer that they belong to. Locks are left out: they are empty, and deleting one
    could let two writers in."""
    found, work = defaultdict(list), folder.work_file(folder.path, "").parent
    with suppress(OSError):
        for file in sorted(work.iterdir()):
            if file.suffix != ".lock" and not file.is_dir():
                found[folder.path / f"{file.stem}.h5"].append(file)
    return found


def sweep(folder: Folder) -> None:
    """Clear up after writers that were killed. A store that is read-only stays as it is."""
    for path, files in work_files(folder).items():
        with folder.writing_if_free(path) as is_free, suppress(OSError, StoreError):
            if is_free:
                _sweep(folder, path, files)


def _sweep(folder: Folder, path: Path, files: list[Path]) -> None:
    computed = Scratch(folder, path, 0).files()
    for file in files:
        is_old = file not in computed and time.time() - file.lstat().st_mtime > STALE_SECONDS
        if is_old or file.suffix.endswith("draft"):
            file.unlink()
    if any(map(os.path.exists, computed)):
        published = len(folder.open(path, None, glance_table)) if path.exists() else 0
        Scratch(folder, path, published).clear_useless()


def disk_used(files: Iterable[Path]) -> int:
    """The bytes in those of the files that are still there."""
    total = 0
    for file in files:
        with suppress(OSError):
            total += file.stat().st_size
    return total
