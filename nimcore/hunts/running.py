"""Hunting into the store, with checkpoints."""

import logging
from time import monotonic

import numpy as np

from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size, seconds, sizes
from nimcore.engine.limits import check_fits, reporting_memory
from nimcore.engine.runs import Progress
from nimcore.errors import BadInput, NimcoreError, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Folder, Location
from nimcore.storage.hunt_files import find_hunt, hunt_path, write_hunt
from nimcore.values.hunts import Hunt, code_of

CHECKPOINT_SECONDS = 5.0
_CHECKPOINT_SHARE = 0.01  # of the time; a large file is written less often
_LAST_HEAP = 1 << 62  # centuries away
_ENDLESS = 1 << 100  # what a progress hook is told is wanted, when no last heap is given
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
    stop = min(_number(upto, "--upto", 0, _LAST_HEAP), _LAST_HEAP) + 1
    least = _number(prefix, "--prefix", 1, 0)
    if least > _MOST_PREFIX:
        raise TooLarge(f"That prefix is too long. The most is {_MOST_PREFIX:,}.")
    check_fits(game, (4 * least,))
    spacing = min(_number(gap, "--gap", 1, 0), _LAST_HEAP) or None
    allowed = None if time is None else seconds(time)
    if (found := find_hunt(game, folder)) and (found.period or found.count >= stop):
        return found
    path = hunt_path(folder, game)
    with folder.writing(path), reporting_memory(game):
        from nimcore.hunts.hunter import Hunter

        start = find_hunt(game, folder)
        start = start or Hunt(game, np.zeros(1, np.uint8), np.zeros(1, np.int64), path=path)
        due = monotonic() + CHECKPOINT_SECONDS

        def on_slice(done: int) -> None:
            nonlocal due
            if (began := monotonic()) >= due:
                write_hunt(hunter.snapshot(), folder)
                due = began + max(CHECKPOINT_SECONDS, (monotonic() - began) / _CHECKPOINT_SHARE)
            if progress:
                progress(done, _ENDLESS if upto is None else stop)

        hunter = Hunter(start, threads, least or None, spacing, on_slice)
        try:
            hunter.pursue(stop, allowed)
        except BadInput:
            raise
        except BaseException:
            _keep(hunter.snapshot(), start, folder)
            raise
        write_hunt(found := hunter.snapshot(), folder)
    if found.unsettled is not None:
        _warn(
            f"The hunt of {game} stopped: heap {found.unsettled:,} cannot be settled from a prefix "
            f"of {len(found.prefix):,} values. Rare heaps may still be coming, or a witness may "
            "lie deeper. A larger --prefix may get past it."
        )
    return found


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
            write_hunt(reached, folder)
            _warn(f"Kept the hunt of {start.game} to heap {reached.upto:,}. Run again to go on.")
        except (NimcoreError, MemoryError) as failure:
            _warn(f"The heaps since the last checkpoint were not kept. {failure}")


def _warn(message: str) -> None:
    logging.getLogger("nimcore").warning("%s", message)
