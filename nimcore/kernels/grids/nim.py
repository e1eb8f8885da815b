"""Bounded Nim: a mex over followers, with one axis for each pile.

Each line of the table keeps a running bit set of the values that its next cell can reach along
it. A cell's options are the union of its lines' sets, taken a vector at a time.
"""

from typing import NamedTuple

import numpy as np

from nimcore.base.jobs import Job
from nimcore.kernels.runtime.compiling import inlined, kernel
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import VECTOR, equal_lanes, lanes, load, lowest_bit

_HALF_VECTOR = VECTOR // 2  # 256 values, enough for most tables in one load


class _Lines(NamedTuple):
    """A bit set of reachable values for each line of the table that is begun and not yet ended.

    In C order, one line along an axis is open for each choice of piles on the later axes.
    """

    sizes: Array
    strides: Array
    limit: int
    sets: Array
    words: int  # in one set
    bases: Array  # [axis]: where its sets begin
    floors: Array  # [line of axis 0]: the words below this are full
    piles: Array  # the present cell
    current: Array  # [axis]: the present cell's set


@inlined
def _toggle(sets: Array, at: int, value: int) -> None:
    bits = 8 * VECTOR // lanes(sets)
    cell = at + value // bits
    put(sets, cell, get(sets, cell) ^ 1 << (value & bits - 1))


@inlined
def _mex(lines: _Lines, line: int) -> int:
    sets, current, bits = lines.sets, lines.current, 8 * VECTOR // lanes(lines.sets)
    word, step = get(lines.floors, line), lanes(sets) // 2
    while True:
        union = load(sets, get(current, 0) + word, _HALF_VECTOR)
        for axis in range(1, len(current)):
            union |= load(sets, get(current, axis) + word, _HALF_VECTOR)
        full = lowest_bit(~equal_lanes(union, -1))
        word += full
        if full < step:
            break
    options = 0
    for axis in range(len(current)):
        options |= get(sets, get(current, axis) + word)
    floor = get(lines.floors, line)
    if floor < word and get(sets, get(current, 0) + floor) == ~(-2 << bits - 1):
        put(lines.floors, line, floor + 1)
    return word * bits + lowest_bit(~options)


@kernel
def _fill(values: Array, start: int, stop: int, lines: _Lines) -> bool:
    """Fill cells `start` to `stop` of the flattened table. False if a value outgrew the sets."""
    sets, bits = lines.sets, 8 * VECTOR // lanes(lines.sets)
    line = start % get(lines.strides, 0)
    for cell in range(start, stop):
        value = _mex(lines, line)
        put(values, cell, value)
        if value >= lines.words * bits or get(values, cell) != value:
            return False
        carry = 1
        for axis in range(len(lines.sizes) - 1, -1, -1):
            at, pile = get(lines.current, axis), get(lines.piles, axis)
            stride, is_last = get(lines.strides, axis), pile + 1 == get(lines.sizes, axis)
            # Cells within reach of each other differ, so a value is in a set at most once.
            if is_last:
                for back in range(1, min(pile, lines.limit) + 1 if axis else 0):
                    _toggle(sets, at, get(values, cell - back * stride))
            else:
                _toggle(sets, at, value)
                if pile >= lines.limit:
                    gone = get(values, cell - lines.limit * stride)
                    _toggle(sets, at, gone)
                    put(lines.floors, line, min(get(lines.floors, line), gone // bits))
            put(lines.current, axis, get(lines.bases, axis) if carry else at + lines.words)
            if carry:
                put(lines.piles, axis, 0 if is_last else pile + 1)
                carry = int(is_last)
        line = line + 1 if line + 1 < get(lines.strides, 0) else 0
    return True


def nim_grid(bounds: tuple[int, ...], limit: int, job: Job) -> Array:
    """The values of all positions within `bounds`, when a move takes at most `limit`."""
    # With the longest axis first, the sets take less memory than the table.
    order = np.argsort([-bound for bound in bounds], kind="stable")
    sizes = np.array(bounds, np.int64)[order] + 1
    strides = np.append(np.cumprod(sizes[:0:-1])[::-1], 1)
    width = 1 << min(max(bounds), limit).bit_length()
    word = np.dtype(np.uint8 if width <= 8 else np.uint64)
    words = max(width // (8 * word.itemsize), 1)
    bases = np.cumsum([0, *strides[:-1]]) * words
    sets = np.zeros(int(strides.sum()) * words + VECTOR, word)
    floors = np.zeros(strides[0], np.uint32)
    lines = _Lines(sizes, strides, limit, sets, words, bases, floors, 0 * sizes, bases.copy())
    values = np.empty(sizes[0] * strides[0], np.min_scalar_type(width - 1))

    def fill(start: int, stop: int) -> None:
        if not _fill(values, start, stop, lines):
            raise AssertionError("A value of Nim has more bits than any pile.")

    job.in_slices(len(values), fill)
    return np.ascontiguousarray(values.reshape(sizes).transpose(np.argsort(order)))
