"""What each way of working is thought to cost, and the choices that follow.

Costs are in nanoseconds, as measured on one processor. Only their ratios matter, and no value
depends on them.
"""

from typing import NamedTuple

import numpy as np

from nimcore.kernels.runtime.method import Array
from nimcore.kernels.splitting.places import plane_count, squeeze
from nimcore.kernels.splitting.rules import Rules

MARK = 0.33  # one split marked
SPLIT_SCANNED = MARK / 16
# Holes grow scarce so fast with more marks that it is best to spend this much more on the marks.
MARKS_OVER_SCANS, MARKS_OVER_TRIES = 3.0, 1.8
_LOAD = 0.45  # 64 bytes of a plane or a bitmap
_PLANE_BYTES = 1 << 20  # what stays in the second-level cache
_LEAST_HORIZON = 1 << 15
_WORTH_SHARING = 1500  # loads for one block, below which handing out tiles costs more than it saves


class Layout(NamedTuple):
    """How the guess by planes is to treat a game."""

    height: int  # planes
    hot: int  # those that are worked out for every heap
    horizon: int  # later rare heaps are distant
    is_shared: bool  # whether other threads take far tiles


def choose_layout(
    rules: Rules, rare: Array, rare_values: Array, largest: int, sample: Array, members: int
) -> Layout:
    """`sample` is some recent values."""
    height = plane_count(largest, rules.mask)
    horizon = max(_PLANE_BYTES // height, _LEAST_HORIZON)
    keys = squeeze(rare_values[rare <= horizon], rules.mask) >> 3
    planes = np.arange(height)
    per_key = np.bincount(keys, minlength=2 * height)
    loads = np.cumsum(per_key[planes[:, None] ^ planes].sum(axis=1) + 16)
    counts = np.bincount(squeeze(sample.astype(np.int64), rules.mask) >> 3, minlength=height)
    # Two heaps more than were seen, lest a small sample flatter the cold planes.
    colder = (len(sample) - np.cumsum(counts[:height]) + 2 * (planes < height - 1)) / (
        len(sample) + 2
    )
    one_by_one = MARK * (1.5 * len(rare) * len(rules.splits) + 300)
    hot = int((loads * _LOAD / 64 + colder * one_by_one).argmin()) + 1
    return Layout(height, hot, horizon, members > 1 and bool(loads[hot - 1] > _WORTH_SHARING))


def trying(unmarked: int, digits: int) -> float:
    """For one heap's share of a round, in which common holes are tried against unmarked parts."""
    return 40 + 0.8 * unmarked * digits / 32


def marking(rules: Rules, rare: Array, largest: int) -> float:
    """For one heap of a sparse game: its rare parts, and the parts and scans for rare values."""
    marked = min(len(rare), 2 * largest + 256)
    rare_parts = MARK * marked + 2 * (len(rare) > marked) * trying(
        len(rare) - marked, len(rules.splits)
    )
    return rare_parts + 100 + 1.2 * largest / len(rules.splits) ** 0.5


def guessing(rules: Rules, rare: Array, largest: int) -> float:
    """For one heap, with its certificate."""
    guess = 0.8 * _LOAD * len(rare) * plane_count(largest, rules.mask) / 64
    return guess + 10 + largest**2 / 700 / len(rules.splits)


def starting(rules: Rules, rare: Array, largest: int) -> float:
    """For making a guesser, and the run that the next rare heap spoils."""
    return (
        5e5
        + 40 * len(rare) * plane_count(largest, rules.mask)
        + 2048 * guessing(rules, rare, largest)
    )


def learning(rules: Rules, largest: int) -> float:
    """For the witnesses."""
    return 100 * largest**2 / len(rules.splits)
