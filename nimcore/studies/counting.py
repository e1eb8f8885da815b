"""Counting over heaps 1 to `upto` of a table, in pieces, so that any length fits in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.errors import TooLarge
from nimcore.games.value_kinds import GRUNDY
from nimcore.theory.sparse_space import SparseSpace, histogram_by_parity, sparsest
from nimcore.values.hunts import Hunt
from nimcore.values.tables import PIECE, Table

# Larger values get no histogram. They occur only where values grow with the heap, as in Nim.
LARGEST_COUNTED = 1 << 22


@dataclass(frozen=True)
class Counts:
    """`by_parity[v, p]` counts the heaps of parity p with value v. It is None if a value reaches
    `LARGEST_COUNTED`."""

    max: int | None
    max_at: int | None
    by_parity: Values | None
    space: SparseSpace | None = None
    rare: int | None = None
    last_rare: int | None = None

    def figures(self) -> dict[str, Any]:
        """The fields of `SequenceFigures` that these counts give."""
        found: dict[str, Any] = {"max": self.max, "max_at": self.max_at}
        if self.space:
            found |= {"mask": self.space.mask, "by_parity": self.space.by_parity}
            found |= {"rare": self.rare, "last_rare": self.last_rare}
        return found

    def histogram(self, table: Table) -> list[int]:
        """How many heaps have each value from 0 to the largest."""
        if self.by_parity is None:
            raise TooLarge(
                f"The values of {table.game} reach {self.max:,}, and a histogram may have "
                f"{LARGEST_COUNTED:,} entries. Lower --upto."
            )
        return list(self.by_parity.sum(axis=1)[: 0 if self.max is None else self.max + 1].tolist())


def count_table(table: Table, upto: int) -> Counts:
    largest, largest_at = -1, None
    counts = np.zeros((2, 2), np.int64)
    for first, values in table.pieces(range(upto + 1)):
        start = int(first == 0)
        if not len(present := table.present(values[start:])):
            continue
        if (top := int(present.max())) > largest:
            largest, largest_at = top, first + start + int((values[start:] == top).argmax())
        if largest < LARGEST_COUNTED and table.invalid is None:
            counts = histogram_by_parity(values, start, counts)
        elif largest < LARGEST_COUNTED:
            absent = start + np.flatnonzero(values[start:] == table.invalid)
            counts = histogram_by_parity(values * (values != table.invalid), start, counts)
            counts[0] -= np.bincount(absent & 1, minlength=2)
    if largest_at is None:
        return Counts(None, None, counts)
    if largest >= LARGEST_COUNTED or table.game.value_kind is not GRUNDY:
        return Counts(largest, largest_at, counts if largest < LARGEST_COUNTED else None)
    code = table.game.splitting_code
    space, rare = sparsest(counts, code.splits if code else ())
    upto = min(upto, table.source.last_rare(space) or upto)
    last_rare = last_found(table, upto, partial(rare_in, table, space)) if rare else None
    return Counts(largest, largest_at, counts, space, rare, last_rare)


def count_hunt(hunt: Hunt, upto: int) -> Counts:
    """Count up to a heap past the prefix, from the hunt's own histogram and few replayed heaps."""

    def tally(start: int, stop: int) -> Values:
        histogram = np.zeros(hunt.max + 1, object)
        for _, values in hunt.table().pieces(range(start, stop)):
            histogram += np.bincount(values, minlength=len(histogram)).astype(object)
        return histogram

    histogram = hunt.histogram[: hunt.max + 1].astype(object)
    if hunt.period and upto > hunt.upto:
        laps, rest = divmod(upto - hunt.upto, hunt.period.period)
        histogram += (laps + 1) * tally(hunt.count, hunt.count + rest)
        if laps:
            histogram += laps * tally(hunt.count + rest, hunt.count + hunt.period.period)
    elif upto >= max(hunt.max_at, hunt.count // 2):
        histogram -= tally(upto + 1, hunt.count)
    else:
        return count_table(hunt.table(), upto)
    rare = len(hunt.rare), hunt.last_rare or None
    return Counts(hunt.max, hunt.max_at, histogram[:, None], hunt.space, *rare)


def rare_in(table: Table, space: SparseSpace, first: int, values: Values) -> Values:
    """The indices of the rare heaps in the piece that starts at the even heap `first`."""
    found = space.rare_heaps(values, int(first == 0))
    return found if table.invalid is None else found[values[found] != table.invalid]


def last_found(table: Table, upto: int, find: Callable[[int, Values], Values]) -> int | None:
    """The last heap among the indices that `find` gives for a piece's first heap and values."""
    for first in reversed(range(0, upto + 1, PIECE)):
        if len(found := find(first, table[first : min(first + PIECE, upto + 1)])):
            return first + int(found[-1])
    return None
