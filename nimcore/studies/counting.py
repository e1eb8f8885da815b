"""Counting over heaps 1 to `upto` of a table, in pieces, so that any length fits in memory."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nimcore.base.arrays import Values
from nimcore.games import Game
from nimcore.games.families.grundy import Grundy
from nimcore.games.families.octal import Octal
from nimcore.hunts.tables import HuntedTable
from nimcore.theory.sparse_space import Mask, best_mask, histogram_by_parity, rare_heaps
from nimcore.values.tables import Table

# Even, so that a piece's indices have the parity of its heaps.
PIECE = 1 << 20
# Values grow past this only with the heap, as in Nim, where counting them tells nothing.
LARGEST_COUNTED = 1 << 22


@dataclass(frozen=True)
class Census:
    """`counts[v, p]` is the number of heaps of parity p with value v, unless values are huge."""

    max: int | None
    max_at: int | None
    counts: Values | None
    mask: Mask | None
    last_rare: int | None


def splitting_places(game: Game) -> tuple[int, ...]:
    """The amounts that a move of an octal game, or of Grundy's, may take as it splits a heap."""
    if isinstance(game, Octal):
        return tuple(place for place, digit in enumerate(game.digits) if digit & 4)
    return (0,) if isinstance(game, Grundy) else ()


def pieces(table: Table, upto: int) -> Iterator[tuple[int, Values]]:
    """Each piece of heaps 0 to `upto`: its first heap and its values."""
    for first in range(0, upto + 1, PIECE):
        yield first, table[first : min(first + PIECE, upto + 1)]


def take_census(table: Table, upto: int) -> Census:
    largest, largest_at = -1, None
    counts = np.zeros((2, 2), np.int64)
    for first, values in pieces(table, upto):
        start = int(first == 0)
        absent = _absent(table, values[start:]) + start
        if len(absent):
            values = np.where(values == table.invalid, 0, values)
        if start + len(absent) == len(values):
            continue
        at = start + int(values[start:].argmax())
        if values[at] > largest:
            largest, largest_at = int(values[at]), first + at
            if not largest and len(absent):
                largest_at = first + int(np.setdiff1d(np.arange(start, len(values)), absent)[0])
        if largest < LARGEST_COUNTED:
            more = histogram_by_parity(values, start)
            if len(absent):
                more[0] -= np.bincount(absent & 1, minlength=2)
            counts, more = (more, counts) if len(more) > len(counts) else (counts, more)
            counts[: len(more)] += more
    if largest_at is None:
        return Census(None, None, counts, None, None)
    if largest >= LARGEST_COUNTED:
        return Census(largest, largest_at, None, None, None)
    if table.game.dataset != "grundy":
        return Census(largest, largest_at, counts, None, None)
    mask = best_mask(counts, splitting_places(table.game))
    return Census(largest, largest_at, counts, mask, _last_rare(table, upto, mask))


def rare_in(table: Table, mask: Mask, first: int, values: Values) -> Values:
    """The indices of the rare heaps in the piece that starts at the even heap `first`."""
    found = rare_heaps(values, mask, splitting_places(table.game), int(first == 0))
    return found if table.invalid is None else found[values[found] != table.invalid]


def _absent(table: Table, values: Values) -> Values:
    if table.invalid is None:
        return np.empty(0, np.int64)
    return np.flatnonzero(values == table.invalid)


def _last_rare(table: Table, upto: int, mask: Mask) -> int | None:
    if isinstance(table, HuntedTable) and mask[:2] == (table.hunt.mask, table.hunt.by_parity):
        upto = min(upto, table.hunt.last_rare)
    for first in reversed(range(0, upto + 1, PIECE) if mask.rare else ()):
        found = rare_in(table, mask, first, table[first : min(first + PIECE, upto + 1)])
        if len(found):
            return first + int(found[-1])
    return None
