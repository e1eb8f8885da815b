"""The mex loop for rules in plain Python.

A loop that takes options of any shape is several times slower than one written for a single shape.
So several loops are made from one template. Each hands over to the next, more general one when it
meets a cell that it cannot do.
"""

from array import array
from collections.abc import Callable
from functools import cache
from textwrap import indent
from typing import Any

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job
from nimcore.engine.solvers.rules_method import RulesMethod
from nimcore.games import Game
from nimcore.kernels.runtime.method import CellOrder

# `known` has a list within a list for each axis, and None in a cell that is not yet filled or
# that is no position.
# The loops test only for a negative index, since any other wrong index raises an error.
_LOOP = """
def loop(options, is_position, known, row, start, stop, widest, bits, mexes, {outer}):
    try:
        for last in range(start, stop):
{body}
            row[last] = value
    except (TypeError, ValueError, IndexError):
        return last
    return stop
"""
# Values below 12 go in a bit mask, and a table gives the mask's mex.
_FEW_VALUES = 12
_WITH_BITS = """
seen = 0
for {names} in options({given}):
    if {negative}:
        return last
    seen |= bits[{value}]
value = mexes[seen]
"""
# `ending` is the outcome of a position with no move. The first losing option decides a win.
_OUTCOME = """
value = {ending}
for {names} in options({given}):
    if {negative}:
        return last
    if value := 1 - {value}:
        break
"""
_ONLY_POSITIONS = """
if not is_position({given}):
    continue
"""
_WITH_SET = """
seen = set()
for {names} in options({given}):
    if {negative}:
        return last
    seen.add({value})
"""
_ANY_HEAPS = """
seen = set()
for option in options(last):
    if type(option) is not tuple:
        if option < 0:
            return last
        seen.add(known[option])
        continue
    value = 0
    for heap in option:
        if heap < 0:
            return last
        value ^= known[heap]
    seen.add(value)
"""
_MEX = """
value = 0
while value in seen:
    value += 1
if value > widest or None in seen:
    return last
"""
_BITS = [1 << value for value in range(_FEW_VALUES)]
_MEXES = [(~seen & seen + 1).bit_length() - 1 for seen in range(1 << _FEW_VALUES)]


@cache
def _loops(
    is_sum: bool, axes: tuple[int, ...], ending: int | None, has_gaps: bool
) -> list[Callable[..., int]]:
    """Make the loops from the template, the most general last. Grundy values have no `ending`."""
    outer = [f"pile{axis}" for axis in axes[:-1]]
    piles = ["last" if axis == axes[-1] else f"pile{axis}" for axis in range(len(axes))]
    given = "last" if is_sum else f"({','.join(piles)},)"
    parts = [f"part{axis}" for axis in range(len(axes))]
    whole = "known" + "".join(f"[part{axis}]" for axis in axes)

    # For each shape of option: the names that it is unpacked into, and the code for its value.
    shapes = {} if outer else {"part0": whole}
    adds = is_sum and ending is None
    shapes |= {"one,other": "known[one] ^ known[other]"} if adds else {f"{','.join(parts)},": whole}
    bodies, guard = [], _ONLY_POSITIONS if has_gaps else ""
    for names, value in shapes.items():
        negative = " or ".join(f"{name} < 0" for name in names.split(",") if name)
        words = {"names": names, "negative": negative, "value": value, "ending": ending}
        for body in [_WITH_BITS, _WITH_SET + _MEX] if ending is None else [_OUTCOME]:
            bodies.append((guard + body).format(given=given, **words))
    if adds:
        bodies.append(_ANY_HEAPS + _MEX)
    loops = []
    for body in bodies:
        made: dict[str, Any] = {}
        exec(_LOOP.format(outer=",".join(outer), body=indent(body, " " * 12)), made)
        loops.append(made["loop"])
    return loops


class PythonRules(RulesMethod):
    def __init__(self, game: Game, layout: CellOrder | None, job: Job) -> None:
        super().__init__(game, layout, job)
        axes = layout.axes if layout else (0,)
        ending = int(game.is_misere) if self.is_outcome else None
        self._loops = _loops(self.rules.is_sum, axes, ending, self.rules.has_gaps)
        self._outer = layout.shape[:-1] if layout else ()
        self._width = layout.shape[-1] if layout and self._outer else 1 << 62
        self._known: list[Any] = _nested(*self._outer) if self._outer else []
        self._count = 0

    def loop(self, values: Values, start: int, stop: int) -> int:
        # First copy in the values that an earlier run or `with_care` has found.
        while self._count < start:
            _, row, first, last = self._row(self._count, start)
            cells = values[self._count :][: last - first].tolist()
            if self.offset:
                cells = [cell - 1 if cell else None for cell in cells]
            row[first:last] = cells
            self._count += last - first
        methods = self.rules.options, getattr(self.rules, "is_position", None)
        widest = np.iinfo(values.dtype).max - self.offset
        while self._count < stop:
            outer, row, first, last = self._row(self._count, stop)
            reached = first
            for loop in self._loops:
                reached = loop(
                    *methods, self._known, row, reached, last, widest, _BITS, _MEXES, *outer
                )
            cells = row[first:reached]
            if self.offset:
                cells = [0 if value is None else value + 1 for value in cells]
            values.data[self._count : self._count + len(cells)] = array(values.dtype.char, cells)
            self._count += len(cells)
            if reached < last:
                break
        return self._count

    def _row(self, start: int, stop: int) -> tuple[list[int], list[Any], int, int]:
        """The row of cell `start`: its outer piles, its list, and the columns to fill before
        cell `stop`, as a first and an end."""
        number, first = divmod(start, self._width)
        outer, row = [], self._known
        for size in reversed(self._outer):
            number, pile = divmod(number, size)
            outer.append(pile)
        outer.reverse()
        for pile in outer:
            row = row[pile]
        last = min(first + stop - start, self._width)
        row += [None] * (last - len(row))
        return outer, row, first, last


def _nested(size: int, *sizes: int) -> list[Any]:
    return [_nested(*sizes) if sizes else [] for _ in range(size)]
