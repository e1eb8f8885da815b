"""Hunting into the store, with checkpoints."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.sizes import Size
from nimcore.engine.limits import reporting_memory
from nimcore.engine.runs import replayer
from nimcore.errors import NimcoreError, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.hunts.budgets import tell_shortage
from nimcore.hunts.options import Options, read_options
from nimcore.storage.folder import Folder, Location, inventory
from nimcore.storage.hunt_files import glance_at_hunt
from nimcore.storage.hunt_parts import is_large, parts_folder
from nimcore.storage.table_files import check_table
from nimcore.values.hunts import Hunt, code_of

if TYPE_CHECKING:
    from nimcore.hunts.hunter import Hunter


def hunt(
    game: str | Game,
    upto: Size | None = None,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    prefix: Size | None = None,
    gap: Size | None = None,
    memory: Size | None = None,
    disk: Size | None = None,
    progress: Progress | None = None,
) -> Hunt:
    """As `nimcore.hunt`, for one game on this machine."""
    options = read_options(upto, threads, prefix, gap, memory, disk)
    return hunt_one(parse_game(game), Folder(store), options, Job(progress, time))


def hunt_one(game: Game, folder: Folder, options: Options, job: Job) -> Hunt:
    code_of(game)
    if found := finished_hunt(game, folder, options):
        return found
    with folder.writing(folder.hunt_file(game)):
        found = hunt_stored(game, folder, options, job)
    if found.needs:
        tell_shortage(game, found.count, found.needs, folder, options)
    return found


def finished_hunt(game: Game, folder: Folder, options: Options) -> Hunt | None:
    """The stored hunt, if a run would have nothing to compute, nor parts to gather."""
    path = folder.hunt_file(game)
    if not glance_at_hunt(path).is_done(options.stop) or not (found := find_hunt(game, folder)):
        return None
    is_tidy = is_large(len(found.prefix)) or not parts_folder(path).exists()
    is_done = found.period or (found.count >= options.stop and not _has_proof(game, folder))
    return found if is_tidy and is_done else None


def hunt_stored(game: Game, folder: Folder, options: Options, job: Job) -> Hunt:
    """Go on with the stored hunt, and keep what comes of it. The caller is its writer."""
    with reporting_memory(game):
        hunter = hunter_of(game, folder, options, job)

        def checkpoint() -> None:
            hunter.adopt(folder.publish_hunt(hunter.snapshot(), goes_on=True))

        try:
            with job.checkpointing(checkpoint, hunter.holds_too_much):
                hunter.pursue()
        except BaseException:
            _keep(hunter, folder)
            raise
        return folder.publish_hunt(hunter.snapshot())


def hunter_of(game: Game, folder: Folder, options: Options, job: Job) -> "Hunter":
    """One that starts from all that the store knows of the game."""
    from nimcore.hunts.hunter import Hunter

    path, nothing = folder.hunt_file(game), (np.zeros(1, np.uint8), np.zeros(1, np.int64))
    start = find_hunt(game, folder) or Hunt(game, *nothing, path=path, replayer=replayer)
    hunter = Hunter(start, options, job)
    try:
        table = None if start.period else folder.find(game)
        if table is not None and (table.period or min(len(table), options.stop) > start.count):
            check_table(table)
            hunter.borrow(table)
    except StoreError as fault:
        tell(f"The hunt goes on without the table. {fault}")
    return hunter


def find_hunt(game: str | Game, store: Location = None) -> Hunt | None:
    """The stored hunt of `game`, if there is one. Nothing is computed."""
    found = Folder(store).find_hunt(parse_game(game))
    return found and replace(found, replayer=replayer)


def hunt_inventory(store: Location = None) -> tuple[list[Hunt], list[StoreError]]:
    """The hunts that open, and the error of each file that does not."""
    folder, problems = Folder(store), list[StoreError]()
    found = inventory(folder.hunt_files(), folder.open_hunt, problems.append)
    hunts = [replace(hunt, replayer=replayer) for hunt in found]
    return sorted(hunts, key=lambda hunt: hunt.game.spec), problems


def _has_proof(game: Game, folder: Folder) -> bool:
    with suppress(StoreError):
        return (table := folder.find(game)) is not None and table.period is not None
    return False


def _keep(hunter: "Hunter", folder: Folder) -> None:
    try:
        if hunter.has_advanced():
            reached = folder.publish_hunt(hunter.snapshot())
            tell(f"Kept the hunt of {reached.game} to heap {reached.upto:,}. Run again to go on.")
    except (NimcoreError, MemoryError) as failure:
        tell(f"The heaps since the last checkpoint may not have been kept. {failure}")
