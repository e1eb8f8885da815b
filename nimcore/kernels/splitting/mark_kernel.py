"""The mex of any splitting game: mark the options of chosen splits, and scan for the others.

Heaps go a block at a time. A value that a heap's marks miss is a *hole*, and the least hole that
no split gives is its *candidate*. Finding the candidates needs only the heaps before the block, so
threads work on several blocks side by side. The splits that reach into the block come last, heap
by heap, and seldom give the candidate.
"""

from nimcore.kernels.runtime.compiling import inlined, kernel
from nimcore.kernels.runtime.memory import get, get_packed, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Rota, await_turn, finish, halt, next_block
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    lanes,
    load,
    load_widened,
    splat,
    store,
    words,
)
from nimcore.kernels.splitting.holes import (
    LANES,
    Marks,
    MarkScratch,
    find_candidates,
    least_missing,
    mark_parts,
    part_limits,
)
from nimcore.kernels.splitting.rules import Rules, is_common


@inlined
def _options(values: Array, rest: int, keyed: int, cells: int, bits: int) -> tuple[int, int]:
    """Return the options that one part gives to some heaps in a row, as two words of `cells`."""
    other, key = rest - (keyed >> bits), keyed & (1 << bits) - 1
    key *= 1 | 1 << bits if cells == 2 else (1 | 1 << bits) * (1 | 1 << 2 * bits)
    return get_packed(values, other) ^ key, get_packed(values, other + cells) ^ key


@inlined
def _mark_packed(seen: Array, lane: int, low: int, high: int, cells: int, bits: int) -> None:
    for cell in range(cells):
        put(seen, LANES * (low >> bits * cell & (1 << bits) - 1) + lane + cell, 1)
    for cell in range(cells):
        put(seen, LANES * (high >> bits * cell & (1 << bits) - 1) + lane + cells + cell, 1)


@inlined
def _mark_lanes(values: Array, marks: Marks, seen: Array, rest: int, known: int) -> None:
    """Mark the listed splits of LANES heaps from `rest`, whose parts are all below `known`."""
    parts, first = marks.parts, 0
    while first < len(parts) and rest + LANES - get(parts, first) > known:
        first += 1
    if first == len(parts):
        return
    bits = 8 * VECTOR // lanes(values)
    cells = min(64 // bits, 4)
    for lane in range(0, LANES, 2 * cells):
        # Stores limit the speed. Reading each part's options a step ahead keeps them flowing.
        low, high = _options(values, rest + lane, get(marks.keyed, first), cells, bits)
        for index in range(first + 1, len(parts)):
            ahead = _options(values, rest + lane, get(marks.keyed, index), cells, bits)
            _mark_packed(seen, lane, low, high, cells, bits)
            low, high = ahead
        _mark_packed(seen, lane, low, high, cells, bits)


@inlined
def _mark_block(
    values: Array, splits: Array, marks: Marks, scratch: MarkScratch, block: int, known: int
) -> None:
    """Start the block's `options`, with the listed splits whose parts are all below `known`."""
    seen, packed, options, width = scratch.seen, scratch.packed, scratch.options, marks.width
    last, groups = len(splits) - 1, marks.block // LANES
    for value in range(0, width, lanes(options)):
        store(options, value, words(0, VECTOR))
    for which in range(last if marks.spread else 0, last + 1 if len(marks.parts) else 0):
        for group in range(groups):
            _mark_lanes(values, marks, seen, block - get(splits, which) + LANES * group, known)
            for at in range(0, LANES * width, VECTOR):
                bits = equal_lanes(load(seen, at, VECTOR), 1)
                store(packed, group * width + at // LANES, words(bits, 8))
                store(seen, at, words(0, VECTOR))
        for value in range(0, width, lanes(options)):
            reached = load(options, value, VECTOR)
            marked = splat(0, reached)
            for group in range(groups):
                marked |= load_widened(packed, group * width + value, marked) << LANES * group
            # Heap n taking t has the same splits as heap n - d taking t - d, so marks are shared.
            for sharer in range(0 if marks.spread else which, which + 1):
                reached |= marked >> get(splits, which) - get(splits, sharer)
            store(options, value, reached)


@inlined
def _mark_near(values: Array, rules: Rules, last_given: Array, heap: int, close: int) -> None:
    """Mark the options of one heap that may need the heaps just before it."""
    for which in range(len(rules.splits)):
        rest = heap - get(rules.splits, which)
        for part in range(1, min(close, (rest - rules.unequal) >> 1) + 1):
            put(last_given, get(values, part) ^ get(values, rest - part), heap)
    for which in range(len(rules.singles)):
        if get(rules.singles, which) < heap:
            put(last_given, get(values, heap - get(rules.singles, which)), heap)


@kernel
def mark_and_scan(
    values: Array,
    stop: int,
    rules: Rules,
    marks: Marks,
    last_rare: int,
    scratch: MarkScratch,
    rota: Rota,
) -> int:
    """Extend `values` towards `stop`. Returns a heap below which all are exact.

    It stops early when a value reaches `marks.width`, when rare heaps cease, or when
    `scratch.late` has no room for another rare heap.
    """
    late, lates = scratch.late, len(marks.late)
    for index in range(lates):
        put(late, index, get(marks.late, index))
    examined, size = rota.start, marks.block - marks.spread
    while True:
        known, block = next_block(rota, size, stop)
        if block >= stop:
            return known
        count = min(size, stop - block)
        close, first = part_limits(rules, marks, block, known)
        _mark_block(values, rules.splits, marks, scratch, block, known)
        find_candidates(values, rules, marks, scratch, block, count, known)
        scans = len(marks.unmarked) // 4 if rules.mask else block // 16
        steps = marks.block * (len(marks.parts) + scans) * len(rules.splits) + marks.width
        if not await_turn(rota, block, steps):
            continue
        for heap in range(block, block + count):
            while rules.mask and examined < heap:
                if not is_common(rules, examined, get(values, examined)):
                    if lates == len(late):
                        halt(rota)
                        return heap
                    put(late, lates, examined)
                    lates, last_rare = lates + 1, examined
                examined += 1
            lane = heap - block
            _mark_near(values, rules, scratch.last_given, heap, close)
            mark_parts(values, rules, scratch.last_given, heap, late[:lates])
            value = get(scratch.candidates, lane)
            if value < 0 or get(scratch.last_given, value) == heap:
                value = least_missing(values, rules, marks, scratch, lane, heap, first)
            put(values, heap, value)
            if value == marks.width:
                halt(rota)
                return heap + 1 if get(values, heap) == value else heap
        finish(rota, block + count)
        if rules.mask and block - last_rare > marks.quiet:
            halt(rota)
