"""Finding the parts of a heap that have a wanted value, without walking a huge heap."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from nimcore.answers.saltus_splits import SaltusSplits
from nimcore.base.arrays import Values
from nimcore.games import Position
from nimcore.games.heaps import Cut
from nimcore.theory.effort import Effort
from nimcore.values.tables import Table

_FIRST_SCAN, _LARGEST_SCAN = 1 << 11, 1 << 20
_ENTRIES_REMEMBERED = 1 << 14
# A call into NumPy costs this many steps, and each further step serves this many heaps.
_CALL_STEPS, _HEAPS_PER_STEP = 8, 2048


def parts_worth(
    wanted: int, table: Table, heap: int, cut: Cut, effort: Effort
) -> Iterable[Position]:
    """What the moves of `cut` can leave of `heap` with the value `wanted`."""
    effort.spend(2)
    takes, parts, unequal = cut
    if parts == 0:
        return [()] if heap in takes and wanted == table.value(0) else []
    if not (takes := range(takes.start, min(takes.stop, heap - parts + 1), takes.step)):
        return []
    least, most = heap - takes[-1], heap - takes.start
    if parts == 1 and least == most:
        return [(most,)] if table.value(most) == wanted else []
    rests = range(least, most + 1, takes.step)
    if table.period is not None and table.period.saltus:
        return SaltusSplits(table, table.period, effort).parts_worth(wanted, rests, parts)
    if parts == 1:
        return zip(_scan(table, rests, lambda some: table.values_at(some) == wanted, effort))

    def splits(rest: int) -> Iterator[Position]:
        if parts == 2:
            return _pairs_worth(wanted, table, rest, 1, unequal, effort)
        return _triples_worth(wanted, table, rest, effort)

    return splits(most) if least == most else _while_fruitful(table, rests, parts, splits)


def remember(table: Table, key: object, found: object) -> None:
    if len(table.memo) >= _ENTRIES_REMEMBERED:
        table.memo.clear()
    table.memo[key] = found


def _pairs_worth(
    wanted: int, table: Table, rest: int, least: int, unequal: bool, effort: Effort
) -> Iterator[Position]:
    def compare(some: range) -> Values:
        larger = table.values_at(range(rest - some[-1], rest - some.start + 1))[::-1]
        is_match: Values = table.values_at(some) ^ larger == wanted
        return is_match

    def matches(some: range) -> Values:
        """Where the larger parts are past the preperiod, only their place in the period matters."""
        if not period or len(some) > _FIRST_SCAN or rest - some.stop < period.preperiod:
            return compare(some)
        if (found := table.memo.get(key := (some, wanted, rest % period.period))) is None:
            remember(table, key, found := compare(some))
        return found

    period, (last, is_whole) = table.period, table.source.parts_to_search(rest, wanted)
    effort.has_skipped |= not is_whole
    smaller = range(least, min((rest - unequal) // 2, last) + 1)
    return ((part, rest - part) for part in _scan(table, smaller, matches, effort))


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
    left, count, cycle = range(heaps.start, stop, heaps.step), _FIRST_SCAN, []
    while left:
        some, left, count = left[:count], left[count:], min(4 * count, _LARGEST_SCAN)
        effort.spend(_CALL_STEPS + len(some) // _HEAPS_PER_STEP)
        found = [some.start + some.step * at for at in matches(some).nonzero()[0].tolist()]
        yield from found
        cycle += found[bisect_left(found, repeating) :]
    for shift in range(stride, heaps.stop - repeating, stride) if cycle else ():
        for heap in cycle:
            if heap + shift < heaps.stop:
                yield heap + shift
