"""Wythoff's game: a bit set of the values so far in each row, column and diagonal."""

import numpy as np

from nimcore.base.jobs import Job
from nimcore.kernels.runtime.bitsets import ALL, lowest_clear, mark
from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.method import Array


@kernel
def _fill(
    values: Array, start: int, stop: int, ending: int, row: Array, columns: Array, diagonals: Array
) -> None:
    """Only as many diagonals as columns are in use at once, so they are kept in a ring."""
    width = values.shape[1]
    for cell in range(start, stop):
        first, second = cell // width, cell % width
        column, diagonal = columns[second], diagonals[(second - first) % width]
        if not second:
            for word in range(len(row)):
                row[word] = diagonal[word] = 0
        word = 0
        while row[word] | column[word] | diagonal[word] == ALL:
            word += 1
        value = 64 * word + lowest_clear(row[word] | column[word] | diagonal[word])
        values[first, second] = value = value if cell else ending
        mark(row, value)
        mark(column, value)
        mark(diagonal, value)


def wythoff_grid(bounds: tuple[int, ...], ending: int, job: Job) -> Array:
    height, width = max(bounds) + 1, min(bounds) + 1
    values = np.empty((height, width), np.uint32)
    row = np.zeros((height + width) // 64 + 1, np.uint64)
    columns, diagonals = np.zeros((2, width, len(row)), np.uint64)

    def fill(start: int, stop: int) -> None:
        _fill(values, start, stop, ending, row, columns, diagonals)

    job.in_slices(values.size, fill)
    return values if bounds[0] >= bounds[1] else values.T
