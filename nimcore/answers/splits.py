"""Finding the parts of a heap that have a wanted value, without walking a huge heap."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from nimcore.answers.saltus_splits import Climb
from nimcore.base.arrays import Values
from nimcore.games import Position
from nimcore.games.heaps import Cut
from nimcore.theory.effort import Effort, unwatched
from nimcore.values.tables import Table

_LARGEST_SCAN = 1 << 20
# A call into NumPy costs this many steps, and each further step serves this many heaps.
_CALL_STEPS, _HEAPS_PER_STEP = 8, 2048


def parts_worth(
    wanted: int, table: Table, heap: int, cut: Cut, effort: Effort
) -> Iterator[Position]:
    """What the moves of `cut` can leave of `heap` with the value `wanted`."""
    if cut.parts == 0:
        if heap in cut.takes and wanted == table.value(0):
            yield ()
        return
    takes = range(cut.takes.start, min(cut.takes.stop, heap - cut.parts + 1), cut.takes.step)
    if not takes:
        return
    rests = range(heap - takes[-1], heap - takes.start + 1, takes.step)
    if cut.parts == 1 and not rests[1:]:
        if table.value(rests.start) == wanted:
            yield (rests.start,)
    elif table.period is not None and table.period.saltus:
        yield from Climb(table, table.period, effort).parts_worth(wanted, rests, cut.parts)
    elif cut.parts == 1:
        singles = _scan(table, rests, lambda some: table.values_at(some) == wanted, effort)
        yield from ((rest,) for rest in singles)
    else:

        def splits(rest: int) -> Iterator[Position]:
            if cut.parts == 2:
                return _pairs_worth(wanted, table, rest, 1, cut.unequal, effort)
            return _triples_worth(wanted, table, rest, effort)

        yield from _while_fruitful(table, rests, cut.parts, splits)


def _pairs_worth(
    wanted: int, table: Table, rest: int, least: int, unequal: bool, effort: Effort
) -> Iterator[Position]:
    def matches(some: range) -> Values:
        larger = table.values_at(range(rest - some[-1], rest - some.start + 1))[::-1]
        return np.asarray(table.values_at(some) ^ larger == wanted)

    last, is_whole = table.parts_to_search(rest, wanted)
    effort.has_skipped |= not is_whole
    smaller = range(least, min((rest - unequal) // 2, last) + 1)
    return ((part, rest - part) for part in _scan(table, smaller, matches, effort))


def first_smaller_parts(
    wanted: int, table: Table, rest: int, unequal: bool, count: int
) -> list[int]:
    """The smaller parts of the first `count` splits of `rest` that are worth `wanted`.

    It is quicker than `parts_worth`, for a table that holds its values or has a level period.
    """
    if table.period is not None:
        pairs = _pairs_worth(wanted, table, rest, 1, unequal, Effort(1 << 62, unwatched))
        return [part for part, _ in islice(pairs, count)]
    found: list[int] = []
    start, length, last = 1, 2048, (rest - unequal) // 2
    while start <= last and len(found) < count:
        stop = min(start + length, last + 1)
        larger = table.values_at(range(rest - stop + 1, rest - start + 1))[::-1]
        hits = ((table.values_at(range(start, stop)) ^ larger) == wanted).nonzero()[0]
        found += (hits[: count - len(found)] + start).tolist()
        start, length = stop, min(4 * length, _LARGEST_SCAN)
    return found


def _triples_worth(wanted: int, table: Table, rest: int, effort: Effort) -> Iterator[Position]:
    def with_smallest(part: int) -> Iterator[Position]:
        pairs = _pairs_worth(wanted ^ table.value(part), table, rest - part, part, False, effort)
        return ((part, *pair) for pair in pairs)

    return _while_fruitful(table, range(1, rest // 3 + 1), 1, with_smallest)


def _while_fruitful(
    table: Table, sizes: range, parts: int, search: Callable[[int], Iterator[Position]]
) -> Iterator[Position]:
    """What `search` finds for each of `sizes`, until a whole period of them has given nothing.

    Once a size is large enough for one of its `parts` to be a period past the preperiod, any
    find has a twin one period earlier.
    """
    quiet_from = stride = None
    if table.period is not None:
        stride = math.lcm(table.period.period, sizes.step)
        quiet_from = max(parts * (max(table.period.preperiod, 1) + stride) - stride, sizes.start)
    for size in sizes:
        if stride and quiet_from and size >= quiet_from + stride:
            return
        for found in search(size):
            quiet_from = quiet_from and max(quiet_from, size + 1)
            yield found


def _scan(
    table: Table, heaps: range, matches: Callable[[range], Values], effort: Effort
) -> Iterator[int]:
    """The `heaps` that match. Matches repeat with the table's period, so one period is enough."""
    stop = repeating = heaps.stop
    stride = 0
    if table.period is not None:
        stride = math.lcm(table.period.period, heaps.step)
        repeating = max(heaps.start, table.period.preperiod)
        stop = min(stop, repeating + stride)
    left, count, cycle = range(heaps.start, stop, heaps.step), 1024, []
    while left:
        some, left, count = left[:count], left[count:], min(4 * count, _LARGEST_SCAN)
        effort.spend(_CALL_STEPS + len(some) // _HEAPS_PER_STEP)
        for offset in matches(some).nonzero()[0].tolist():
            yield (heap := some[offset])
            if heap >= repeating:
                cycle.append(heap)
    if cycle:
        for shift in range(stride, heaps.stop - repeating, stride):
            yield from (heap + shift for heap in cycle if heap + shift < heaps.stop)
