"""What each way of working is thought to cost, and the choices that follow.

Costs are in nanoseconds, as measured on one processor. Only their ratios matter, and no value
depends on them.
"""

import math
from typing import NamedTuple

import numpy as np

from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import VECTOR
from nimcore.kernels.splitting.rules import Rules, plane_count

NEVER = 1 << 60  # No run reaches this many heaps.

MARK = 0.26  # This is the cost of marking one split.
SPLIT_SCANNED = MARK / 22
# Holes grow scarce so fast with more marks that it is best to spend this much more on the marks.
MARKS_OVER_SCANS, MARKS_OVER_TRIES = 3.0, 1.8
# Each further thread leaves a heap this many more marks that must wait for the heaps before it.
_SERIAL_MARKS = 64
_LOAD = 0.45 / VECTOR  # This is one heap's share of a load from a plane.
LONGEST_LESSON = 1 << 16  # The useful loads are learned from at most this many heaps.
_USEFUL = 0.4  # About this share of all loads is kept by learning.


def marking(rules: Rules, rare: Array, largest: int) -> float:
    """Return the cost of one heap of a sparse game by marking, with its tries and scans."""
    digits, marked = len(rules.splits), min(len(rare), rare_marked(largest))
    tries = 80 + 3.5 * trying(len(rare) - marked, digits) if len(rare) > marked else 0
    return MARK * marked + tries + 100 + 1.2 * largest / math.sqrt(digits)


def marking_threads(shareable: int) -> int:
    """Return how many threads are quickest for a heap with `shareable` marks."""
    return math.isqrt(shareable // _SERIAL_MARKS)


def rare_marked(largest: int) -> int:
    """Estimate how many rare parts are worth marking. The others are only tried against holes."""
    return 2 * largest + 256


def trying(unmarked: int, digits: int) -> float:
    """Return the cost of trying one heap's common holes against `unmarked` parts."""
    return MARK / 14 * unmarked * digits


def guessing(rules: Rules, rare: Array, largest: int) -> float:
    """Return the cost of guessing and certifying one heap, before any loads are learned."""
    loads = 0.8 * len(rare) * plane_count(largest, rules.mask)  # A fifth of the planes are cold.
    return 10 + _LOAD * loads + largest**2 / 1000 / len(rules.splits)


def starting(rules: Rules, rare: Array, largest: int) -> float:
    """Return the cost of making a guesser, and of the run that the next rare heap spoils."""
    tables = listing(len(rare) * plane_count(largest, rules.mask))
    return tables + 2048 * guessing(rules, rare, largest)


def listing(loads: int) -> float:
    """Return the cost of making the tables for a guess with this many loads."""
    return 5e5 + 40 * loads


def singly(pairs: int) -> float:
    """Return the cost of guessing one heap by itself, from all `pairs` of offset and key."""
    return 0.7 * pairs + 100


def learning(rules: Rules, largest: int) -> float:
    """Return the cost of learning the witnesses."""
    return 500 * largest**2 / len(rules.splits)


def hot_planes(keys: Array, pairs: int, height: int, sample: Array) -> int:
    """Return how many planes to compute for every heap, given a `sample` of recent places.

    `keys` belong to the rare heaps that are loaded. A heap that passes those planes is done singly.
    """
    planes, per_key = np.arange(height), np.bincount(keys >> 3, minlength=2 * height)
    # These have a cell for each choice of the last hot plane.
    loads = np.cumsum(per_key[planes[:, None] ^ planes].sum(axis=1) + 64)
    counted = np.bincount(sample >> 3, minlength=height)[:height].cumsum()
    above = counted[-1] - counted
    above[:-1] += 2  # A small sample must not make a plane look colder than it is.
    return int((loads * _LOAD + above / (counted[-1] + 2) * singly(pairs)).argmin()) + 1


def least_useful_share(pairs: int) -> float:
    """Return the share of all heaps in which a load must fill a hole, to be worth its time.

    About one such hole in sixteen makes its heap use up its shortlist.
    """
    return 16 * _LOAD / singly(pairs)


def trying_in_loads(place_bytes: int, members: int) -> float:
    """Return how many loads take as long as trying `place_bytes` of each heap on its shortlist."""
    # All threads share the loads, but only one of them can try the shortlists.
    return 3 * place_bytes * max(members / 2, 1)


class Lesson(NamedTuple):
    """What learning the useful loads takes, and what it gives."""

    heaps: int  # The sample should have this many heaps.
    cost: float
    gain: float  # Each later heap is this much quicker.


def lesson(loads: int, pairs: int, place_bytes: int, members: int) -> Lesson:
    """Estimate the learning for a guess with `loads` loads and `pairs` of offset and key."""
    share = least_useful_share(pairs)
    heaps = min(int(4 / share), LONGEST_LESSON)
    tries = _LOAD * trying_in_loads(pairs * place_bytes, members)
    # A load that is worth its time must show in the sample at least twice.
    gain = (1 - _USEFUL) * loads * _LOAD - tries if share * heaps >= 2 else 0
    return Lesson(heaps, 3 * listing(loads) + 8 * heaps * loads * _LOAD, gain)
