"""The mex loop around a user's compiled `options`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from nimcore.errors import BadInput
from nimcore.kernels.rules.marking import FEW, FEW_VALUES, LISTING, MANY, MISSING, Cell, at
from nimcore.kernels.rules.refusals import refusal
from nimcore.kernels.rules.translation import Translation
from nimcore.kernels.runtime.compiling import inlined, passing_kernel
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import lowest_bit

Piles = tuple[int, ...]


@inlined
def _next_heap(heap: int, sizes: Piles, order: Piles) -> int:
    return heap + 1


@inlined
def _next_piles(piles: Piles, sizes: Piles, order: Piles) -> Piles:
    for axis in order:
        if piles[axis] + 1 < sizes[axis]:
            return tuple_setitem(piles, axis, piles[axis] + 1)  # type: ignore[no-any-return]
        piles = tuple_setitem(piles, axis, 0)
    return piles


def _loop(options: Any, order: Piles, is_misere: bool) -> Callable[..., int]:
    following: Any = _next_piles if order else _next_heap

    @inlined
    def fill(
        mode: int, item_size: int, first: Cell, stop: int, given: Any, limit: int, now: int
    ) -> int:
        values, scratch = first.values, first.scratch
        for number in range(first.number, stop):
            at(now, np.int64)[0] = number
            cell = Cell(
                mode, number, values, item_size, scratch, is_misere, first.sizes, first.strides
            )
            marks = options(cell, given)
            if marks & MISSING:
                return number
            if is_misere:
                value = marks & 1 | (marks == 0)
            elif mode == FEW:
                value = lowest_bit(~marks)
            else:
                value = 0
                while at(scratch, np.int64)[value] == number:
                    value += 1
            if value >= limit:
                return number
            if item_size == 1:
                at(values, np.uint8)[number] = value
            elif item_size == 2:
                at(values, np.uint16)[number] = value
            else:
                at(values, np.uint32)[number] = value
            given = following(given, first.sizes, order)
        return stop

    @passing_kernel
    def loop(first: Cell, stop: int, given: Any, limit: int, now: int) -> int:
        """Each mode is a constant in its own copy of the user's code."""
        if first.mode == LISTING:
            return options(first, given)  # type: ignore[no-any-return]
        if first.mode == FEW or is_misere:
            return fill(FEW, 1, first, stop, given, FEW_VALUES, now)
        return fill(MANY, first.item_size, first, stop, given, limit, now)

    return loop


class Loop:
    """`order` has the axes from the one that changes fastest; it is empty for heaps."""

    def __init__(self, method: Any, order: Piles, is_misere: bool) -> None:
        translation, ones = Translation(), (1,) * len(order)
        self._is_misere = is_misere
        try:
            self._loop = _loop(translation.options(method), order, is_misere)
            self._loop(Cell(FEW, 0, 0, 1, 0, is_misere, ones, ones), 0, ones or 1, 0, 0)
        except MemoryError:
            raise
        except Exception as error:  # Numba's refusals are of many types
            raise BadInput(refusal(error, translation.codes)) from error

    def fill(
        self, values: Array, cells: range, given: Any, shape: tuple[Piles, Piles], seen: Array
    ) -> int:
        """Fill `cells`, the first of which holds the heap or piles `given`, as far as they go.

        Returns the first cell that has a missing option, or a value that is not below the power
        of two `len(seen) - 2`, as all earlier ones must be. The last of `seen` tells which cell
        raised an error.
        """
        limit, address = len(seen) - 2, seen.ctypes.data
        mode = FEW if limit <= FEW_VALUES and values.itemsize == 1 else MANY
        memory = values.ctypes.data, values.itemsize, address
        first = Cell(mode, cells.start, *memory, self._is_misere, *shape)
        limit = min(limit, 1 << 8 * values.itemsize)
        return self._loop(first, cells.stop, given, limit, address + seen.nbytes - 8)

    def options(self, given: Any, shape: tuple[Piles, Piles], expected: int) -> list[Any] | None:
        """What the compiled rules yield, in about `expected` words; None if a heap is negative."""
        words = np.empty(expected, np.int64)
        first = Cell(LISTING, len(words), 0, 1, words.ctypes.data, self._is_misere, *shape)
        if (count := self._loop(first, 0, given, 0, 0)) & MISSING:
            return None
        if count > len(words):
            return self.options(given, shape, count)
        listed: list[Any] = words[:count].tolist()
        if min(listed, default=0) >= 0:
            return listed
        options, place = [], 0
        while place < count:
            word, place = listed[place], place + 1
            options.append(word if word >= 0 else tuple(listed[place : (place := place + ~word)]))
        return options
