"""The figures by which the literature describes a game's sequence."""

from dataclasses import dataclass, field
from typing import Any

from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size
from nimcore.engine.runs import Progress
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.hunts.tables import HuntedTable, hunted_table
from nimcore.storage.folder import Folder, Location
from nimcore.studies.counting import LARGEST_COUNTED, Census, splitting_places, take_census
from nimcore.studies.depths import witness_depth
from nimcore.studies.sequences import last_heap, sequence_table
from nimcore.theory.sparse_space import Mask
from nimcore.values.tables import Table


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
    it over all heaps, and `depth=False` leaves it out. Without `upto`, the figures are those of
    the game's hunt.
    """
    game, threads = parse_game(game), thread_count(threads)
    table = hunted_table(game, Folder(store))
    if upto is not None:
        last = last_heap(upto)
    elif table is not None:
        last = table.hunt.upto if isinstance(table, HuntedTable) else table.upto
    else:
        raise BadInput(f"{game} has no hunt to show. Say how far to count, such as --upto 2^16.")
    if isinstance(table, HuntedTable) and last >= len(table) and table.covers((last,)):
        hunted = table
    else:
        hunted, table = None, sequence_table(game, last, threads, store, progress)
    census = _hunted_census(hunted, last) if hunted else take_census(table, last)
    histogram, mask = histogram_of(table, census), census.mask
    found = None
    if mask and splitting_places(game) and depth is not False:
        found = witness_depth(table, last, mask, bool(depth), threads, progress)
    zeros = histogram[0] if histogram else 0
    has_late_zeros = not hunted or zeros > (hunted.values[1:] == 0).sum()
    return Stats(
        game=game.spec,
        upto=last,
        max=census.max,
        max_at=census.max_at,
        zeros=zeros,
        last_zero=_last_zero(table, last if has_late_zeros else table.upto) if zeros else None,
        mask=mask.mask if mask else None,
        by_parity=bool(mask and mask.by_parity),
        rare=mask.rare if mask else None,
        last_rare=census.last_rare,
        depth=found.depth if found else None,
        depth_at=found.at if found else None,
        depth_upto=found.upto if found else None,
        histogram=histogram,
    )


def _hunted_census(table: HuntedTable, upto: int) -> Census:
    hunt, (histogram, max_at) = table.hunt, table.census(upto)
    mask = Mask(hunt.mask, hunt.by_parity, len(hunt.rare))
    return Census(len(histogram) - 1, max_at, histogram[:, None], mask, hunt.last_rare or None)


def histogram_of(table: Table, census: Census) -> list[int]:
    """How many heaps have each value from 0 to the largest."""
    if census.counts is None:
        raise TooLarge(
            f"The values of {table.game} reach {census.max:,}, and a histogram may have "
            f"{LARGEST_COUNTED:,} entries. Lower --upto."
        )
    totals = census.counts.sum(axis=1)[: 0 if census.max is None else census.max + 1]
    return list(totals.tolist())


def _last_zero(table: Table, upto: int) -> int:
    step = 1 << 20
    for first in reversed(range(1, upto + 1, step)):
        (zeros,) = (table[first : min(first + step, upto + 1)] == 0).nonzero()
        if len(zeros):
            return first + int(zeros[-1])
    return 0
