"""Proving the period of a table by the theorem of its family."""

from bisect import bisect_right
from itertools import chain

from nimcore.base.arrays import Values
from nimcore.games import Game
from nimcore.theory.periods import Period
from nimcore.theory.repeats import (
    earlier_occurrence,
    least_period,
    least_preperiod,
    nearest_recurrences,
)
from nimcore.theory.saltus import find_saltus


def has_theorem(game: Game) -> bool:
    return game.has_saltus_theorem or game.proof_length(0, 1) is not None


def find_period(game: Game, values: Values) -> Period | None:
    """The period that `values` prove, by the theorem of the game's family."""
    found = find_level_period(game, values)
    return find_saltus(game, values) if found is None and game.has_saltus_theorem else found


def find_level_period(game: Game, values: Values) -> Period | None:
    """The period without a saltus that `values` prove. They may also be misère classes."""
    # One kind of heap may repeat for any length of time while another, which it rests on, does not.
    return None if game.table_kinds[1:] else find_common_period(game, values)


def find_common_period(game: Game, values: Values) -> Period | None:
    """The period without a saltus that `values` prove. An item may hold all kinds at one size."""
    if game.proof_length(0, 1) is None:
        return None
    # If a period can be proved, the values from `start` on have all occurred one period earlier.
    start = bisect_right(
        range(len(values)), len(values), key=lambda heap: game.proof_length(heap, 1) or 0
    )
    earlier = earlier_occurrence(values, start) if 0 < start < len(values) else None
    if earlier is None:
        return None
    first = least_period(values[earlier:], start - earlier)
    # For a repeating code, so few values may follow `start` that they also occur earlier by
    # chance. Longer and longer tails are then tried.
    for period in chain([first], nearest_recurrences(values, len(values) - start)):
        found = Period(least_preperiod(values, period), period)
        if is_long_enough(game, len(values), found):
            return found
    return None


def is_long_enough(game: Game, count: int, period: Period) -> bool:
    """Whether `count` values that repeat as `period` says amount to a proof.

    Length alone never proves a saltus: `find_period` must see the values.
    """
    needed = game.proof_length(period.preperiod, period.period)
    return needed is not None and needed <= count and not period.saltus
