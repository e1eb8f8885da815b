"""Counts of positions, which may be far too large to work out."""

import math
from collections.abc import Iterable

# Counts of positions stop here, far past any table or search.
UNCOUNTABLE = 10**100
# Stands for no limit, where a kernel needs a number of 64 bits.
PAST_ANY_TABLE = 1 << 62


def product(factors: Iterable[int]) -> int:
    """The product of positive `factors`, or `UNCOUNTABLE` if that is less."""
    total = 1
    for factor in factors:
        total = min(total * factor, UNCOUNTABLE)
    return total


def roughly(count: int) -> str:
    if count >= UNCOUNTABLE:
        return "over 10^99"
    return f"{count:,}" if count < 10**24 else f"about 10^{math.log10(count):.0f}"
