"""The last step of the guess: choosing the places of a block of heaps, all lanes at once.

The planes leave each heap some *holes*, which are places that no loaded offset excludes. Its four
lowest holes are its *shortlist*. They are tried against the offsets that the planes left out, and
then against the heaps of the same block. Those have no places yet, so every heap takes its lowest
remaining hole, and the block is tried again until nothing changes. Each round settles at least one
more heap, and most games need two to four. Where rounds are many, the heaps choose *in order*.
"""

from typing import Any, NamedTuple

import numpy as np

from nimcore.kernels.runtime.compiling import inlined
from nimcore.kernels.runtime.memory import aligned_zeros, get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    first_lane,
    lanes,
    least,
    load_lanes,
    lowest_bit,
    next_lanes,
    splat,
    store,
    where_equal,
)
from nimcore.kernels.splitting.rules import Rules, common_options, is_zero_barred

BLOCK = 32  # This many heaps get their places together. Longer blocks take more rounds.
# These are the cells of `Offsets.counts`: the heaps that have used up their shortlists, and how
# much longer the latest rounds have taken than choosing in order would.
SINGLY, _LOST = 0, 1
# Times are counted in offsets tried. A round takes this long besides its offsets, and choosing in
# order takes this long. That is done while more than the third number is lost.
_ROUND, _IN_ORDER, _MOST_LOST = 10, 170, 2000
# These rows of `Offsets.lanes` hold the last hole of each shortlist, zeros, ones, and then layers.
_HIGHEST, _ONES, _LAYERS = 0, 2 * BLOCK, 3 * BLOCK


class Offsets(NamedTuple):
    """Every offset by which a heap has a common option, and scratch space to apply them."""

    pairs: Array  # Each offset, negated, is followed by its key.
    near: int  # The pairs before this index reach into the same block.
    tried: int  # The pairs from `near` to this index are not applied in full by the planes.
    places: int  # The guess stops at a heap that needs more places than this.
    barred: Array  # A byte is 1 if the heaps at indexes of its parity may not have place 0.
    # These rows have a place in each lane. A *layer* is a row with a key for each near offset, and
    # a row with ones where it has no key. An offset with several keys needs several layers.
    lanes: Array
    holes: Array  # This is scratch space for the holes of one plane.
    counts: Array
    # Periodic values can take a round for each heap. The rounds may start from any places, so they
    # start from those this far back, unless this is 0.
    lag: int = 0


