"""The 100 game, worked back from the target, with a column for each last number added."""

import numpy as np

from nimcore.base.jobs import Job
from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.method import INVALID, Array


@kernel
def _fill(
    values: Array, start: int, stop: int, ending: int, limit: int, pair: int, counts: Array
) -> None:
    """`start` and `stop` count down from the target. Banned totals are already `INVALID`."""
    target = len(values) - 1
    for left in range(start, stop):
        total, most, options = target - left, min(limit, left), 0
        if values[total, 0] == INVALID:
            continue
        for value in range(most + 2):
            counts[value] = 0
        for added in range(1, most + 1):
            value = values[total + added, added if pair else 0]
            options += value != INVALID
            counts[min(value, most + 1)] += 1
        mex = 0
        while counts[mex]:
            mex += 1
        for last in range(values.shape[1]):
            banned = pair - last if last else 0
            lost = values[total + banned, banned] if 0 < banned <= most else INVALID
            if options == (lost != INVALID):
                values[total, last] = ending
            else:
                values[total, last] = lost if lost < mex and counts[lost] == 1 else mex


def race_grid(
    target: int, limit: int, forbid: tuple[range, ...], pair: int, ending: int, job: Job
) -> Array:
    """`pair` is 0 if no number is ever banned; there is then one column."""
    values = np.zeros((target + 1, limit + 1 if pair else 1), np.uint32)
    for run in forbid:
        values[run.start : run.stop] = INVALID
    counts = np.zeros(min(limit, target) + 2, np.int64)

    def fill(start: int, stop: int) -> None:
        _fill(values, start, stop, ending, limit, pair, counts)

    job.in_slices(len(values), fill)
    return values
