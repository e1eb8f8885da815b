"""What a hunt notes of values that it will not keep: their histogram and their greatest window."""

from typing import Any

from llvmlite import ir
from numba import types

from nimcore.kernels.runtime.compiling import inlined, kernel
from nimcore.kernels.runtime.memory import get, number_primitive, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    lanes,
    load,
    lowest_bit,
    splat,
    store,
)

TALLIES = 8  # tables in turn, so that a run of equal values does not wait on one cell
_SIEVE = 4  # leading values that are compared for a whole vector of windows at once


@kernel
def tally(values: Array, start: int, stop: int, counts: Array) -> None:
    """Count each value v of `values[start:stop]` in one of the cells of `counts[v]`."""
    whole = stop - (stop - start) % TALLIES
    for first in range(start, whole, TALLIES):
        for turn in range(TALLIES):
            cell = get(values, first + turn) * TALLIES + turn
            put(counts, cell, get(counts, cell) + 1)
    for index in range(whole, stop):
        cell = get(values, index) * TALLIES
        put(counts, cell, get(counts, cell) + 1)


@number_primitive
def _greater_lanes(_: Any, left: Any, right: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        greater = builder.bitcast(builder.icmp_unsigned(">", *args), ir.IntType(left.lanes))
        return builder.zext(greater, ir.IntType(64))

    return types.int64(left, right), emit


@inlined
def _compare(values: Array, first: int, best: Array) -> int:
    """Positive, zero or negative as the window from `first` is above, equal to or below `best`."""
    for at in range(0, len(best), lanes(values)):
        same = equal_lanes(load(values, first + at, VECTOR) ^ load(best, at, VECTOR), 0)
        lane = lowest_bit(~same)
        if lane < lanes(values):
            return get(values, first + at + lane) - get(best, at + lane)
    return 0


@kernel
def greatest_window(values: Array, start: int, stop: int, best: Array) -> tuple[int, int]:
    """Raise `best` to the greatest of the windows that begin from `start` to before `stop`.

    Returns where the last greater window began, and where one began that equals `best`, which
    ends the search; -1 for none. The length of `best` is a multiple of VECTOR.
    """
    found = -1
    for first in range(start, stop, lanes(values)):
        ahead, tied = 0, -1
        for place in range(_SIEVE):
            column = load(values, first + place, VECTOR)
            ahead |= tied & _greater_lanes(column, splat(get(best, place), column))
            tied &= equal_lanes(column, get(best, place))
        hopeful = ahead | tied
        while hopeful:
            index = first + lowest_bit(hopeful)
            hopeful &= hopeful - 1
            order = _compare(values, index, best) if index < stop else -1
            if order == 0:
                return found, index
            if order > 0:
                found = index
                for at in range(0, len(best), lanes(values)):
                    store(best, at, load(values, index + at, VECTOR))
    return found, -1
