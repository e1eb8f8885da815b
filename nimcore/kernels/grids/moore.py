"""Moore's Nim: for each choice of k piles, a bit set of the values in the box below each cell.

A cell's box is the cell and the boxes of its neighbours one lower, so a ring of cells serves.
"""

import math
from itertools import combinations

import numpy as np

from nimcore.base.jobs import Job
from nimcore.kernels.runtime.bitsets import mark, mex
from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.method import Array


@kernel
def _fill(
    values: Array,
    start: int,
    stop: int,
    ending: int,
    strides: Array,
    choices: Array,
    boxes: Array,
    seen: Array,
) -> None:
    ring = len(boxes)
    for cell in range(start, stop):
        own = boxes[cell % ring]
        for word in range(len(seen)):
            seen[word] = 0
        for choice in range(len(choices)):
            box = own[choice]
            for word in range(len(seen)):
                box[word] = 0
            for axis in choices[choice]:
                if cell % strides[axis] >= strides[axis + 1]:
                    lower = boxes[(cell - strides[axis + 1]) % ring, choice]
                    for word in range(len(seen)):
                        box[word] |= lower[word]
            for word in range(len(seen)):
                seen[word] |= box[word]
        values[cell] = value = mex(seen) if cell else ending
        for choice in range(len(choices)):
            mark(own[choice], value)


def ring_shape(bounds: tuple[int, ...], most: int) -> tuple[int, int, int]:
    """The cells, choices and words of the sets that `moore_grid` keeps."""
    cells = math.prod(bound + 1 for bound in sorted(bounds)[:-1]) + 1
    return cells, math.comb(len(bounds), min(most, len(bounds))), (sum(bounds) + 2) // 64 + 1


def moore_grid(bounds: tuple[int, ...], most: int, ending: int, job: Job) -> Array:
    order = np.argsort(bounds)[::-1]  # the longest axis first, which makes the ring least
    shape = [bounds[axis] + 1 for axis in order]
    strides = np.array([math.prod(shape[axis:]) for axis in range(len(shape) + 1)])
    choices = np.array(list(combinations(range(len(shape)), min(most, len(shape)))))
    values = np.empty(strides[0], np.uint32)
    boxes = np.zeros(ring_shape(bounds, most), np.uint64)
    seen = np.zeros(boxes.shape[2], np.uint64)

    def fill(start: int, stop: int) -> None:
        _fill(values, start, stop, ending, strides, choices, boxes, seen)

    job.in_slices(len(values), fill)
    return values.reshape(shape).transpose(np.argsort(order))
