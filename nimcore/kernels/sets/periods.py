"""The least periods of many sets."""

import numpy as np

from nimcore.kernels.runtime.compiling import helper, kernel
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.sets.lanes import LONGEST_MOVE, periods_in_lanes
from nimcore.kernels.sets.playing import UNCUT, largest_move, play, room_for, value_at

# Any large odd number serves, since windows with equal hashes are then compared.
_HASH_BASE = 0x2545F4914F6CDD1D


def find_periods(sets: Array, heaps: int, is_outcomes: bool) -> Array:
    """For each set, the least period of its values and that of its outcomes.

    0 stands for a period that the first `heaps` values do not prove. With `is_outcomes` the
    values are outcomes.
    """
    is_short = sets[:, -1] <= LONGEST_MOVE
    if is_short.all():
        found = periods_in_lanes(sets, heaps, is_outcomes)
    else:
        found = np.zeros((len(sets), 2), np.int32)
        found[is_short] = periods_in_lanes(sets[is_short], heaps, is_outcomes)
    if not found[:, 0].all():
        _one_by_one(sets, heaps, 1 if is_outcomes else UNCUT, found, room_for(heaps))
    return found


@kernel
def _one_by_one(sets: Array, heaps: int, cut: int, found: Array, values: Array) -> None:
    """Fill in what `found` lacks."""
    for index in range(len(sets)):
        largest, count, period = largest_move(sets, index), 0, get(found, 2 * index)
        while not period and count < heaps and largest < heaps:
            start, count = count, min(max(2 * count, 4 * largest), heaps)
            for heap in range(start, count):
                play(values, heap, sets, index)
            period = _last_occurrence(values, count, largest, cut)
        if count:
            put(found, 2 * index, period)
            put(found, 2 * index + 1, _last_occurrence(values, count, largest, 1))


@helper
def _last_occurrence(values: Array, count: int, length: int, cut: int) -> int:
    """How far back the last `length` of `count` values occurred before, or 0."""
    last, wanted, weight = count - length, 0, 1
    for heap in range(count - 1, last - 1, -1):
        wanted, weight = wanted * _HASH_BASE + value_at(values, heap, cut), weight * _HASH_BASE
    rolling = wanted
    for first in range(last - 1, -1, -1):
        leaving = weight * value_at(values, first + length, cut)
        rolling = rolling * _HASH_BASE + (value_at(values, first, cut) - leaving)
        if rolling == wanted:
            for at in range(length):
                if value_at(values, first + at, cut) != value_at(values, last + at, cut):
                    break
            else:
                return last - first
    return 0
