"""The marks of a block of heaps, and deciding the holes: the values that the marks have missed.

A common hole is tried against the rare parts that were not marked, for the whole block at once.
Any other hole is scanned for among all the splits.
"""

from typing import NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    equal_lanes,
    least,
    load,
    load_lanes,
    lowest_bit,
    splat,
)
from nimcore.kernels.splitting.rules import Rules, is_common
from nimcore.kernels.splitting.scans import TOGETHER, find_part, load_tile, tile_gives

# This many heaps are marked together, and share the loads of a part. `seen` has a byte for each
# value and lane, and processors multiply an index by 8 at no cost.
LANES = 8
MOST_BLOCK = 32  # `options` has a word for each value, with a bit for each heap of the block.
OPTIONS_PAD = 64  # The search for a hole reads this many values at a time.
_HOLE_BYTES = 4 * OPTIONS_PAD
# The unmarked parts are tried in chunks of this many. Filled holes are replaced between chunks.
_CHUNK = 512
# The cells of `MarkScratch.work` count the splits that were scanned for values that turned out to
# be options, and the unmarked parts that were tried on blocks. More marks would have saved both.
SCANNED, TRIED = 0, 1
SCAN_OVERHEAD = 1500  # Starting and ending a scan costs as much as scanning this many splits.


class Marks(NamedTuple):
    """Which splits to mark. Any choice is exact if each rare heap is in one of the lists."""

    close: int  # Every part up to this one is marked.
    parts: Array  # These are marked too. They ascend, and are below (next heap - largest take).
    keyed: Array  # Each word has a part above its value, so that one load gives both.
    unbroken: int  # `parts` has every part from 1 to this one, so scans skip them.
    unmarked: Array  # These rare parts are only tried against holes. They ascend.
    unmarked_keys: Array
    late: Array  # These rare heaps are too recent to be in `parts` or `unmarked`.
    width: int  # This power of two is above every value so far.
    quiet: int  # The kernel stops this many heaps past the last rare heap.
    spread: int  # If the splitting digits share marks, this is the last take minus the first.
    block: int  # This is the number of heaps in a block plus the spread, a multiple of LANES.


class MarkScratch(NamedTuple):
    """One thread's working space."""

    seen: Array  # [value, lane] is 1 for a marked option. All cells are 0 between uses.
    packed: Array  # [group of lanes, value] holds `seen` with a bit for each lane.
    options: Array  # [value] has a bit for each heap. OPTIONS_PAD zeros follow the last value.
    last_given: Array  # [value] is the latest heap to get that value from a split marked singly.
    # The next six arrays have a cell for each heap of the block.
    candidates: Array
    holes: Array  # The heap's scan is looking for this value.
    due: Array  # At this step, the hole in hand has met every tile or every chunk.
    seconds: Array  # This is the next common hole, which is tried together with the candidate.
    second_due: Array
    tried: Array  # The common holes up to this one have been tried against the unmarked parts.
    trying: Array  # This holds `candidates` and then `seconds`, in the type of the values.
    tile: Array
    scans: Array  # This lists the scans for `tile_gives`: one for each heap and splitting digit.
    late: Array  # This holds `Marks.late`, and then the rare heaps that the kernel finds.
    work: Array


@inlined
def add_option(options: Array, value: int, lane: int) -> None:
    put(options, value, get(options, value) | 1 << lane)


@inlined
def next_hole(options: Array, lane: int, value: int) -> int:
    """Return the least value from `value` on that is not marked for the heap in `lane`."""
    while True:
        holes = equal_lanes(load(options, value, _HOLE_BYTES) & 1 << lane, 0)
        if holes:
            return value + lowest_bit(holes)
        value += OPTIONS_PAD


@inlined
def mark_parts(values: Array, rules: Rules, last_given: Array, heap: int, parts: Array) -> None:
    """Mark the options that the given `parts` give to one heap."""
    for which in range(len(rules.splits)):
        rest = heap - get(rules.splits, which)
        for index in range(len(parts)):
            part = get(parts, index)
            if part < rest and not (rules.unequal and 2 * part == rest):
                put(last_given, get(values, part) ^ get(values, rest - part), heap)


