"""The figures by which the literature describes a game's sequence."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress
from nimcore.base.sizes import Size
from nimcore.engine.supply import Supply, last_heap
from nimcore.errors import BadInput, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.folder import Location
from nimcore.studies.counting import count_hunt, count_table
from nimcore.studies.depths import witness_depth
from nimcore.values.tables import PIECE, Table


@dataclass(frozen=True)
class Stats:
    """Figures over heaps 1 to `upto`; the depth is over heaps 1 to `depth_upto`.

    An outcome-only game has no mask, and only a game that splits heaps in two has a depth.
    """

    game: str
    upto: int
    max: int | None
    max_at: int | None
    zeros: int
    last_zero: int | None
    mask: int | None
    by_parity: bool
    rare: int | None
    last_rare: int | None
    depth: int | None
    depth_at: int | None
    depth_upto: int | None
    histogram: list[int] = field(repr=False)

    def record(self) -> dict[str, Any]:
        return dict(vars(self))


def stats(
    game: str | Game,
    upto: Size | None = None,
    threads: int | None = None,
    *,
    depth: bool | None = None,
    store: Location = None,
    progress: Progress | None = None,
) -> Stats:
    """Count over heaps 1 to `upto`, computing into the store what it lacks.

    The depth takes a search of its own, by default of some seconds at most. `depth=True` takes
    it over all heaps, and `depth=False` leaves it out. Without `upto`, the count goes as far as
    the game's table or hunt.
    """
    game, supply = parse_game(game), Supply(store, threads, progress)
    hunt = None
    with suppress(StoreError):  # the library tells of it below
        hunt = supply.hunt(game)
    if upto is not None:
        last = last_heap(upto)
    elif known := supply.sequences(game):
        last = max(table.upto for table in known)
    else:
        raise BadInput(
            f"The store has no table or hunt of {game}. Say how far to count, such as --upto 2^16."
        )
    last_zero = last
    if hunt and hunt.front and last >= len(hunt.prefix) and hunt.table().covers((last,)):
        table, counts = hunt.table(), count_hunt(hunt, last)
        if counts.histogram(table)[0] == np.count_nonzero(hunt.prefix[1:] == 0):
            last_zero = len(hunt.prefix) - 1
    else:
        table = supply.sequence(game, last)
        counts = count_table(table, last)
    histogram, space, code = counts.histogram(table), counts.space, game.splitting_code
    found = None
    if space and code and code.splits and depth is not False:
        found = witness_depth(table, last, space, bool(depth), Executor(threads), Job(progress))
    zeros = histogram[0] if histogram else 0
    return Stats(
        game=game.spec,
        upto=last,
        max=counts.max,
        max_at=counts.max_at,
        zeros=zeros,
        last_zero=_last_zero(table, last_zero) if zeros else None,
        mask=space.mask if space else None,
        by_parity=bool(space and space.by_parity),
        rare=counts.rare,
        last_rare=counts.last_rare,
        depth=found.depth if found else None,
        depth_at=found.at if found else None,
        depth_upto=found.upto if found else None,
        histogram=histogram,
    )


def _last_zero(table: Table, upto: int) -> int:
    for first in reversed(range(1, upto + 1, PIECE)):
        (zeros,) = (table[first : min(first + PIECE, upto + 1)] == 0).nonzero()
        if len(zeros):
            return first + int(zeros[-1])
    return 0
