"""Deleting what a store holds of a game."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from nimcore.base.atomic import reporting
from nimcore.errors import BadInput, NotKnown, StoreError
from nimcore.games import Game, games_in
from nimcore.storage.folder import Folder, Location, file_stem
from nimcore.storage.holdings import kind_at, stored_files
from nimcore.storage.hunt_files import files_of_hunt, remove_hunt
from nimcore.storage.work_files import drop_lock, sweep, work_files


def remove(games: str | Game | Iterable[str | Game], *, store: Location = None) -> list[Path]:
    """Delete the games' tables, hunts, quotients and unfinished work, and return those files.

    It does not ask. If a game has nothing stored, or is being written, nothing is deleted.
    """
    folder, wanted = Folder(store), games_in(games)
    with ExitStack() as locks:
        for owner in (owners := _owners(folder, wanted)):
            if not locks.enter_context(folder.writing_if_free(owner)):
                raise StoreError(
                    f"Could not remove {owner}: another process is writing it, or the store is "
                    "read-only. Nothing was removed."
                )
        files = _files(folder, owners)
        for owner in owners:
            if kind_at(folder, owner) == "hunt":
                remove_hunt(owner)
        for file in files:
            with reporting(f"remove {file}"):
                file.unlink(missing_ok=True)
        for owner in owners:
            drop_lock(folder, owner)
    sweep(folder)
    return files


def files_of(games: str | Game | Iterable[str | Game], folder: Folder) -> list[Path]:
    """What `remove` would delete."""
    return _files(folder, _owners(folder, games_in(games)))


def _owners(folder: Folder, games: list[Game]) -> list[Path]:
    """The published files, and those that unfinished work is for. Their names are enough, so a
    damaged file is found too."""
    if not games:
        raise BadInput("No game is given. Name the games to remove.")
    hunts = filter(files_of_hunt, map(folder.hunt_file, games))  # parts alone, after a kill
    by_lock = {path.name: path for path in (*work_files(folder), *stored_files(folder), *hunts)}
    owners = []
    for game in games:
        own = [path for name, path in by_lock.items() if name.startswith(f"{file_stem(game)}.")]
        if not own:
            raise NotKnown(f"The store {folder.path} has nothing of {game}. Nothing was removed.")
        owners += own
    return owners


def _files(folder: Folder, owners: list[Path]) -> list[Path]:
    work = work_files(folder)
    return [
        file
        for owner in owners
        for file in (*files_of_hunt(owner), *work.get(folder.path / owner.name, ()))
    ]
