"""Writing a file so that a crash leaves either the old one or the new one."""

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nimcore.errors import StoreError

_NO_SPACE = "Free some space, or write to another disk."
_NO_RIGHT = "Name a folder that you may use, or change this one's permissions."
_FIXES = {
    errno.ENOSPC: _NO_SPACE,
    errno.EDQUOT: _NO_SPACE,
    errno.EFBIG: "Raise the limit on a file's size (ulimit -f), or write to another disk.",
    errno.EROFS: "Name a folder on a disk that can be written.",
    errno.EACCES: _NO_RIGHT,
    errno.EPERM: _NO_RIGHT,
    errno.ENOMEM: "Free some memory.",
}
# Ctrl-C cannot interrupt a sync, so a long write is synced after every this many bytes.
_MOST_UNSYNCED = 1 << 25
_RENAME_TRIES, _RENAME_PAUSE = 20, 0.1


@contextmanager
def reporting(action: str) -> Iterator[None]:
    """Turn the system's refusal to do `action` into a `StoreError`."""
    try:
        yield
    except OSError as error:
        cause, fix = error.strerror or error, _FIXES.get(error.errno or 0, "")
        raise StoreError(f"Could not {action}: {cause}. {fix}".rstrip()) from error


@contextmanager
def replacing(path: Path, draft: Path) -> Iterator[BinaryIO]:
    """Write to `draft`, on the same disk, and give it the name `path` once it is durable."""
    with reporting(f"write {path}"):
        try:
            draft.unlink(missing_ok=True)
            with draft.open("xb") as file:
                yield file
                sync(file)
                # Where a disk's locks do not work, a second writer may have taken the name.
                if not os.path.samestat(os.fstat(file.fileno()), draft.stat()):
                    raise StoreError(f"Another program is writing {path}.", "Run again.")
            _rename(draft, path)
            _sync_folder(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def discard(*paths: Path) -> None:
    """Delete files that do no harm if they stay, so that a refusal is no error."""
    for path in paths:
        with suppress(OSError):
            path.unlink()


def write_pieces(file: BinaryIO, pieces: Iterable[memoryview]) -> None:
    unsynced = 0
    for piece in pieces:
        if unsynced >= _MOST_UNSYNCED:
            sync(file)
            unsynced = 0
        unsynced += file.write(piece)


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _rename(draft: Path, path: Path) -> None:
    """Try several times, since Windows refuses to replace a file while a reader has it open."""
    for _ in range(_RENAME_TRIES):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(_RENAME_PAUSE)
    raise StoreError(
        f"Could not replace {path}: another program has it open, or it is protected. "
        "Close that program, and run again."
    )


def _sync_folder(folder: Path) -> None:
    # Windows and some network disks cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