def list_offsets(
    rules: Rules, offsets: Array, keys: Array, is_loaded: Array, places: int, no_place: int
) -> Offsets:
    """List the single moves, and each rare heap's offset for every splitting digit.

    `offsets` are for the first such digit, and `is_loaded` says which the planes apply in full.
    `no_place` is the largest number that may stand among the recent places.
    """
    every, every_key = common_options(rules, offsets - rules.splits[0], keys)
    pairs, stages = np.column_stack((-every, every_key)), (every >= BLOCK).astype(np.uint8)
    is_done = np.repeat(is_loaded & (offsets >= BLOCK), len(rules.splits))
    stages[: len(is_done)] += is_done
    near, tried, _ = (2 * np.bincount(stages, minlength=3).cumsum()).tolist()
    kind = np.int32 if every.max(initial=0) < 2**31 else np.int64
    pairs = pairs[np.argsort(stages, kind="stable")]
    return Offsets(
        pairs.astype(kind).ravel(),
        near,
        tried,
        places,
        barred=is_zero_barred(rules, np.arange(BLOCK + 1)).astype(np.uint8),
        lanes=_lanes(pairs[: near // 2]).astype(np.min_scalar_type(no_place)),
        holes=aligned_zeros(BLOCK),
        counts=aligned_zeros(2, np.int64),
    )


def _lanes(near: Array) -> Array:
    """Lay out `Offsets.lanes`. Offset 1 has the first lane of a layer."""
    rows, layers = [[0] * BLOCK, [0] * BLOCK, [-1] * BLOCK], [0] * BLOCK
    for offset, key in near.tolist():
        row = 3 + 2 * layers[~offset]
        rows += [[0] * BLOCK, [-1] * BLOCK] if row == len(rows) else []
        rows[row][~offset], rows[row + 1][~offset] = key, 0
        layers[~offset] += 1
    return np.ravel(rows)


@inlined
def _either(mask: Any, yes: Any, no: Any) -> Any:
    """Mix two pairs of vectors: `yes` in the lanes where `mask` is set, and `no` in the others."""
    return no[0] ^ (no[0] ^ yes[0]) & mask, no[1] ^ (no[1] ^ yes[1]) & mask


@inlined
def push_plane(stack: Any, plane: int, holes: Any) -> Any:
    """Keep, in each lane, the lowest planes that have holes. The planes must come in falling order.

    An entry of the `stack` is a plane's first place, and its holes as bits.
    """
    a, b, c, d = stack
    is_full, entry = where_equal(holes, 0), (splat(8 * plane, holes), holes)
    a, b, c, d = (
        _either(is_full, a, entry),
        _either(is_full, b, a),
        _either(is_full, c, b),
        _either(is_full, d, c),
    )
    return a, b, c, d


@inlined
def _pop_hole(stack: Any) -> Any:
    """Return the place of each lane's lowest hole, and the stack without that hole.

    A lane of all ones stands for no hole, here and in a shortlist.
    """
    (place, holes), b, c, d = stack
    others = holes & holes + -1
    a, bit, is_spent = (place, others), holes ^ others, where_equal(others, 0)
    place |= where_equal(bit & 0x55, 0) & 1 | where_equal(bit & 0x33, 0) & 2
    place |= where_equal(bit & 0x0F, 0) & 4
    return place, (_either(is_spent, b, a), _either(is_spent, c, b), _either(is_spent, d, c), d)


@inlined
def _strike(recent: Array, here: int, pairs: Array, first: int, stop: int, listed: Any) -> Any:
    """Return the shortlists without the holes that the offsets in `pairs[first:stop]` fill."""
    a, b, c, d = listed
    off_a = off_b = off_c = off_d = splat(1, a)  # A lane becomes 0 once its hole is filled.
    for index in range(first, stop, 2):
        option = load_lanes(recent, here + get(pairs, index), BLOCK) ^ get(pairs, index + 1)
        off_a, off_b = least(off_a, option ^ a), least(off_b, option ^ b)
        off_c, off_d = least(off_c, option ^ c), least(off_d, option ^ d)
    a, b = a | where_equal(off_a, 0), b | where_equal(off_b, 0)
    return a, b, c | where_equal(off_c, 0), d | where_equal(off_d, 0)


@inlined
def _place_of(offsets: Offsets, recent: Array, here: int, lane: int, cold: int) -> int:
    """Return the place of a heap that has used up its shortlist, or `places` if there is none."""
    heap, pairs, places = here + lane, offsets.pairs, offsets.places
    put(offsets.counts, SINGLY, get(offsets.counts, SINGLY) + 1)
    # One word holds the next 64 places, since a table in memory would take a store for each offset.
    for base in range(min(get(offsets.lanes, _HIGHEST + lane), cold), places, 64):
        filled = 0
        for index in range(0, len(pairs), 2):
            bit = (get(recent, heap + get(pairs, index)) ^ get(pairs, index + 1)) - base
            filled |= (bit >> 6 == 0) << (bit & 63)
        if ~filled:
            return min(base + lowest_bit(~filled), places)
    return places


@inlined
def _without(listed: Any, option: Any) -> Any:
    a, b, c, d = listed
    a, b = a | where_equal(a ^ option, 0), b | where_equal(b ^ option, 0)
    return a, b, c | where_equal(c ^ option, 0), d | where_equal(d ^ option, 0)


@inlined
def _lowest(listed: Any) -> Any:
    return least(least(listed[0], listed[1]), least(listed[2], listed[3]))


@inlined
def _choose_in_order(offsets: Offsets, recent: Array, here: int, listed: Any, cold: int) -> int:
    """Give the heap in the first lane its place, move the others down, and try it on them."""
    pairs, table = offsets.pairs, offsets.lanes
    for index in range(0, offsets.near, 2):  # The heaps before the block come first.
        option = load_lanes(recent, here + get(pairs, index), BLOCK) ^ get(pairs, index + 1)
        listed = _without(listed, option | load_lanes(table, _ONES + get(pairs, index), BLOCK))
    for lane in range(BLOCK):
        place = first_lane(_lowest(listed))
        chosen = splat(place, listed[0])
        if place == get(table, _ONES):
            place = _place_of(offsets, recent, here, lane, cold)
            if place == offsets.places:
                return lane
            chosen = splat(place, chosen)
        put(recent, here + lane, place)
        a, b, c, d = listed
        listed = next_lanes(a), next_lanes(b), next_lanes(c), next_lanes(d)
        for row in range(_LAYERS, len(table), 2 * BLOCK):
            option = chosen ^ load_lanes(table, row, BLOCK)
            listed = _without(listed, option | load_lanes(table, row + BLOCK, BLOCK))
    return BLOCK


@inlined
def choose(offsets: Offsets, recent: Array, here: int, stack: Any, cold: int) -> int:
    """Fill the block at `recent[here]`. Returns how many heaps got places before places ran out.

    The `stack` knows nothing of the places from `cold` on.
    """
    a, stack = _pop_hole(stack)
    b, stack = _pop_hole(stack)
    c, stack = _pop_hole(stack)
    d, stack = _pop_hole(stack)
    store(offsets.lanes, _HIGHEST, d)
    far = recent, here, offsets.pairs, offsets.near, offsets.tried
    if lanes(recent) == VECTOR:
        a, b, c, d = _strike(*far, (a, b, c, d))
    else:  # The registers of AVX2 hold only two wide holes at a time. LLVM drops the unused copies.
        a, b = _strike(*far, (a, b, a, b))[:2]
        c, d = _strike(*far, (c, d, c, d))[:2]
    lost = get(offsets.counts, _LOST)
    if lost > _MOST_LOST:
        put(offsets.counts, _LOST, lost - _ROUND)  # In time, rounds get another chance.
        return _choose_in_order(offsets, recent, here, (a, b, c, d), cold)
    chosen = _lowest((a, b, c, d))
    if offsets.lag:
        chosen = load_lanes(recent, here - offsets.lag, BLOCK)
    store(recent, here, chosen)
    undone = -1  # A bit is cleared once its heap has been done singly, or lies before such a heap.
    while True:
        before = load_lanes(recent, here, BLOCK)
        chosen = _lowest(_strike(recent, here, offsets.pairs, 0, offsets.near, (a, b, c, d)))
        lost += offsets.near // 2 + _ROUND
        # A heap that has used up its shortlist keeps its place until it is done singly.
        spent = equal_lanes(chosen, -1) & undone
        chosen = chosen ^ (chosen ^ before) & where_equal(chosen, -1)
        changed = equal_lanes(chosen ^ before, 0) ^ (1 << BLOCK) - 1
        store(recent, here, chosen)
        # The heaps before the first change are settled.
        while lowest_bit(spent) < lowest_bit(changed):
            lane, spent = lowest_bit(spent), spent & spent - 1
            place = _place_of(offsets, recent, here, lane, cold)
            if place == offsets.places:
                return lane
            changed |= (place != get(recent, here + lane)) << lane
            put(recent, here + lane, place)
            undone = -2 << lane
        if not changed:
            put(offsets.counts, _LOST, max(lost - _IN_ORDER, 0))
            return BLOCK