@inlined
def _hole_from(
    options: Array, rules: Rules, lane: int, heap: int, value: int, bound: int, common: int
) -> int:
    """Return the first hole from `value` on that is `common` (1) or rare (0), or else `bound`."""
    # Bit i is set if i has an odd number of the mask's bits.
    odd = 0
    for bit in range(6):
        odd |= (odd ^ -(rules.mask >> bit & 1) & (1 << (1 << bit)) - 1) << (1 << bit)
    first, wanted = value & -OPTIONS_PAD, -1 << value % OPTIONS_PAD
    while first < bound:
        holes = equal_lanes(load(options, first, _HOLE_BYTES) & 1 << lane, 0) & wanted
        holes &= ~odd if is_common(rules, heap, first) == common else odd
        if holes:
            return min(first + lowest_bit(holes), bound)
        first, wanted = first + OPTIONS_PAD, -1
    return bound


@inlined
def _try_unmarked(
    values: Array, splits: Array, marks: Marks, first: int, scratch: MarkScratch, block: int
) -> None:
    """Mark each hole in `trying` that the chunk of unmarked parts from index `first` gives."""
    trying = scratch.trying
    a, b = load_lanes(trying, 0, MOST_BLOCK), load_lanes(trying, MOST_BLOCK, MOST_BLOCK)
    off_a = off_b = splat(1, a)  # A lane becomes 0 once its hole is filled.
    stop = min(first + _CHUNK, len(marks.unmarked))
    for which in range(len(splits)):
        rest = block - get(splits, which)
        for index in range(first, stop):
            other = load_lanes(values, rest - get(marks.unmarked, index), MOST_BLOCK)
            option = other ^ get(marks.unmarked_keys, index)
            off_a, off_b = least(off_a, option ^ a), least(off_b, option ^ b)
    put(scratch.work, TRIED, get(scratch.work, TRIED) + stop - first)
    hits = equal_lanes(off_a, 0) | equal_lanes(off_b, 0) << MOST_BLOCK
    while hits:
        hit, hits = lowest_bit(hits), hits & hits - 1
        add_option(scratch.options, get(trying, hit), hit % MOST_BLOCK)


@inlined
def _find_common(
    values: Array,
    rules: Rules,
    marks: Marks,
    scratch: MarkScratch,
    block: int,
    count: int,
    close: int,
) -> None:
    """Lower each heap's candidate to its least common value that no part past `close` gives.

    The block goes round the chunks of unmarked parts, with two holes of each heap in hand, until
    each heap's lowest hole has met every chunk.
    """
    options, candidates, seconds = scratch.options, scratch.candidates, scratch.seconds
    width, skipped = marks.width, 0
    while skipped < len(marks.unmarked) and get(marks.unmarked, skipped) <= close:
        skipped += 1
    chunks = (len(marks.unmarked) - skipped + _CHUNK - 1) // _CHUNK
    for lane in range(count):
        hole = _hole_from(options, rules, lane, block + lane, get(scratch.holes, lane), width, 1)
        put(candidates, lane, hole)
        put(scratch.due, lane, chunks)
        put(seconds, lane, -1)
        put(scratch.tried, lane, width)
    step, is_done = 0, not chunks
    while not is_done:
        is_done = True
        for lane in range(count):
            hole, second = get(candidates, lane), get(seconds, lane)
            while second < 0 or (get(options, hole) | get(options, second)) >> lane & 1:
                if second >= 0 and not get(options, second) >> lane & 1:
                    hole = second
                    put(scratch.due, lane, get(scratch.second_due, lane))
                after = max(hole, second) + 1
                second = _hole_from(options, rules, lane, block + lane, after, width, 1)
                put(scratch.second_due, lane, step + chunks)
            put(candidates, lane, hole)
            put(seconds, lane, second)
            put(scratch.trying, lane, min(hole, width - 1))
            put(scratch.trying, MOST_BLOCK + lane, min(second, width - 1))
            put(scratch.tried, lane, second if get(scratch.second_due, lane) <= step else hole)
            is_done &= get(scratch.due, lane) <= step
        if not is_done:
            _try_unmarked(
                values, rules.splits, marks, skipped + step % chunks * _CHUNK, scratch, block
            )
            step += 1


