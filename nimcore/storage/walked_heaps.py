"""Which heaps the verification of a stored quotient had to walk, so that a run can go on at once.

Every other heap was dropped from the walk. The note is only a saving: without it, or for a
quotient that came from elsewhere, all heaps are verified again.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from nimcore.base.atomic import replacing
from nimcore.storage.folder import Folder
from nimcore.values.quotients import Quotient


def save_walked(folder: Folder, quotient: Quotient, heaps: list[int]) -> None:
    """The caller is the writer of the stored `quotient`."""
    path, text = _path(folder, quotient), " ".join(map(str, heaps)).encode()
    with replacing(path, path.with_suffix(".walked-draft")) as file:
        file.write(b"%b\n%b" % (_checksum(quotient, text), text))


def load_walked(folder: Folder, quotient: Quotient) -> list[int] | None:
    with suppress(OSError):
        checksum, _, text = _path(folder, quotient).read_bytes().partition(b"\n")
        if checksum == _checksum(quotient, text):
            return list(map(int, text.split()))
    return None


def _path(folder: Folder, quotient: Quotient) -> Path:
    return folder.work_file(folder.quotient_file(quotient.game), "walked")


def _checksum(quotient: Quotient, text: bytes) -> bytes:
    return hashlib.sha256(f"{quotient.sha256}\n".encode() + text).hexdigest().encode()
