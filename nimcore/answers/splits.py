"""Finding the parts of a heap that lose beside a given value, without walking a huge heap.

In normal play those are the parts that have that value themselves.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from nimcore.answers.saltus_splits import SaltusSplits
from nimcore.base.arrays import Values
from nimcore.games import Position
from nimcore.games.heaps import Cut
from nimcore.theory.effort import Effort
from nimcore.values.tables import Table

_FIRST_SCAN, _LARGEST_SCAN = 1 << 11, 1 << 20
# Matches are passed on in batches of this size, which covers the moves listed by default.
_BATCH = 22
_ENTRIES_REMEMBERED = 1 << 14
# A call into NumPy costs this many steps, and each further step serves this many heaps.
_CALL_STEPS, _HEAPS_PER_STEP = 8, 2048


def losing_parts(
    beside: int, table: Table, heap: int, cut: Cut, effort: Effort
) -> Iterable[Position]:
    """The options of `heap`, among the moves of `cut`, that lose beside the value `beside`."""
    effort.spend(2)
    takes, parts, unequal = cut
    loses = table.kind.loses_beside
    if parts == 0:
        return [()] if heap in takes and loses(table.value(0), beside) else []
    most, has_saltus = heap - takes.start, table.period and table.period.saltus
    if takes.stop - takes.start == 1 and most >= parts:  # The cut takes just one amount.
        if parts == 1:
            return [(most,)] if loses(table.value(most), beside) else []
        if parts == 2 and not has_saltus:
            return _losing_pairs(beside, table, most, 1, unequal, effort)
    if not (takes := range(takes.start, min(takes.stop, heap - parts + 1), takes.step)):
        return []
    return _parts_of_any(beside, table, range(heap - takes[-1], most + 1, takes.step), cut, effort)


def _parts_of_any(
    beside: int, table: Table, rests: range, cut: Cut, effort: Effort
) -> Iterator[Position]:
    if table.period is not None and table.period.saltus:
        found = SaltusSplits(table, table.period, effort).parts_worth(beside, rests, cut.parts)
        return distinct(found)
    if cut.parts == 1:
        loses = table.kind.loses_beside
        batches = scan(table, rests, lambda some: loses(table.values_at(some), beside), effort)
        return zip(chain.from_iterable(batches))

    def splits(rest: int) -> Iterator[Position]:
        if cut.parts == 2:
            return _losing_pairs(beside, table, rest, 1, cut.unequal, effort)
        return _losing_triples(beside, table, rest, effort)

    return while_fruitful(table, rests, cut.parts, splits)


def distinct(options: Iterable[Position]) -> Iterator[Position]:
    seen = set()
    for parts in options:
        if parts not in seen:
            seen.add(parts)
            yield parts


def remember(table: Table, key: object, found: object) -> None:
    if len(table.memo) >= _ENTRIES_REMEMBERED:
        table.memo.clear()
    table.memo[key] = found


def _losing_pairs(
    beside: int, table: Table, rest: int, least: int, unequal: bool, effort: Effort
) -> Iterator[Position]:
    last, is_whole = table.source.parts_to_search(rest, beside)
    effort.has_skipped |= not is_whole
    smaller = range(least, min((rest - unequal) // 2, last) + 1)
    batches = _smaller_parts(beside, table, rest, smaller, effort)
    return ((part, rest - part) for some in batches for part in some)


def _smaller_parts(
    beside: int, table: Table, rest: int, parts: range, effort: Effort
) -> Iterator[list[int]]:
    def matches(some: range) -> Values:
        larger = table.values_at(range(rest + 1 - some.stop, rest + 1 - some.start))[::-1]
        both = table.kind.add(table.values_at(some), larger)
        is_match: Values = table.kind.loses_beside(both, beside)
        return is_match

    period, batches = table.period, scan(table, parts, matches, effort)
    # In a heap this large, the first batch depends only on the place in the period.
    if period and parts.start == 1 and parts.stop > period.preperiod + (_BATCH + 2) * period.period:
        if (first := table.memo.get(key := (beside, rest % period.period))) is None:
            found = chain.from_iterable(scan(table, parts, matches, effort))
            remember(table, key, first := list(islice(found, _BATCH)))
        yield first
        if len(first) < _BATCH:
            return
        batches = (some[bisect_left(some, first[-1] + 1) :] for some in batches)
    yield from batches


def _losing_triples(beside: int, table: Table, rest: int, effort: Effort) -> Iterator[Position]:
    def with_smallest(part: int) -> Iterator[Position]:
        others = table.kind.combine((beside, table.value(part)))
        pairs = _losing_pairs(others, table, rest - part, part, False, effort)
        return ((part, *pair) for pair in pairs)

    return while_fruitful(table, range(1, rest // 3 + 1), 1, with_smallest)


def while_fruitful(
    table: Table, sizes: range, parts: int, search: Callable[[int], Iterator[Position]]
) -> Iterator[Position]:
    """What `search` finds for each of `sizes`, until a whole period of them has given nothing.

    Once a size is large enough for one of its `parts` to be a period past the preperiod, any
    result for it would imply a result one period earlier, so a barren period ends the search.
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


def scan(
    table: Table, heaps: range, matches: Callable[[range], Values], effort: Effort
) -> Iterator[list[int]]:
    """The `heaps` that match, in batches, since there may be very many and few are wanted.

    Matches repeat with the table's period, so one period is enough.
    """
    stop = repeating = heaps.stop
    stride = 0
    if table.period is not None:
        stride = math.lcm(table.period.period, heaps.step)
        repeating = max(heaps.start, table.period.preperiod)
        stop = min(stop, repeating + stride)
    left, count = range(heaps.start, stop, heaps.step), _FIRST_SCAN
    cycle: list[int] = []
    while left:
        some, left, count = left[:count], left[count:], min(4 * count, _LARGEST_SCAN)
        effort.spend(_CALL_STEPS + len(some) // _HEAPS_PER_STEP)
        offsets, start, step = matches(some).nonzero()[0], some.start, some.step
        for first in range(0, len(offsets), _BATCH):
            yield (found := [start + step * at for at in offsets[first : first + _BATCH].tolist()])
            cycle += found[bisect_left(found, repeating) :] if stride else ()
    if cycle:
        shifts, laps = range(stride, heaps.stop - repeating, stride), _BATCH // len(cycle) + 1
        while shifts:
            found = [heap + shift for shift in shifts[:laps] for heap in cycle]
            shifts = shifts[laps:]
            yield found[: bisect_left(found, heaps.stop)]
