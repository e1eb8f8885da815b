"""Minim: a board is an integer with a bit for each square, and every move lowers it."""

import numpy as np

from nimcore.base.jobs import Job
from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import lowest_bit

# Boards that differ only in their lowest bits share the moves that touch none of those bits.
_LOW_BITS = 8


@kernel
def _fill(
    values: Array, start: int, stop: int, ending: int, high: Array, low: Array, seen: Array
) -> None:
    """Fill blocks of `len(seen)` boards. No value exceeds the counters, so a set fits a word."""
    size = np.uint64(len(seen))
    for block in range(start, stop):
        base = np.uint64(block) * size
        for place in range(size):
            seen[place] = 0
        for line in high:
            if base & line == line:
                for place in range(size):
                    seen[np.uint64(place)] |= np.uint64(1) << values[base - line + np.uint64(place)]
        for place in range(size):
            board, marks = base + np.uint64(place), seen[place]
            for line in low:
                is_full = np.uint64(board & line == line)
                marks |= is_full << values[board - line * is_full]
            values[board] = lowest_bit(~marks) if board else ending


def minim_grid(height: int, width: int, ending: int, job: Job) -> Array:
    lines = {
        sum(1 << (row + down * step) * width + column + (1 - down) * step for step in range(length))
        for row in range(height)
        for column in range(width)
        for down in (0, 1)
        for length in range(1, (height - row if down else width - column) + 1)
    }
    values = np.zeros(1 << height * width, np.uint8)
    size = min(1 << _LOW_BITS, len(values))
    high = np.array(sorted(line for line in lines if not line % size), np.uint64)
    low = np.array(sorted(line for line in lines if line % size), np.uint64)
    seen = np.zeros(size, np.uint64)

    def fill(start: int, stop: int) -> None:
        _fill(values, start, stop, ending, high, low, seen)

    job.in_slices(len(values) // size, fill, size)
    return values.reshape((1 << width,) * height)