@inlined
def _try_tile(
    values: Array, splits: Array, scratch: MarkScratch, block: int, part: int, scanning: int
) -> int:
    """Return which of the `scanning` lanes have their hole filled by the tile from `part`."""
    scans, count, found, waiting = scratch.scans, 0, 0, scanning
    load_tile(values, part, scratch.tile)
    first = block - (part + len(scratch.tile) - 1)
    while waiting:
        lane, waiting = lowest_bit(waiting), waiting & waiting - 1
        for which in range(len(splits)):
            put(scans, count, first + lane - get(splits, which))
            put(scans, count + 1, get(scratch.holes, lane))
            count += 2
    for spare in range(count, count + 2 * (TOGETHER - 1)):
        put(scans, spare, get(scans, spare - 2))
    for index in range(0, count, 2 * TOGETHER):
        hits = tile_gives(values, scratch.tile, scans, index)
        while hits:
            scan, hits = min(index // 2 + lowest_bit(hits), count // 2 - 1), hits & hits - 1
            found |= 1 << get(scans, 2 * scan) - first + get(splits, scan % len(splits))
    return found


@inlined
def _scan_block(
    values: Array,
    rules: Rules,
    scratch: MarkScratch,
    block: int,
    count: int,
    first: int,
    tiles: int,
) -> None:
    """Lower each heap's candidate to its least rare hole that no tile of parts from `first` gives.

    All scans go round the tiles together, so that a tile is loaded once for the block. A heap's
    next scan begins where its last one ended.
    """
    options, candidates, holes = scratch.options, scratch.candidates, scratch.holes
    length, scanning, found, step, scanned = len(scratch.tile), 0, (1 << count) - 1, 0, 0
    next_due = tiles
    while True:
        scanning &= ~found
        while found:
            lane, found = lowest_bit(found), found & found - 1
            if step:
                add_option(options, get(holes, lane), lane)
                steps = step + tiles - get(scratch.due, lane)
                scanned += SCAN_OVERHEAD + steps * length * len(rules.splits)
            bound = get(candidates, lane)
            hole = _hole_from(options, rules, lane, block + lane, get(holes, lane), bound, 0)
            if hole < bound and tiles:
                put(holes, lane, hole)
                put(scratch.due, lane, step + tiles)
                scanning |= 1 << lane
            else:
                put(candidates, lane, hole)
        if step == next_due:
            waiting, next_due = scanning, step + tiles
            while waiting:
                lane, waiting = lowest_bit(waiting), waiting & waiting - 1
                if get(scratch.due, lane) == step:
                    put(candidates, lane, get(holes, lane))
                    scanning ^= 1 << lane
                else:
                    next_due = min(next_due, get(scratch.due, lane))
        if not scanning:
            put(scratch.work, SCANNED, get(scratch.work, SCANNED) + scanned)
            return
        part = first + step % tiles * length
        found, step = _try_tile(values, rules.splits, scratch, block, part, scanning), step + 1


@helper
def find_candidates(
    values: Array,
    rules: Rules,
    marks: Marks,
    scratch: MarkScratch,
    block: int,
    count: int,
    known: int,
) -> None:
    """Give each heap a candidate, or -1 if the heaps are too small for whole tiles."""
    options, length = scratch.options, len(scratch.tile)
    close, first = part_limits(rules, marks, block, known)
    # The last tile goes past the middle, and so tries some splits twice.
    tiles = max((block + count) // 2 - first + length, 0) // length if len(rules.splits) else 0
    can_scan = first + tiles * length < min(known, block - len(rules.digits))
    if rules.unequal:
        # Equal parts give 0 but are no move here. Marks and tiles include them, so the value 0 is
        # decided by a scan of its own below.
        put(options, 0, 0)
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
    """Return the largest part that waits for the block's turn, and the first part to scan."""
    close = max(marks.close, block + marks.block - known)
    return close, max(close, 0 if rules.unequal else marks.unbroken) + 1


@helper
def _scan_cost(values: Array, rules: Rules, heap: int, value: int, first: int) -> int:
    """Scan for a part from `first` on that gives `value`. Return the cost, or 0 if none does."""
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
    values: Array,
    rules: Rules,
    marks: Marks,
    scratch: MarkScratch,
    lane: int,
    heap: int,
    first: int,
) -> int:
    """Return one heap's first hole, from its candidate on, that no split gives."""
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
        elif value <= tried:  # Only a rare part gives a common value, and all have been tried.
            return value
        else:
            mark_parts(values, rules, scratch.last_given, heap, marks.unmarked)
            tried = marks.width
