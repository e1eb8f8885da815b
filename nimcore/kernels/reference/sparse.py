"""The sparse-space method one heap at a time, to check hunts by.

It shares no code with the splitting kernels: no vectors, no planes and no learned witnesses.
"""

from typing import NamedTuple

from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.method import Array


class PlainRules(NamedTuple):
    digits: Array
    singles: Array
    splits: Array
    unequal: int
    rare: Array  # every rare heap, ascending
    is_common: Array  # [parity of the heap, value], for a power of two of values above `largest`
    largest: int


@kernel
def settle(
    values: Array,
    origin: int,
    start: int,
    stop: int,
    parts: Array,
    depth: int,
    rules: PlainRules,
    seen: Array,
) -> int:
    """Compute heaps `start` to `stop` - 1 into `values`, whose first cell is heap `origin`.

    `parts` has the first values, and a split's smaller part is tried up to `depth`; 0 takes the
    guess on trust. `seen` holds the last heap that had each value as an option. Returns the
    first heap that stays unsettled or passes the largest value, else `stop`.
    """
    for heap in range(start, stop):
        if heap < len(rules.digits) and rules.digits[heap] & 1:
            seen[0] = heap
        for take in rules.singles:
            if take < heap:
                seen[values[heap - take - origin]] = heap
        for take in rules.splits:
            for part in rules.rare:
                other = heap - take - part
                if other < 1:
                    break
                if other != part or not rules.unequal:
                    seen[parts[part] ^ values[other - origin]] = heap
        value = missing = 0
        while value < len(seen) and (seen[value] == heap or not rules.is_common[heap & 1, value]):
            missing += seen[value] != heap
            value += 1
        tried, most = 0, min(depth, heap // 2)
        while missing and tried < most:
            # Each splitting digit gets its turn before any goes deep.
            first, tried = tried + 1, min(2 * tried + 64, most)
            for take in rules.splits:
                part, last = first, min(tried, (heap - take - rules.unequal) // 2)
                while missing and part <= last:
                    option = parts[part] ^ values[heap - take - part - origin]
                    missing -= (option < value) & (seen[option] != heap)
                    seen[option] = heap
                    part += 1
        if missing and depth:
            if depth < heap // 2:
                return heap
            value = 0
            while seen[value] == heap:
                value += 1
        if value > rules.largest:
            return heap
        values[heap - origin] = value
    return stop
