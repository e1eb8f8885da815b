"""The mex of any splitting game: mark the options of chosen splits, and scan for the others."""

from typing import NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined, kernel
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.turns import Turn, await_turn, finish, halt, next_block
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    load,
    load_words,
    lowest_bit,
    store,
    words,
)
from nimcore.kernels.splitting.rules import Rules, find_part, is_common

# Heaps marked together, which share the loads of a part. `seen` has a byte for each value and
# lane, and processors multiply an index by 8 at no cost.
LANES = 8
_SCAN_OVERHEAD = 400  # what starting and ending a scan costs, in splits scanned


class Marks(NamedTuple):
    """Which splits to mark. Any choice that has all the rare heaps is exact."""

    close: int  # all parts up to this one
    parts: Array  # these too: ascending, and each less than any heap to come less any amount taken
    keys: Array  # their values
    unbroken: int  # `parts` has all from 1 to this, so no scan needs them
    late: Array  # and the rare heaps that are too recent to be among them
    width: int  # a power of two above every value so far
    quiet: int  # stop this far past the last rare heap
    spread: int  # from the first splitting digit to the last, if they share marks; else 0


class Scratch(NamedTuple):
    seen: Array
    candidates: Array
    late: Array
    scanned: Array  # one cell: the cost of the scans that better marks would have saved


def seen_size(width: int) -> int:
    return LANES * width + 2 * VECTOR


@inlined
def _see(seen: Array, value: int, lane: int) -> None:
    put(seen, LANES * value + lane, 1)


@inlined
def _least_unseen(seen: Array, value: int, lane: int) -> int:
    at, column = LANES * value, 0x0101010101010101 << lane
    while not equal_lanes(load(seen, at, VECTOR), 0) & column:
        at += VECTOR
    return (at + lowest_bit(equal_lanes(load(seen, at, VECTOR), 0) & column)) // LANES


@inlined
def _mark_block(
    values: Array, splits: Array, marks: Marks, seen: Array, block: int, known: int
) -> None:
    """Start the block's tables, with the listed splits whose heaps are all below `known`."""
    parts, keys, last = marks.parts, marks.keys, len(splits) - 1
    for at in range(0, len(seen), VECTOR):
        store(seen, at, words(0, VECTOR))
    for which in range(last if marks.spread else 0, last + 1):
        rest, first = block - get(splits, which), 0
        while first < len(parts) and rest + LANES - get(parts, first) > known:
            first += 1
        for index in range(first, len(parts)):
            other, key = rest - get(parts, index), get(keys, index)
            for lane in range(LANES):
                _see(seen, get(values, other + lane) ^ key, lane)
    # What one heap can reach by taking more, an earlier one can by taking less.
    for at in range(0, LANES * marks.width if marks.spread else 0, VECTOR):
        marked, reached = load_words(seen, at, VECTOR), words(0, VECTOR)
        for which in range(last + 1):
            reached |= marked >> 8 * (get(splits, last) - get(splits, which))
        store(seen, at, reached)


@inlined
def _mark_rest(
    values: Array, rules: Rules, scratch: Scratch, lane: int, heap: int, close: int, lates: int
) -> None:
    """Mark the options of one heap that `_mark_block` leaves out."""
    seen = scratch.seen
    for which in range(len(rules.splits)):
        rest = heap - get(rules.splits, which)
        for part in range(1, min(close, (rest - rules.unequal) >> 1) + 1):
            _see(seen, get(values, part) ^ get(values, rest - part), lane)
        for index in range(lates):
            part = get(scratch.late, index)
            if part < rest and not (rules.unequal and 2 * part == rest):
                _see(seen, get(values, part) ^ get(values, rest - part), lane)
    for which in range(len(rules.singles)):
        if get(rules.singles, which) < heap:
            _see(seen, get(values, heap - get(rules.singles, which)), lane)
    if heap < len(rules.digits) and get(rules.digits, heap) & 1:
        _see(seen, 0, lane)


@helper
def _least_missing(
    values: Array, rules: Rules, scratch: Scratch, lane: int, heap: int, value: int, first: int
) -> int:
    """The least value from `value` on that is neither seen nor an option by a part from `first`."""
    while True:
        value, scanned = _least_unseen(scratch.seen, value, lane), 0
        # Only a rare part gives a common option, and those are all marked.
        if LANES * value + 2 * VECTOR == len(scratch.seen) or is_common(rules, heap, value):
            return value
        for which in range(len(rules.splits)):
            rest = heap - get(rules.splits, which)
            last = (rest - rules.unequal) >> 1
            part = find_part(values, rest, value, first, last)
            scanned += _SCAN_OVERHEAD + max((part or last) - first, 0)
            if part:
                break
        else:
            return value
        put(scratch.scanned, 0, get(scratch.scanned, 0) + scanned)
        value += 1


@kernel
def mark_and_scan(
    values: Array,
    stop: int,
    rules: Rules,
    marks: Marks,
    last_rare: int,
    scratch: Scratch,
    turn: Turn,
) -> int:
    """Extend `values` towards `stop`. Returns a heap below which all are exact.

    It stops early at a value of `marks.width`, when rare heaps cease, or when `late` is full.
    """
    seen, late, lates = scratch.seen, scratch.late, len(marks.late)
    for index in range(lates):
        put(late, index, get(marks.late, index))
    examined, size = turn.start, LANES - marks.spread
    while True:
        known, block = next_block(turn, size, stop)
        if block >= stop:
            return known
        count = min(size, stop - block)
        close = max(marks.close, block + LANES - known)
        first = max(close, 0 if rules.unequal else marks.unbroken) + 1
        _mark_block(values, rules.splits, marks, seen, block, known)
        for lane in range(count):
            if rules.unequal and not (block + lane) & 1:
                put(seen, lane, 0)  # perhaps from equal parts, whose XOR is never common
            candidate = -1
            if known < block:
                candidate = _least_missing(values, rules, scratch, lane, block + lane, 0, first)
            put(scratch.candidates, lane, candidate)
        scans = 0 if rules.mask else block
        steps = (LANES * len(marks.parts) + scans) * len(rules.splits) + marks.width
        if not await_turn(turn, block, steps):
            continue
        for heap in range(block, block + count):
            while rules.mask and examined < heap:
                if not is_common(rules, examined, get(values, examined)):
                    if lates == len(late):
                        halt(turn)
                        return heap
                    put(late, lates, examined)
                    lates, last_rare = lates + 1, examined
                examined += 1
            lane, value = heap - block, get(scratch.candidates, heap - block)
            _mark_rest(values, rules, scratch, lane, heap, close, lates)
            if value < 0 or get(seen, LANES * value + lane):
                value = _least_missing(values, rules, scratch, lane, heap, max(value, 0), first)
            put(values, heap, value)
            if value == marks.width:
                halt(turn)
                return heap + 1 if get(values, heap) == value else heap
        finish(turn, block + count)
        if rules.mask and block - last_rare > marks.quiet:
            halt(turn)
