"""Hunting into the store, with checkpoints."""

from dataclasses import replace

import numpy as np

from nimcore.base.counts import PAST_ANY_TABLE, UNCOUNTABLE
from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size, sizes
from nimcore.engine.limits import check_fits, reporting_memory
from nimcore.engine.supply import replayer
from nimcore.errors import BadInput, NimcoreError, StoreError, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Folder, Location, inventory
from nimcore.values.hunts import Hunt, code_of

_MOST_PREFIX = 1 << 30  # the kernels' offsets have 32 bits


def hunt(
    game: str | Game,
    upto: Size | None = None,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    prefix: Size | None = None,
    gap: Size | None = None,
    progress: Progress | None = None,
) -> Hunt:
    """Go on with the stored hunt until a period is proved, or heap `upto` or `time` comes.

    The result's `period` is None unless it is proved. `prefix` is the least number of first
    values to keep, and `gap` the most heaps between waypoints. Whatever stops the hunt, it
    keeps what it has.
    """
    game, folder, threads = parse_game(game), Folder(store), thread_count(threads)
    code_of(game)
    stop = _number(upto, "--upto", 0, UNCOUNTABLE) + 1
    least = _number(prefix, "--prefix", 1, 0)
    if least > _MOST_PREFIX:
        raise TooLarge(f"That prefix is too long. The most is {_MOST_PREFIX:,}.")
    check_fits(game, (4 * least,))
    spacing = min(_number(gap, "--gap", 1, 0), PAST_ANY_TABLE) or None
    job = Job(progress, time)
    if (found := find_hunt(game, folder)) and (found.period or found.count >= stop):
        return found
    path = folder.hunt_file(game)
    with folder.writing(path), reporting_memory(game):
        from nimcore.hunts.hunter import Hunter

        empty = Hunt(
            game, np.zeros(1, np.uint8), np.zeros(1, np.int64), path=path, replayer=replayer
        )
        start = find_hunt(game, folder) or empty
        hunter = Hunter(start, threads, least or None, spacing, job)
        try:
            with job.checkpointing(lambda: folder.publish_hunt(hunter.snapshot())):
                hunter.pursue(stop)
        except BadInput:
            raise
        except BaseException:
            _keep(hunter.snapshot(), start, folder)
            raise
        folder.publish_hunt(found := hunter.snapshot())
    if found.unsettled is not None:
        tell(
            f"The hunt of {game} stopped: heap {found.unsettled:,} cannot be settled from a prefix "
            f"of {len(found.prefix):,} values. Rare heaps may still be coming, or a witness may "
            "lie deeper. A larger --prefix may get past it."
        )
    return found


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


def _number(given: Size | None, name: str, least: int, usual: int) -> int:
    if given is None:
        return usual
    numbers = sizes(given, name.lstrip("-"))
    if len(numbers) != 1 or numbers[0] < least:
        raise BadInput(f"{name} takes one number of at least {least}, such as 2^30.")
    return numbers[0]


def _keep(reached: Hunt, start: Hunt, folder: Folder) -> None:
    if reached.count > start.count or len(reached.prefix) > len(start.prefix):
        try:
            folder.publish_hunt(reached)
            tell(f"Kept the hunt of {start.game} to heap {reached.upto:,}. Run again to go on.")
        except (NimcoreError, MemoryError) as failure:
            tell(f"The heaps since the last checkpoint were not kept. {failure}")
