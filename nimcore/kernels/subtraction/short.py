"""Subtraction games whose moves fit one word: 64 heaps at a time, value by value."""

from collections.abc import Sequence

import numpy as np

from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array, Method
from nimcore.kernels.runtime.vectors import lowest_bit

LONGEST_MOVE = 64


@kernel
def _fill(values: Array, start: int, stop: int, moves: Array, barred: Array) -> None:
    """`barred[v]` has a bit for each heap of the next block that can reach the value v."""
    word = moves[0]
    for value in range(len(barred)):
        put(barred, value, 0)
    for heap in range(max(start - 64, 0), start):
        barred[get(values, heap)] |= word >> np.uint64(start - 1 - heap)
    reached = len(barred)
    for block in range(start, stop, 64):
        waiting, value = ~(-2 << min(stop - block, 64) - 1), 0
        while waiting:
            free, following = waiting & ~get(barred, value), np.uint64(0)
            while free:
                lane = lowest_bit(free)
                put(values, block + lane, value)
                waiting ^= 1 << lane
                free &= ~(2 * get(moves, 0) + 1) << lane
                following |= word >> np.uint64(63 - lane)
            put(barred, value, following)
            value += 1
        for unused in range(value, reached):
            put(barred, unused, 0)
        reached = value


class ShortMoves(Method):
    def __init__(self, runs: Sequence[range]) -> None:
        self._moves = np.array([sum(1 << take - 1 for run in runs for take in run)], np.uint64)

    def advance(self, values: Array, start: int, stop: int) -> int:
        _fill(values, start, stop, self._moves, np.empty(LONGEST_MOVE + 1, np.uint64))
        return stop
