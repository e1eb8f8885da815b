"""One set's values, a byte for each heap."""

import numpy as np

from nimcore.kernels.runtime.compiling import inlined
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import lowest_bit
from nimcore.kernels.sets import LARGEST_MOVE, MOST_MEMBERS

# The cell of heap 0. Those before it hold a number that is no value, so every move can be tried.
ORIGIN = LARGEST_MOVE
# Values cut down to this are themselves, and cut down to 1 they are outcomes.
UNCUT = MOST_MEMBERS


def room_for(heaps: int) -> Array:
    return np.full(ORIGIN + heaps, MOST_MEMBERS + 1, np.uint8)


@inlined
def largest_move(sets: Array, index: int) -> int:
    return get(sets, (index + 1) * sets.shape[1] - 1)


@inlined
def play(values: Array, heap: int, sets: Array, index: int) -> None:
    """Give `heap` its value in set number `index`."""
    seen, width = 0, sets.shape[1]
    for cell in range(index * width, (index + 1) * width):
        seen |= 1 << get(values, ORIGIN + heap - get(sets, cell))
    put(values, ORIGIN + heap, lowest_bit(~seen))


@inlined
def value_at(values: Array, heap: int, cut: int) -> int:
    return min(get(values, ORIGIN + heap), cut)
