"""Subtraction games with long runs of moves: one option enters and one leaves each run."""

from collections.abc import Sequence

import numpy as np

from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array, Method
from nimcore.kernels.runtime.vectors import lowest_bit

_FAR = 1 << 62  # beyond any table
_CHUNK = 1 << 22


@kernel
def _fill(
    values: Array, start: int, stop: int, ends: Array, counts: Array, tree: Array, levels: Array
) -> int:
    """`counts[v]` is how many options of heap `start` are worth v.

    `tree` has a bit for each value with none, and at each higher level for each word that is not
    empty. `ends` has each run's first move and the one after its last.
    """
    for heap in range(start, stop):
        value = 0
        for level in range(len(levels) - 1, -1, -1):
            value = 64 * value + lowest_bit(get(tree, get(levels, level) + value))
        put(values, heap, value)
        if get(values, heap) != value:
            return heap
        for end in range(len(ends)):
            if get(ends, end) > heap + 1:
                break
            value, is_leaving = get(values, heap + 1 - get(ends, end)), end & 1
            count = get(counts, value) + 1 - 2 * is_leaving
            put(counts, value, count)
            for level in range(len(levels) if count == 1 - is_leaving else 0):
                cell, bit = get(levels, level) + (value >> 6), 1 << (value & 63)
                word = get(tree, cell)
                put(tree, cell, word ^ bit)
                if word & ~bit:
                    break
                value >>= 6
    return stop


class RunsOfMoves(Method):
    def __init__(self, runs: Sequence[range]) -> None:
        ends = [min(end, _FAR) for run in runs for end in (run.start, run.stop)]
        self._ends = np.array(ends, np.int64)
        self._reached = self._good_until = -1

    def advance(self, values: Array, start: int, stop: int) -> int:
        if start != self._reached or stop > self._good_until:
            self._good_until = max(stop, min(4 * stop, len(values)))
            self._recount(values, start)
        state = self._counts, self._tree, self._levels
        self._reached = _fill(values, start, stop, self._ends, *state)
        return self._reached

    def _recount(self, values: Array, start: int) -> None:
        ends = np.minimum(self._ends, self._good_until + 1)
        moves = int((ends[1::2] - ends[::2]).sum())  # no value exceeds the number of options
        self._counts = np.zeros(moves + 1, np.int32 if moves < 1 << 31 else np.int64)
        for first, after in ends.reshape(-1, 2).tolist():
            options = values[max(start - after + 1, 0) : max(start - first + 1, 0)]
            for at in range(0, len(options), _CHUNK):
                np.add.at(self._counts, options[at : at + _CHUNK], self._counts.dtype.type(1))
        levels = [_words(self._counts == 0)]
        while len(levels[-1]) > 1:
            levels.append(_words(levels[-1] != 0))
        self._tree = np.concatenate(levels)
        self._levels = np.cumsum([0, *map(len, levels[:-1])])


def _words(bits: Array) -> Array:
    packed = np.packbits(bits, bitorder="little")
    return np.concatenate((packed, np.zeros(-len(packed) % 8, np.uint8))).view("<u8")
