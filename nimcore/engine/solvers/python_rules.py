"""The mex loop for rules in plain Python.

A loop that serves any shape of option costs several times one that is written for its shape. So
each is made from one template, and the plainest that reads a cell's options is used.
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
from nimcore.kernels.runtime.method import Layout

# `known` has a list within a list for each axis, and None in a cell that is not yet filled.
# A negative index would count from the end, and any other wrong one raises an error.
_LOOP = """
def loop(options, known, row, start, stop, widest, {outer}):
    try:
        for last in range(start, stop):
            seen = set()
{reading}
            if None in seen:
                return last
{settling}
            row[last] = value
    except (TypeError, ValueError, IndexError):
        return last
    return stop
"""
_READING = """
for {names} in options({given}):
    if {negative}:
        return last
    seen.add({value})
"""
_ANY_HEAPS = """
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
if value > widest:
    return last
"""
_MISERE = "value = 1 if 0 in seen or not seen else 0"


@cache
def _loops(is_sum: bool, axes: tuple[int, ...], is_misere: bool) -> list[Callable[..., int]]:
    outer = [f"pile{axis}" for axis in axes[:-1]]
    piles = ["last" if axis == axes[-1] else f"pile{axis}" for axis in range(len(axes))]
    given = "last" if is_sum else f"({','.join(piles)},)"
    parts = [f"part{axis}" for axis in range(len(axes))]
    whole = "known" + "".join(f"[part{axis}]" for axis in axes)

    def reading(names: str, value: str) -> str:
        negative = " or ".join(f"{name} < 0" for name in names.split(",") if name)
        return _READING.format(names=names, given=given, negative=negative, value=value)

    readings = [] if outer else [reading("part0", whole)]
    if is_sum and not is_misere:
        readings += [reading("one,other", "known[one] ^ known[other]"), _ANY_HEAPS]
    else:
        readings.append(reading(f"{','.join(parts)},", whole))
    loops = []
    for text in readings:
        pieces = {"reading": text, "settling": _MISERE if is_misere else _MEX}
        pieces = {name: indent(piece, " " * 12) for name, piece in pieces.items()}
        made: dict[str, Any] = {}
        exec(_LOOP.format(outer=",".join(outer), **pieces), made)
        loops.append(made["loop"])
    return loops


class PythonRules(RulesMethod):
    def __init__(self, game: Game, layout: Layout | None, job: Job) -> None:
        super().__init__(game, layout, job)
        self._loops = _loops(self.rules.is_sum, layout.axes if layout else (0,), game.is_misere)
        self._outer = layout.shape[:-1] if layout else ()
        self._width = layout.shape[-1] if layout and self._outer else 1 << 62
        self._known: list[Any] = _nested(*self._outer) if self._outer else []
        self._count = 0

    def loop(self, values: Values, start: int, stop: int) -> int:
        while self._count < start:  # from an earlier run, or solved with care
            _, row, first, last = self._row(self._count, start)
            row[first:last] = values[self._count :][: last - first].tolist()
            self._count += last - first
        options, widest = self.rules.options, np.iinfo(values.dtype).max
        while self._count < stop:
            outer, row, first, last = self._row(self._count, stop)
            reached = first
            for loop in self._loops:
                reached = loop(options, self._known, row, reached, last, widest, *outer)
            cells = slice(self._count, self._count + reached - first)
            values.data[cells] = array(values.dtype.char, row[first:reached])
            self._count = cells.stop
            if reached < last:
                break
        return self._count

    def _row(self, start: int, stop: int) -> tuple[list[int], list[Any], int, int]:
        """The outer piles of cell `start`, its list, and the part of that up to cell `stop`."""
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
