"""Deleting what a store holds of a game."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from nimcore.base.atomic import reporting
from nimcore.errors import BadInput, NotKnown, StoreError
from nimcore.games import Game, games_in
from nimcore.storage.file_kinds import HUNTS
from nimcore.storage.folder import Busy, Folder, Location, file_stem
from nimcore.storage.hunt_parts import files_with_parts, remove_parts
from nimcore.storage.work_files import drop_lock, sweep, work_files


def remove(games: str | Game | Iterable[str | Game], *, store: Location = None) -> list[Path]:
    """Delete the games' tables, hunts, quotients and unfinished work, and return those files.

    It does not ask. If a game has nothing stored, or is being written, nothing is deleted.
    """
    folder, wanted = Folder(store), games_in(games)
    with ExitStack() as locks:
        for owner in (owners := _owners(folder, wanted)):
            try:
                locks.enter_context(folder.writing(owner, waits=False))
            except Busy as error:
                cause = f"Could not remove {owner}: another process is writing it."
                raise StoreError(cause, "Nothing was removed.") from error
            except StoreError as error:
                raise StoreError(error.cause, "Nothing was removed.") from error
        files = _files(folder, owners)
        for file in files:
            with reporting(f"remove {file}"):
                file.unlink(missing_ok=True)
        for owner in owners:
            remove_parts(owner)
            drop_lock(folder, owner)
    sweep(folder)
    return files


def files_of(games: str | Game | Iterable[str | Game], folder: Folder) -> list[Path]:
    """What `remove` would delete."""
    return _files(folder, _owners(folder, games_in(games)))


def _owners(folder: Folder, games: list[Game]) -> list[Path]:
    """The games' published files, and the files that their unfinished work would become.

    They are found by their names alone, so a damaged file is found too.
    """
    if not games:
        raise BadInput("No game is given. Name the games to remove.")
    # A kill may have left the parts of a hunt without its file.
    hunts = filter(files_with_parts, (folder.file(game, kind=HUNTS) for game in games))
    by_lock = {path.name: path for path in (*work_files(folder), *folder.files(), *hunts)}
    owners = []
    for game in games:
        start = f"{file_stem(game.spec)}."
        if not (own := [path for name, path in by_lock.items() if name.startswith(start)]):
            raise NotKnown(f"The store {folder.path} has nothing of {game}. Nothing was removed.")
        owners += own
    return owners


def _files(folder: Folder, owners: list[Path]) -> list[Path]:
    work = work_files(folder)
    return [
        file
        for owner in owners
        for file in (*files_with_parts(owner), *work.get(folder.path / owner.name, ()))
    ]
