"""The serial part of the guess: choosing the places of a block, each after the one before.

The planes have told each heap what the heaps before the block exclude. The first 64 places fit in
a word, a heap's *row*, and tables say what a choice takes from the later rows. A higher place is
tried against the earlier heaps of the block instead. The *cold* planes, at the top, are so seldom
reached that they are worked out only for a heap that gets there.
"""

from typing import NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined, seldom_called
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    lanes,
    load,
    load_widened,
    lowest_bit,
    splat,
    store,
    where_equal,
    words,
)

BLOCK = 64  # heaps that share a pass over the near offsets
STEP = 8  # heaps whose rows are held in registers together
ROW_PLANES = 8  # the most planes in a row
AHEAD_PAD = 32  # the most lanes in a vector of rows, which may start behind the heap it serves
AHEAD_ROW = AHEAD_PAD + BLOCK
# The parts of `Chain.nearby`. From NEAR_KEYS on, each table has a key and a mask for each distance.
CHOSEN, OPEN_PLANE, NEAR_KEYS = BLOCK, 2 * BLOCK, 3 * BLOCK
NEAR_TABLE = 2 * BLOCK
_NEAR_BYTES = 2 * BLOCK
_MOST_SKIPPED = 255  # full planes that a byte can count


class Chain(NamedTuple):
    """What a place means for the later heaps of a block, and scratch."""

    adjacent: Array  # [place, distance]: the row left free, within a step
    ahead: Array  # [place, distance]: the same, within a block
    is_tight: bool  # whether there is an offset of 1 or 2
    effects: Array  # [place, 4]: its plane, its bit, and its value in even and in odd lanes
    hot: int  # the planes below the cold ones
    places: int
    options: Array  # pairs of offset and value to XOR with, for all that a heap reaches; ascending
    # Cells of 16 bits: the places chosen, after a block of padding; each heap's first plane past
    # its row that is not full; and tables of the keys within a block, by descending distance.
    nearby: Array
    rows: Array
    guessed: Array  # the block's values
    excluded: Array  # [plane, lane]
    seen: Array  # [value]
    good: Array  # one cell: the first lane that found no place


