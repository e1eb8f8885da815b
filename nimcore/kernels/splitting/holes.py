"""Deciding the holes: the values that a heap's marks have missed.

A common hole is tried against the rare parts that were not marked, for the whole block at once.
Any other hole is scanned for among all the splits.
"""

from nimcore.kernels.runtime.compiling import helper, inlined
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    lanes,
    least,
    load,
    lowest_bit,
    splat,
)
from nimcore.kernels.splitting.marks import (
    MOST_BLOCK,
    ROUNDS,
    SCAN_OVERHEAD,
    SCANNED,
    TOGETHER,
    Marks,
    Scratch,
    add_option,
    mark_parts,
    next_hole,
)
from nimcore.kernels.splitting.rules import Rules, is_common
from nimcore.kernels.splitting.scans import find_part, load_tile, tile_gives, tile_length


@inlined
def _hole_from(
    options: Array, rules: Rules, lane: int, heap: int, value: int, bound: int, common: int
) -> int:
    """The first hole from `value` on that is common, or that is not; at most `bound`."""
    while value < bound:
        is_hole = not get(options, value) >> lane & 1
        if is_hole and is_common(rules, heap, value) == common:
            return value
        value = next_hole(options, lane, value + 1)
    return bound


@inlined
def _try_unmarked(
    values: Array,
    splits: Array,
    marks: Marks,
    skipped: int,
    scratch: Scratch,
    block: int,
    lane: int,
) -> None:
    """Mark the holes in hand that an unmarked part gives, for a vector of heaps from `lane`."""
    trying, row = scratch.trying, len(scratch.trying) // TOGETHER
    a, b = load(trying, lane, VECTOR), load(trying, row + lane, VECTOR)
    c, d = load(trying, 2 * row + lane, VECTOR), load(trying, 3 * row + lane, VECTOR)
    off_a = off_b = off_c = off_d = splat(1, a)  # 0 once a hole is given
    for which in range(len(splits)):
        rest = block + lane - get(splits, which)
        for index in range(skipped, len(marks.unmarked)):
            other = load(values, rest - get(marks.unmarked, index), VECTOR)
            option = other ^ get(marks.unmarked_keys, index)
            off_a, off_b = least(off_a, option ^ a), least(off_b, option ^ b)
            off_c, off_d = least(off_c, option ^ c), least(off_d, option ^ d)
    given = (
        equal_lanes(off_a, 0),
        equal_lanes(off_b, 0),
        equal_lanes(off_c, 0),
        equal_lanes(off_d, 0),
    )
    for turn in range(TOGETHER):
        hits = given[turn] << lane & (1 << MOST_BLOCK) - 1
        while hits:
            hit, hits = lowest_bit(hits), hits & hits - 1
            add_option(scratch.options, get(trying, turn * row + hit), hit)


@inlined
def _find_common(
    values: Array, rules: Rules, marks: Marks, scratch: Scratch, block: int, count: int, close: int
) -> None:
    """Lower each heap's candidate to its least common value that no part past `close` gives."""
    options, candidates, tried = scratch.options, scratch.candidates, scratch.tried
    width, skipped, row = marks.width, 0, len(scratch.trying) // TOGETHER
    while skipped < len(marks.unmarked) and get(marks.unmarked, skipped) <= close:
        skipped += 1
    for lane in range(count):
        put(
            candidates,
            lane,
            _hole_from(options, rules, lane, block + lane, get(scratch.holes, lane), width, 1),
        )
        put(tried, lane, -1 if skipped < len(marks.unmarked) else width)
    unsure = (1 << count) - 1
    while True:
        waiting = unsure
        while waiting:
            lane, waiting = lowest_bit(waiting), waiting & waiting - 1
            hole = get(candidates, lane)
            if get(options, hole) >> lane & 1:
                hole = _hole_from(options, rules, lane, block + lane, hole, width, 1)
                put(candidates, lane, hole)
            if hole <= get(tried, lane) or hole == width:
                unsure ^= 1 << lane
                continue
            for turn in range(TOGETHER):
                if turn:
                    hole = _hole_from(options, rules, lane, block + lane, hole + 1, width, 1)
                put(scratch.trying, turn * row + lane, min(hole, width - 1))
            put(tried, lane, hole)
        if not unsure:
            return
        for lane in range(0, count, lanes(values)):
            _try_unmarked(values, rules.splits, marks, skipped, scratch, block, lane)
        put(scratch.work, ROUNDS, get(scratch.work, ROUNDS) + 1)


