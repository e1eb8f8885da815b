"""Writing a result to a file that the user names."""

import os
from pathlib import Path

from nimcore.base.atomic import replacing, reporting
from nimcore.errors import BadInput


def result_path(given: str | os.PathLike[str]) -> Path:
    """The path, checked before the work that is to fill it."""
    path = Path(os.path.expanduser(given))
    if os.path.isdir(path) or "\0" in str(path):
        raise BadInput(f"The output {path} is no file's name. Name a file.")
    if not os.path.isdir(path.parent):
        raise BadInput(f"The folder {path.parent} does not exist. Make it, or name another.")
    return path


def write_result(path: Path, content: bytes) -> None:
    """A failure leaves an older file as it was."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with reporting(f"write {path}"):
            path.write_bytes(content)
        return
    path = Path(os.path.realpath(path))
    with replacing(path, path.with_name(f".nimcore-{os.urandom(6).hex()}.draft")) as file:
        file.write(content)