@inlined
def _read_planes(chain: Chain) -> None:
    """From `excluded`, give each heap its row of free places, and its first open plane above."""
    rows, excluded = chain.rows, chain.excluded
    for lane in range(0, BLOCK, lanes(rows)):
        bits = splat(0, load(rows, lane, VECTOR))
        for plane in range(VECTOR // lanes(rows)):
            bits |= load_widened(excluded, plane * BLOCK + lane, bits) << 8 * plane
        store(rows, lane, bits ^ -1)
    if chain.hot > ROW_PLANES:
        all_full = splat(1, load(excluded, 0, BLOCK))
        skipped = splat(ROW_PLANES, all_full)
        for plane in range(ROW_PLANES, min(chain.hot, _MOST_SKIPPED)):
            all_full &= where_equal(load(excluded, plane * BLOCK, BLOCK), 255)
            skipped += all_full
        store(chain.seen, 0, skipped)
        store(
            chain.nearby,
            OPEN_PLANE,
            load_widened(chain.seen, 0, load(chain.nearby, 0, _NEAR_BYTES)),
        )


@inlined
def _is_taken(nearby: Array, lane: int, place: int) -> int:
    """Whether an earlier heap of the block excludes `place`."""
    keys, hits = load(nearby, CHOSEN + lane - BLOCK, _NEAR_BYTES) ^ place, 0
    table = NEAR_KEYS
    while table < len(nearby):
        differences = keys ^ load(nearby, table, _NEAR_BYTES)
        hits |= equal_lanes(differences | load(nearby, table + BLOCK, _NEAR_BYTES), 0)
        table += NEAR_TABLE
    return hits & (-2 << BLOCK - 1 - lane)


@helper
def _high_place(nearby: Array, excluded: Array, lane: int, hot: int) -> int:
    """The least free place past a row's, or `8 * hot` if no hot plane has one."""
    seldom_called()
    for plane in range(get(nearby, OPEN_PLANE + lane), hot):
        free = get(excluded, plane * BLOCK + lane) ^ 255
        while free:
            if not _is_taken(nearby, lane, 8 * plane + lowest_bit(free)):
                return 8 * plane + lowest_bit(free)
            free &= free - 1
    return 8 * hot


@helper
def _cold_place(chain: Chain, recent: Array, here: int, lane: int) -> int:
    """The least free place in a cold plane, from all the options of one heap."""
    seldom_called()
    seen, options = chain.seen, chain.options
    for value in range(0, len(seen), VECTOR):
        store(seen, value, words(0, VECTOR))
    first = 0
    while first < len(options) >> 1 and get(options, 2 * first) <= lane:
        first += 1
    for index in range(first, len(options) >> 1):
        other = get(recent, here + lane - get(options, 2 * index))
        put(seen, other ^ get(options, 2 * index + 1), 1)
    for place in range(8 * chain.hot, chain.places):
        is_seen = get(seen, get(chain.effects, 4 * place + 2 + (lane & 1)))
        if not is_seen and not _is_taken(chain.nearby, lane, place):
            return place
    put(chain.good, 0, min(get(chain.good, 0), lane))
    return 0


@inlined
def _place(chain: Chain, recent: Array, here: int, lane: int, row: int) -> int:
    if row:
        place = lowest_bit(row)
    else:
        place = _high_place(chain.nearby, chain.excluded, lane, chain.hot)
        if place == 8 * chain.hot:
            place = _cold_place(chain, recent, here, lane)
    put(chain.nearby, CHOSEN + lane, place)
    return place


@inlined
def _free(chain: Chain, step: int, places: tuple[int, ...]) -> int:
    """The row of the heap that follows `places` in its step."""
    lane = len(places)
    row = get(chain.rows, step + lane)
    for before in range(lane - 2):
        row &= get(chain.adjacent, STEP * places[before] + lane - before)
    # Many games have no offset of 1 or 2. Not to wait for those heaps shortens the chain threefold.
    if chain.is_tight:
        for before in range(max(lane - 2, 0), lane):
            row &= get(chain.adjacent, STEP * places[before] + lane - before)
    return row


@inlined
def choose(chain: Chain, recent: Array, here: int, planes: Array, at: int) -> int:
    """Choose the places of the block at `recent[here]`, and set their bits from `planes[at]` on.

    Returns how many were chosen, which is fewer than a block if places ran out.
    """
    rows, effects = chain.rows, chain.effects
    _read_planes(chain)
    put(chain.good, 0, BLOCK)
    for step in range(0, BLOCK, STEP):
        a = _place(chain, recent, here, step, get(rows, step))
        b = _place(chain, recent, here, step + 1, _free(chain, step, (a,)))
        c = _place(chain, recent, here, step + 2, _free(chain, step, (a, b)))
        d = _place(chain, recent, here, step + 3, _free(chain, step, (a, b, c)))
        e = _place(chain, recent, here, step + 4, _free(chain, step, (a, b, c, d)))
        f = _place(chain, recent, here, step + 5, _free(chain, step, (a, b, c, d, e)))
        g = _place(chain, recent, here, step + 6, _free(chain, step, (a, b, c, d, e, f)))
        h = _place(chain, recent, here, step + 7, _free(chain, step, (a, b, c, d, e, f, g)))
        places = a, b, c, d, e, f, g, h
        for later in range((step + STEP) & -lanes(rows), BLOCK, lanes(rows)):
            free = load(rows, later, VECTOR)
            for lane in range(STEP):
                row = places[lane] * AHEAD_ROW + AHEAD_PAD
                free &= load(chain.ahead, row + later - step - lane, VECTOR)
            store(rows, later, free)
        for lane in range(STEP):
            place = 4 * places[lane]
            put(planes, at + step + lane + get(effects, place), get(effects, place + 1))
            put(chain.guessed, step + lane, get(effects, place + 2 + lane % 2))
    return get(chain.good, 0)
