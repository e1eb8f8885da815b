"""A common value's *place* is its rank among the common values that its heap could have."""

from functools import lru_cache

import numpy as np

from nimcore.kernels.runtime.method import Array
from nimcore.kernels.splitting.rules import Rules


def squeeze(values: Array, mask: int) -> Array:
    """Places: without the mask's lowest bit, the values of a class keep their order and XOR."""
    low = (mask & -mask) - 1
    places: Array = (values & low) | ((values >> 1) & ~low)
    return places


@lru_cache(64)
def plane_count(largest: int, mask: int) -> int:
    """How many groups of eight places hold the values up to `largest`."""
    return int(squeeze(np.arange(largest + 1), mask).max()) // 8 + 1


def values_of_places(count: int, rules: Rules) -> Array:
    """A row for each of `count` places: its value for an even heap and for an odd one."""
    low, places = (rules.mask & -rules.mask) - 1, np.arange(count)[:, None]
    spread = (places & low) | ((places & ~low) << 1)
    values: Array = spread | (low + 1) * ~rules.space.is_common(np.arange(2), spread)
    return values


def recent_places(values: Array, start: int, history: int, rules: Rules) -> tuple[Array, Array]:
    """The common heaps among the `history` before `start`, and their places."""
    heaps = np.arange(max(start - history, 1), start)
    recent = values[heaps[0] : start].astype(np.int64)
    common = rules.space.is_common(heaps, recent)
    return heaps[common], squeeze(recent[common], rules.mask)


def is_zero_barred(rules: Rules, heaps: Array) -> Array:
    """Whether 0 is a common value, at place 0, that these heaps get by being taken whole."""
    barred: Array = rules.space.is_common(heaps, 0) & bool(rules.ends_in_ones)
    return barred


def common_singles(rules: Rules) -> Array:
    """The moves that leave one heap and can give a common value."""
    singles: Array = rules.singles[rules.singles & rules.by_parity == 0]
    return singles
