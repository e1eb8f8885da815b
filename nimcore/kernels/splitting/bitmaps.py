"""Bitmaps of the heaps that have each value, for the certificate."""

from typing import Any, NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    lanes,
    load,
    load_like,
    load_words,
    store,
    words,
)
from nimcore.kernels.splitting.rules import Rules, is_common


class Bitmaps(NamedTuple):
    """One thread's rows of `stride` bytes, with a bit for each heap."""

    stride: int
    low_bits: int
    # There is a row for each setting of a value's low bits, then one for each of the other bits.
    halves: Array
    # Each common value has a row. A heap's bit is also set `shifts` further on, so that one load
    # serves all splitting digits. The rows of other values stay empty.
    partners: Array
    shifts: Array
    spare: Array  # This scratch row comes after empty bytes, which the largest shift reads.
    column: Array  # This is scratch space for one vector.
    settled: Array  # This has a bit for each heap that is worth no more than the value in hand.
    lacking: Array  # This has a bit for each heap that still lacks that value as an option.


@inlined
def heaps_worth(bitmaps: Bitmaps, value: int, at: int, like: Any) -> Any:
    """Return the bits of the heaps that have `value`, from byte `at` of a row."""
    settings = 1 << bitmaps.low_bits
    low, high = value & settings - 1, settings + (value >> bitmaps.low_bits)
    having_low = load_like(bitmaps.halves, low * bitmaps.stride + at, like)
    return having_low & load_like(bitmaps.halves, high * bitmaps.stride + at, like)


@inlined
def _having_bit(values: Array, first: int, stop: int, bit: int, column: Array) -> Any:
    for word in range(VECTOR // 8):
        heap, bits = first + 64 * word, 0
        if heap + 64 <= stop:
            for lane in range(0, 64, lanes(values)):
                bits |= equal_lanes(load(values, heap + lane, VECTOR) & bit, bit) << lane
        else:
            for lane in range(stop - heap):
                bits |= int(get(values, heap + lane) & bit != 0) << lane
        put(column, word, bits)
    return load(column, 0, VECTOR)


@inlined
def _draw_halves(values: Array, start: int, stop: int, top: int, bitmaps: Bitmaps) -> None:
    """Fill `halves`. Each bit of the values in turn divides every row into two."""
    halves, stride, settings = bitmaps.halves, bitmaps.stride, 1 << bitmaps.low_bits
    for first in range(start, stop, 8 * VECTOR):
        at, rows, bit = (first - start) >> 3, 1, 1
        store(halves, at, words(-1, VECTOR))
        store(halves, at + settings * stride, words(-1, VECTOR))
        while bit < max(top, settings):
            if bit == settings:
                at, rows = at + settings * stride, 1
            having = _having_bit(values, first, stop, bit, bitmaps.column)
            for row in range(rows):
                both = load_words(halves, at + row * stride, VECTOR)
                store(halves, at + (row + rows) * stride, both & having)
                store(halves, at + row * stride, both & (having ^ -1))
            rows, bit = 2 * rows, 2 * bit


@helper
def draw(values: Array, start: int, stop: int, top: int, rules: Rules, bitmaps: Bitmaps) -> None:
    """Fill the rows for `values[start:stop]`, which are all below `top`."""
    _draw_halves(values, start, stop, top, bitmaps)
    length, spare, shifts = (stop - start + 7) >> 3, bitmaps.spare, bitmaps.shifts
    none, origin = words(0, VECTOR), len(spare) - bitmaps.stride
    for value in range(top):
        if not (rules.by_parity or is_common(rules, 0, value)):
            continue
        row = value * bitmaps.stride
        if len(shifts) == 1:
            for at in range(0, length, VECTOR):
                store(bitmaps.partners, row + at, heaps_worth(bitmaps, value, at, none))
            continue
        for at in range(0, length, VECTOR):
            store(spare, origin + at, heaps_worth(bitmaps, value, at, none))
        for at in range(0, length, VECTOR):
            bits = load_words(spare, origin + at, VECTOR)
            for which in range(1, len(shifts)):
                source, shift = origin + at - 8 * (get(shifts, which) >> 6), get(shifts, which) & 63
                bits |= load_words(spare, source, VECTOR) << shift
                bits |= (load_words(spare, source - 8, VECTOR) >> 1) >> 63 - shift
            store(bitmaps.partners, row + at, bits)