@inlined
def _scan_block(
    values: Array, rules: Rules, scratch: Scratch, block: int, count: int, first: int, tiles: int
) -> None:
    """Lower each heap's candidate to its least rare hole that no tile of parts from `first` gives.

    All scans go round the tiles together, so that a tile is loaded once for the block. A heap's
    next scan begins where its last one ended.
    """
    options, candidates, holes = scratch.options, scratch.candidates, scratch.holes
    length, scanning, found, turn, scanned = tile_length(values), 0, (1 << count) - 1, 0, 0
    while True:
        scanning &= ~found
        while found:
            lane, found = lowest_bit(found), found & found - 1
            bound = get(candidates, lane)
            hole = _hole_from(options, rules, lane, block + lane, get(holes, lane), bound, 0)
            if hole < bound and tiles:
                put(holes, lane, hole)
                put(scratch.tiles_left, lane, tiles)
                scanning |= 1 << lane
            else:
                put(candidates, lane, hole)
        if not scanning:
            put(scratch.work, SCANNED, get(scratch.work, SCANNED) + scanned)
            return
        part = first + turn * length
        tile, waiting = load_tile(values, part), scanning
        turn = turn + 1 if turn + 1 < tiles else 0
        while waiting:
            lane, waiting = lowest_bit(waiting), waiting & waiting - 1
            hole, left, which = get(holes, lane), get(scratch.tiles_left, lane) - 1, 0
            put(scratch.tiles_left, lane, left)
            while which < len(rules.splits):
                rest = block + lane - get(rules.splits, which)
                if tile_gives(values, tile, part + length - 1, rest, hole):
                    found |= 1 << lane
                    scanned += SCAN_OVERHEAD + (tiles - left) * length * len(rules.splits)
                    add_option(options, hole, lane)
                    break
                which += 1
            if which == len(rules.splits) and not left:
                put(candidates, lane, hole)
                scanning ^= 1 << lane


@helper
def find_candidates(
    values: Array, rules: Rules, marks: Marks, scratch: Scratch, block: int, count: int, known: int
) -> None:
    """Give each heap a candidate, or -1 if the heaps are too small for whole tiles."""
    options, length = scratch.options, tile_length(values)
    close, first = part_limits(rules, marks, block, known)
    # The last tile goes past the middle, and so tries some splits twice.
    tiles = max((block + count) // 2 - first + length, 0) // length
    can_scan = first + tiles * length < min(known, block - len(rules.digits))
    if rules.unequal:
        put(options, 0, 0)  # perhaps from equal parts, which a tile must not be asked about either
    for lane in range(count):
        heap = block + lane
        if get(rules.digits, heap) & 1 if heap < len(rules.digits) else rules.ends_in_ones:
            add_option(options, 0, lane)
        elif rules.unequal and can_scan:
            can_scan = _scan_cost(values, rules, heap, 0, first) > 0
            put(options, 0, get(options, 0) | can_scan << lane)
    for lane in range(count):
        put(scratch.candidates, lane, marks.width if can_scan else -1)
        put(scratch.holes, lane, next_hole(options, lane, 0))
        put(scratch.tried, lane, -1 if len(marks.unmarked) else marks.width)
    if can_scan:
        if rules.mask:
            _find_common(values, rules, marks, scratch, block, count, close)
        _scan_block(values, rules, scratch, block, count, first, tiles)


@inlined
def part_limits(rules: Rules, marks: Marks, block: int, known: int) -> tuple[int, int]:
    """The last part that is marked only when the block's turn comes, and the first to scan."""
    close = max(marks.close, block + marks.block - known)
    return close, max(close, 0 if rules.unequal else marks.unbroken) + 1


@helper
def _scan_cost(values: Array, rules: Rules, heap: int, value: int, first: int) -> int:
    """What it cost to find a part from `first` on that gives `value`; 0 if there is none."""
    cost = 0
    for which in range(len(rules.splits)):
        rest = heap - get(rules.splits, which)
        last = (rest - rules.unequal) >> 1
        part = find_part(values, rest, value, first, last)
        cost += SCAN_OVERHEAD + 2 * max((part or last) - first, 0)
        if part:
            return cost
    return 0


@inlined
def least_missing(
    values: Array, rules: Rules, marks: Marks, scratch: Scratch, lane: int, heap: int, first: int
) -> int:
    """The first hole from the candidate on that no split gives, for one heap alone."""
    value, tried = max(get(scratch.candidates, lane), 0), get(scratch.tried, lane)
    while True:
        value = next_hole(scratch.options, lane, value)
        if value == marks.width:
            return value
        if get(scratch.last_given, value) == heap:
            while get(scratch.last_given, value) == heap:
                value += 1
        elif not is_common(rules, heap, value):
            cost = _scan_cost(values, rules, heap, value, first)
            if not cost:
                return value
            put(scratch.work, SCANNED, get(scratch.work, SCANNED) + cost)
            value += 1
        elif value <= tried:  # only a rare part gives a common value
            return value
        else:
            mark_parts(values, rules, scratch.last_given, heap, marks.unmarked)
            tried = marks.width
