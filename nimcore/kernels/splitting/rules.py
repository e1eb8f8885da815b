"""A splitting game as its kernels see it: its rules, and the places of its common values.

A common value's *place* is its rank among the common values that its heap could have.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nimcore.games.base import SplittingCode
from nimcore.kernels.runtime.compiling import inlined
from nimcore.kernels.runtime.memory import get
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import count_bits
from nimcore.theory.sparse_space import SparseSpace


class Rules(NamedTuple):
    """The moves of a game, and the sparse space that is in use."""

    digits: Array
    singles: Array  # These amounts may be taken to leave one heap.
    splits: Array  # These amounts may be taken to leave two heaps.
    unequal: int  # This is 1 if the two heaps must differ.
    mask: int = 0  # This is the mask of the sparse space, or 0 if none is in use.
    by_parity: int = 0
    ends_in_ones: int = 0  # This is 1 if any heap past the digits may be taken whole.

    @property
    def space(self) -> SparseSpace:
        return SparseSpace(self.mask, bool(self.by_parity), int(self.splits[0]))


def kernel_rules(code: SplittingCode, space: SparseSpace) -> Rules:
    singles, splits = np.array(code.singles, np.int64), np.array(code.splits, np.int64)
    digits = np.array(code.digits, np.uint8)
    flags = code.unequal, space.mask, space.by_parity, code.ends_in_ones
    return Rules(digits, singles, splits, *map(int, flags))


@inlined
def is_common(rules: Rules, heap: int, value: int) -> int:
    flip = rules.by_parity and heap + get(rules.splits, 0)
    return (count_bits(value & rules.mask) + flip) & 1


def squeeze(values: Array, mask: int) -> Array:
    """Turn values into places, by removing the bit at the position of the mask's lowest bit.

    This keeps the order of the common values, and the place of an XOR is the XOR of the places.
    """
    low = (mask & -mask) - 1
    places: Array = (values & low) | ((values >> 1) & ~low)
    return places


@lru_cache(64)
def plane_count(largest: int, mask: int) -> int:
    """Return how many groups of eight places hold the values up to `largest`."""
    return int(squeeze(np.arange(largest + 1), mask).max()) // 8 + 1


def values_of_places(count: int, rules: Rules) -> Array:
    """Return a row for each of `count` places, with its value at an even heap and at an odd one."""
    low, places = (rules.mask & -rules.mask) - 1, np.arange(count)[:, None]
    spread = (places & low) | ((places & ~low) << 1)
    values: Array = spread | (low + 1) * ~rules.space.is_common(np.arange(2), spread)
    return values


def is_zero_barred(rules: Rules, heaps: Array) -> Array:
    """Return for each heap whether place 0 is the value 0, reached by taking the whole heap."""
    barred: Array = rules.space.is_common(heaps, 0) & bool(rules.ends_in_ones)
    return barred


def common_options(rules: Rules, rare: Array, keys: Array) -> tuple[Array, Array]:
    """Return the offset and the key of every common option, given the `keys` of the rare heaps.

    Each rare heap has one for each splitting digit. The moves that leave one heap come last.
    """
    singles = rules.singles[rules.singles & rules.by_parity == 0]
    offsets = np.append(rare[:, None] + rules.splits, singles)
    return offsets, np.append(np.repeat(keys, len(rules.splits)), 0 * singles)
