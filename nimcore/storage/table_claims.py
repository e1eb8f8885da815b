"""Checking a stored period against the values, since the checksum does not cover it.

The values come as a table with no period, so that none is read through the claim itself.
"""

import numpy as np

from nimcore.theory.periods import Period
from nimcore.theory.proofs import find_period, is_long_enough
from nimcore.theory.repeats import least_period
from nimcore.values.tables import Table

_CHUNK = 1 << 22
# Values tried at each end when a file is opened. For most tables that is all of them.
_SPOT_CHECK = 1 << 16


def is_plausible(values: Table, period: Period) -> bool:
    """A look that takes the same short time at any table."""
    game = values.game
    if values.ndim != 1 or period.period < 1 or min(period.preperiod, period.saltus) < 0:
        return False
    start, stop = period.preperiod, len(values) - period.period
    if period.saltus:
        if (
            not game.has_saltus_theorem
            or stop <= start
            or period.saltus > np.iinfo(values.dtype).max
        ):
            return False
    elif not is_long_enough(game, len(values), period):
        return False
    if start and _repeats(values, period, start - 1, start):
        return False
    middle = min(start + _SPOT_CHECK, stop)
    return (
        _repeats(values, period, start, middle)
        and _repeats(values, period, max(middle, stop - _SPOT_CHECK), stop)
        and (period.period > _SPOT_CHECK or _is_least(values, period))
    )


def is_proved(values: Table, period: Period) -> bool:
    """Whether all the values repeat as a plausible `period` says, and prove just that."""
    if not _repeats(values, period, period.preperiod, len(values) - period.period):
        return False
    return find_period(values.game, values[: proving_length(values, period)]) == period


def proving_length(values: Table, period: Period) -> int:
    """How many of the first values prove `period`. For a saltus, up to twice the fewest."""
    if not period.saltus:
        return values.game.proof_length(period.preperiod, period.period) or len(values)
    length = period.preperiod + 2 * period.period
    while length < len(values) and find_period(values.game, values[:length]) != period:
        length *= 2
    return min(length, len(values))


def _repeats(values: Table, period: Period, start: int, stop: int) -> bool:
    for first in range(start, stop, _CHUNK):
        earlier = values[first : min(first + _CHUNK, stop)]
        if period.saltus:
            earlier = earlier.astype(np.uint64) + period.saltus
        later = first + period.period
        if not np.array_equal(earlier, values[later : later + len(earlier)]):
            return False
    return True


def _is_least(values: Table, period: Period) -> bool:
    cycles = values[period.preperiod : min(period.preperiod + 2 * period.period + 1, len(values))]
    steps = np.diff(cycles.astype(np.int64)) if period.saltus else cycles
    return least_period(steps, period.period) == period.period
