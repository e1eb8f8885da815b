"""Putting files from elsewhere into the store."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeAlias

from nimcore.base.atomic import replacing, reporting, write_pieces
from nimcore.base.jobs import Job, Progress
from nimcore.base.text import quoted
from nimcore.engine.supply import Supply
from nimcore.errors import BadInput, StoreError
from nimcore.sharing.arrivals import Arrival, admit, failure, gathered
from nimcore.storage.folder import Folder, Location
from nimcore.storage.holdings import bounds_of, kind_of, place, read_any, stored_files
from nimcore.storage.open_files import Stamp, changed, stamp
from nimcore.storage.work_files import sweep
from nimcore.values.tables import Table

Name: TypeAlias = str | os.PathLike[str]

_CHUNK = 1 << 22


def import_files(
    files: Name | Iterable[Name],
    deep: bool = False,
    *,
    store: Location = None,
    strict: bool = True,
    progress: Progress | None = None,
    arrived: Callable[[Arrival], object] | None = None,
) -> list[Arrival]:
    """Verify tables, hunts or quotients, and put them in the store. A folder stands for its files.

    None replaces a longer one. `deep` checks as `verify` does with it. `arrived` is given each
    result as it comes. At the end, `DamagedTable` names every file that is damaged or disagrees
    with the store, unless `strict` is False.
    """
    supply, job = Supply(store), Job(progress)
    names = files if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    paths = [path for name in names for path in _files(name)]
    sweep(supply.folder)
    return gathered((_import(path, supply, deep, job) for path in paths), strict, arrived)


def _files(name: Name) -> list[Path]:
    if not isinstance(name, str | os.PathLike) or "\0" in os.fspath(name):
        raise BadInput(f"{quoted(name)} is no file's name. Name a .h5 file of nimcore's.")
    if "://" in os.fspath(name):
        raise BadInput(f"{quoted(name)} is an address. `pull` takes a server's tables.")
    path = Path(os.path.expanduser(name))
    if not os.fspath(name) or not os.path.exists(path):
        raise BadInput(f"There is no file {quoted(os.fspath(name))}. Check its name.")
    if not path.is_dir():
        return [path]
    if found := stored_files(Folder(path)):
        return found
    raise BadInput(f"The folder {path} has no .h5 file. Name a store, or a file.")


def _import(path: Path, supply: Supply, deep: bool, job: Job) -> Arrival:
    folder = supply.folder
    try:
        with reporting(f"read {path}"):
            version = stamp(path.stat())
        held = read_any(path)
        target = place(folder, kind_of(held), held.game, len(bounds_of(held)))

        def copy(table: Table) -> None:
            with replacing(target, folder.work_file(target, "draft")) as file:
                write_pieces(file, _bytes(path, version, job))

        with folder.writing(target):
            return admit(held, str(path), supply, deep, job, copy)
    except StoreError as error:
        return failure(str(path), path, error)


def _bytes(path: Path, version: Stamp, job: Job) -> Iterator[memoryview]:
    """Those of the very file that was checked."""
    with reporting(f"read {path}"), path.open("rb") as file:
        for chunk in iter(partial(file.read, _CHUNK), b""):
            yield memoryview(chunk)
            job.report(file.tell(), version.size)
        if stamp(os.fstat(file.fileno())) != version:
            raise changed(path)
