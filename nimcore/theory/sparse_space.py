"""Sparse space: the mask under which the fewest heaps are rare.

A heap is common if its value has an odd number of the mask's bits, and else rare. With
`by_parity` the test flips for heaps n where n + t is odd, t being a splitting digit's place.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nimcore.base.arrays import Values

_CHUNK = 1 << 20


class Mask(NamedTuple):
    mask: int
    by_parity: bool
    rare: int


def histogram_by_parity(values: Values, start: int = 1) -> Values:
    """Cell [v, p] counts the heaps of parity p, from `start` on, whose value is v.

    The number of rows is a power of two.
    """
    width = max(1 << int(values[start:].max(initial=0)).bit_length(), 2)
    counts = np.zeros((width, 2), np.int64)
    for first in range(start, len(values), _CHUNK):
        for heap in (first, first + 1):
            counts[:, heap & 1] += np.bincount(values[heap : first + _CHUNK : 2], minlength=width)
    return counts


def best_mask(counts: Values, splits: Sequence[int]) -> Mask:
    """The best mask for `histogram_by_parity`, in a game with splitting digits at `splits`.

    A Walsh-Hadamard transform gives rare minus common heaps for every mask at once.
    """
    sums = (counts[:, ::-1] if splits and splits[0] & 1 else counts).ravel()
    half = len(sums) // 2
    for _ in range(half.bit_length()):
        even, odd = sums[::2], sums[1::2]
        sums = np.concatenate((even + odd, even - odd))
    # Parity helps only if every split flips it alike.
    step = 1 if len({place & 1 for place in splits}) == 1 else 2
    best = 2 + step * int(sums[2::step].argmin())
    return Mask(best >> 1, bool(best & 1), int(sums[0] + sums[best]) // 2)


def rare_heaps(values: Values, mask: Mask, splits: Sequence[int], start: int = 1) -> Values:
    """The rare heaps from `start` on, ascending."""
    found = [np.empty(0, np.int64)]
    for first in range(start, len(values), _CHUNK):
        is_common = np.bitwise_count(values[first : first + _CHUNK] & mask.mask) & 1
        if mask.by_parity:
            is_common[(first + splits[0] + 1) & 1 :: 2] ^= 1
        found.append(first + np.flatnonzero(is_common == 0))
    return np.concatenate(found)
