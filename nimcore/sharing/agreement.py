"""Whether what comes in agrees with what a store holds of the same game."""

import math
from collections.abc import Iterator

import numpy as np

from nimcore.base.arrays import Values
from nimcore.storage.holdings import Holding, table_of
from nimcore.values.hunts import Hunt
from nimcore.values.tables import PIECE, Table

# Chances come from linear programs, whose last digits differ between machines.
_TOLERANCE = 1e-7


def disagreement(theirs: Holding, ours: Holding) -> str | None:
    """In words, the first place at which they differ. Past its prefix, only the last values of a
    hunt are compared, since those follow from all the others."""
    pair = _at_hand(theirs), _at_hand(ours)
    if fault := difference(*pair, _shared_shape(*pair)):
        return fault
    for hunt, other in ((theirs, ours), (ours, theirs)):
        if isinstance(hunt, Hunt) and hunt.front and table_of(other).covers((hunt.upto,)):
            first = hunt.count - hunt.window_length
            ends = hunt.front.values, table_of(other)[first : hunt.count]
            given, kept = (Table(hunt.game, end) for end in ends[:: 1 if hunt is theirs else -1])
            if fault := difference(given, kept, given.shape, first):
                return fault
    periods = table_of(theirs).period, table_of(ours).period
    if all(periods) and periods[0] != periods[1]:
        return f"the period: it has {periods[0]}, and the store has {periods[1]}"
    return None


def _at_hand(held: Holding) -> Table:
    """The values that take no replay."""
    return Table(held.game, held.prefix) if isinstance(held, Hunt) else table_of(held)


def slabs(table: Table, shape: tuple[int, ...]) -> Iterator[tuple[int, Values]]:
    """The cells within `shape`, in pieces along the first axis, each with its first index."""
    step = max(PIECE // math.prod(shape[1:]), 1)
    for first in range(0, shape[0], step):
        yield first, table[slice(first, min(first + step, shape[0])), *map(slice, shape[1:])]


def _shared_shape(one: Table, other: Table) -> tuple[int, ...]:
    if not one.period and not other.period:
        return tuple(map(min, one.shape, other.shape))
    ends = [len(table) for table in (one, other) if not table.period]
    return (min(ends, default=max(len(one), len(other))),)


def difference(
    theirs: Table, ours: Table, shape: tuple[int, ...], shift: int = 0, whose: str = "the store has"
) -> str | None:
    for (first, given), (_, kept) in zip(slabs(theirs, shape), slabs(ours, shape), strict=True):
        differs = abs(given - kept) > _TOLERANCE if given.dtype.kind == "f" else given != kept
        if (theirs.invalid, ours.invalid) != (None, None):
            gaps = given == theirs.invalid, kept == ours.invalid
            differs = np.where(gaps[0] | gaps[1], gaps[0] != gaps[1], differs)
        if differs.any():
            cell = np.unravel_index(differs.argmax(), differs.shape)
            place = ",".join(map(str, (shift + first + cell[0], *cell[1:])))
            noun = "piles" if cell[1:] else "heap"
            return f"{noun} {place}: it has {given[cell]}, and {whose} {kept[cell]}"
    return None
