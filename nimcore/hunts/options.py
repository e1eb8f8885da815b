"""What a user may choose of a hunt, and how the hunt keeps to `--memory` and `--disk`."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from nimcore.base.counts import PAST_ANY_TABLE, UNCOUNTABLE, ample_bytes, byte_count, byte_text
from nimcore.base.jobs import tell
from nimcore.base.machine import thread_count, usable_memory
from nimcore.base.sizes import Size, sizes
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.storage.file_kinds import HUNTS
from nimcore.storage.folder import Folder
from nimcore.storage.hunt_parts import bytes_on_disk, is_large, stays_on_disk
from nimcore.values.advice import command
from nimcore.values.hunts import Hunt, Needs

# The waypoints in memory take at most this many bytes, and so do those of a hunt that is one file.
MOST_WAYPOINT_BYTES = 1 << 27
# A waypoint costs this many bytes besides its window, in Python objects and in landmarks.
_WAYPOINT_OVERHEAD = 1024
# Waypoints that stay on disk are limited to this many, unless the user gives --disk.
_USUAL_WAYPOINTS = 32
_FILE_OVERHEAD = 1 << 14
# The window slides after at most this many heaps, about one slice of the quickest games.
_MOST_ROOM = 1 << 24
# A longer --prefix would not help, and a hunt that needs a longer one takes it by itself.
_MOST_PREFIX = 1 << 30


class Options(NamedTuple):
    """The checked options of one hunt. None stands for the default."""

    stop: int  # The number of heaps to settle.
    threads: int
    prefix: int | None
    gap: int | None
    memory: int | None
    disk: int | None


def read_options(
    upto: Size | None,
    threads: int | None,
    prefix: Size | None,
    gap: Size | None,
    memory: Size | None,
    disk: Size | None,
) -> Options:
    last, least = _number(upto, "--upto", 0), _number(prefix, "--prefix", 1)
    if least and least > _MOST_PREFIX:
        raise TooLarge(f"That prefix is too long. The most is {_MOST_PREFIX:,}.")
    return Options(
        (UNCOUNTABLE if last is None else last) + 1,
        thread_count(threads),
        least,
        min(_number(gap, "--gap", 1) or 0, PAST_ANY_TABLE) or None,
        None if memory is None else byte_count(memory, "--memory"),
        None if disk is None else byte_count(disk, "--disk"),
    )


def _number(given: Size | None, name: str, least: int) -> int | None:
    if given is None:
        return None
    numbers = sizes(given, name.lstrip("-"))
    if len(numbers) != 1 or numbers[0] < least:
        raise BadInput(f"{name} takes one number of at least {least}, such as 2^30.")
    return numbers[0]


def room_to_slide(prefix_length: int) -> int:
    """The number of heaps between slides. It is even, and at least half the prefix."""
    return max(min(16 * prefix_length, _MOST_ROOM), prefix_length // 4 * 2 + 2)


def limits_of(options: Options, path: Path | None, prefix_length: int = 0) -> Needs:
    """The bytes that the hunt at `path` may take.

    The defaults are half of the machine's memory, and half of the free disk besides what the hunt
    takes already. A hunt without a path runs on a worker, and keeps everything in memory.
    """
    memory, disk = options.memory or usable_memory() // 2, options.disk
    if path is None:
        disk = min(disk or memory, memory)
    elif disk is None:
        held, free = bytes_on_disk(path), _free_disk(path)
        # A small hunt ends each run as one new file, which is written beside the old one and
        # its parts. A large hunt only adds parts.
        disk = held + free // 2 if is_large(prefix_length) else min((held + free) // 2, free)
    return Needs(memory, disk)


def _free_disk(path: Path) -> int:
    return shutil.disk_usage(next(filter(os.path.exists, path.parents))).free


def needs(hunt: Hunt, length: int, window: int = 0) -> Needs:
    """About the most that it takes to make a prefix of `length` and, given a `window`, to slide.

    Waypoints are left out: they make do with what remains.
    """
    from nimcore.kernels.splitting.guesser import rare_bytes
    from nimcore.kernels.splitting.rules import kernel_rules

    size = hunt.prefix.itemsize
    # A prefix is held twice, while it grows and beside the window. The window has two more copies:
    # the greatest one that the kernels have seen, and one being saved or replayed.
    cells = 2 * length + (room_to_slide(length) + 3 * window if window else 0)
    memory = cells * size + 2 * hunt.rare.nbytes
    if hunt.mask and window:
        rules, rare = kernel_rules(hunt.code, hunt.space), hunt.rare.copy()
        rare[-1:] = window
        memory += rare_bytes(rules, rare, hunt.max)
    records = hunt.rare.nbytes + hunt.histogram.nbytes + 16 * len(hunt.landmarks)
    return Needs(memory, (length + window) * size + records + _FILE_OVERHEAD)


def fits(needed: Needs, limits: Needs) -> bool:
    return needed.memory <= limits.memory and needed.disk <= limits.disk


def most_waypoints(hunt: Hunt, limits: Needs, is_disk_given: bool) -> int:
    """How many waypoints fit the budgets. A lack of memory never drops one that the hunt has."""
    needed = needs(hunt, len(hunt.prefix), hunt.window_length)
    window, held = hunt.window_length * hunt.prefix.itemsize, len(hunt.waypoints)
    each = window + _WAYPOINT_OVERHEAD
    on_disk = max(limits.disk - needed.disk, 0) // each
    if stays_on_disk(len(hunt.prefix), window):
        return on_disk if is_disk_given else min(on_disk, max(_USUAL_WAYPOINTS, held))
    in_memory = max((limits.memory - needed.memory) // each, held)
    return min(on_disk, in_memory, MOST_WAYPOINT_BYTES // each)


def tell_shortage(
    game: Game, heap: int, needed: Needs, folder: Folder, options: Options, on_worker: bool = False
) -> None:
    """Say why a hunt has stopped before `heap`, and the command that goes on."""
    upto = options.stop - 1 if options.stop <= UNCOUNTABLE else None
    given: dict[str, object] = {"upto": upto, "prefix": options.prefix}
    path = folder.file(game, kind=HUNTS)
    lacks, limits = [], limits_of(options, path, heap)
    for name, amount, limit in zip(Needs._fields, needed, limits, strict=True):
        given[name] = ample_bytes(amount) if amount > limit else getattr(options, name)
        if amount > limit:
            lacks.append(f"{byte_text(amount)} of {name}, where it may use {byte_text(limit)}")
    go_on = "Go on with"
    if on_worker and not lacks:
        lacks = [f"{byte_text(needed.memory)} of memory"]
        given["memory"] = ample_bytes(needed.memory)
        go_on = "Give the workers a higher --memory-limit, or go on here with"
    elif not lacks or (needed.disk > limits.disk and 2 * needed.disk > _free_disk(path)):
        lacks = lacks or [f"{byte_text(needed.disk)} of disk"]
        go_on = f"Make {byte_text(2 * needed.disk)} of the disk free, and go on with"
    words = [word for name, value in given.items() if value for word in (f"--{name}", value)]
    tell(
        f"The hunt of {game} stopped before heap {heap:,}, and has kept all that it found. "
        f"It needs {', and '.join(lacks)}. "
        f"{go_on}: {command('hunt', game, *words, store=folder.path)}"
    )
