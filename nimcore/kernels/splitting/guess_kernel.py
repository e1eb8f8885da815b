"""The guess: give each heap the least common value that is not an option.

A common value is known by its *place* among the common values. A rare heap at some *offset*
excludes, for heap n, the place of heap n - offset XOR a *key*. Plane p has a byte for each
heap, with bit i set if the heap is common and has place 8p + i, so one load applies an offset
to 64 heaps and 8 places. Heaps of the same block reach each other through the `chain` instead.

A *distant* offset seldom changes a guess, and its planes would not stay in any cache. So the
block's guesses are tried against it afterwards, and the block is chosen again if one falls.
"""

from typing import Any, NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined, kernel
from nimcore.kernels.runtime.memory import announce, get, observe, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    equal_lanes,
    lanes,
    least,
    load,
    load_like,
    load_words,
    lowest_bit,
    splat,
    store,
    words,
)
from nimcore.kernels.splitting.chain import BLOCK, CHOSEN, Chain, choose

STRETCH = 256  # heaps that share a pass over the far offsets: eight AVX2 registers
# The cells that threads share, a cache line apart. From RESULTS on, two for each tile.
CLAIMED, RELEASED, FINISHED, RESULTS = 0, 8, 16, 24
_PATIENCE = 1 << 15  # polls before a late tile is redone: some ten times the cost of one
_LONELY = 1 << 22  # polls before an idle assistant leaves


class Program(NamedTuple):
    """Where to load from, for each tile of offsets, plane of results and low three bits of key.

    Tile 0 has the near offsets. The others are far, and any thread may do them.
    """

    # With several splitting digits as many planes again follow, each the OR of one at all `shifts`.
    planes: Array
    stride: int
    height: int
    hot: int  # the planes that are worked out for every heap
    shifts: Array  # each splitting digit's place less the first one's
    tiles: int
    sources: Array
    bounds: Array
    distant: Array  # pairs of offset and value to XOR with
    far: Array  # scratch: [plane, heap of the stretch]


@inlined
def _pull(program: Program, at: int, tile: int, plane: int, bits: Any) -> Any:
    """The places of one plane that a tile excludes for the heaps from `at`.

    XOR with a key's low bits permutes each byte. Keys come in Gray code order, so that one swap
    of all that is gathered so far serves every offset.
    """
    group = 8 * (tile * program.hot + plane)
    first = get(program.bounds, group)
    for turn in range(8):
        last = get(program.bounds, group + turn + 1)
        for index in range(first, last):
            bits |= load_like(program.planes, at + get(program.sources, index), bits)
        first = last
        shift = (0x41214121 >> 4 * turn) & 7
        lower = ((0x0F003355 >> 8 * (shift - 1)) & 255) * 0x0101010101010101
        bits = ((bits & lower) << shift) | ((bits >> shift) & lower)
    return bits


@helper
def _add_tile(program: Program, at: int, tile: int, into: Array, slot: int) -> None:
    for plane in range(program.hot):
        to = slot + plane * STRETCH
        bits = _pull(program, at, tile, plane, words(0, STRETCH))
        store(into, to, bits | load_words(into, to, STRETCH))


@inlined
def _clear(results: Array, slot: int, count: int) -> None:
    for plane in range(count):
        store(results, slot + plane * STRETCH, words(0, STRETCH))


@kernel
def assist(program: Program, first: int, shared: Array, results: Array, member: int) -> None:
    """Do far tiles for the `guess` that starts at `first` in the planes, until it ends.

    Each member has slots of its own in `results`, so one that is late spoils nothing.
    """
    far_tiles, idle = program.tiles - 1, 0
    while idle < _LONELY and not observe(shared, FINISHED):
        task = observe(shared, CLAIMED)
        idle += 1
        if task < observe(shared, RELEASED) and announce(shared, CLAIMED, task + 1) == task:
            cell, idle = task % (2 * far_tiles), 0
            slot = (member * 2 * far_tiles + cell) * program.hot * STRETCH
            _clear(results, slot, program.hot)
            at = first + task // far_tiles * STRETCH
            _add_tile(program, at, 1 + task % far_tiles, results, slot)
            announce(shared, RESULTS + cell, (task + 1) << 16 | member)


@inlined
def _gather_far(program: Program, at: int, stretch: int, shared: Array, results: Array) -> None:
    """Fill `far` from all far tiles. With room for `results`, assistants may do some."""
    far_tiles, far = program.tiles - 1, program.far
    first, stop = stretch * far_tiles, (stretch + 1) * far_tiles
    _clear(far, 0, program.hot)
    mine = 0
    if len(results):
        announce(shared, RELEASED, stop + far_tiles)
    for turn in range(first, stop + far_tiles):
        task = turn if turn < stop else turn - far_tiles
        bit = 1 << task - first
        if turn < stop:
            if len(results) and announce(shared, CLAIMED, task + 1) > task:
                continue
            mine |= bit
        elif mine & bit:
            continue
        else:
            cell, patience = task % (2 * far_tiles), _PATIENCE
            while patience and observe(shared, RESULTS + cell) >> 16 <= task:
                patience -= 1
            result = observe(shared, RESULTS + cell)
            if result >> 16 == task + 1:
                slot = ((result & 0xFFFF) * 2 * far_tiles + cell) * program.hot * STRETCH
                for to in range(0, program.hot * STRETCH, VECTOR):
                    store(far, to, load(far, to, VECTOR) | load(results, slot + to, VECTOR))
                continue
        _add_tile(program, at, 1 + task - first, far, 0)


@inlined
def _merge_digits(program: Program, at: int) -> None:
    """Let one load serve all splitting digits: OR each plane with its shifts, into a second."""
    for plane in range(program.height):
        bits, here = words(0, BLOCK), plane * program.stride + at
        for which in range(len(program.shifts)):
            bits |= load_words(program.planes, here - get(program.shifts, which), BLOCK)
        store(program.planes, here + program.height * program.stride, bits)


@inlined
def _first_fallen(distant: Array, chain: Chain, recent: Array, here: int, first: int) -> int:
    """Exclude each guess from lane `first` on that a distant offset gives. Returns the first."""
    fallen = 0
    for lane in range(first & -lanes(recent), BLOCK, lanes(recent)):
        guessed = load(chain.guessed, lane, VECTOR)
        closest = splat(1, guessed)
        for index in range(len(distant) >> 1):
            option = load(recent, here + lane - get(distant, 2 * index), VECTOR)
            closest = least(closest, option ^ guessed ^ get(distant, 2 * index + 1))
        fallen |= equal_lanes(closest, 0) << lane
    first = lowest_bit(fallen)
    while fallen:
        lane, fallen = lowest_bit(fallen), fallen & fallen - 1
        place = get(chain.nearby, CHOSEN + lane)
        cell = (place >> 3) * BLOCK + lane
        put(chain.excluded, cell, get(chain.excluded, cell) | 1 << (place & 7))
    return first


@inlined
def _erase(program: Program, at: int) -> None:
    for plane in range(program.height):
        store(program.planes, plane * program.stride + at, words(0, BLOCK))


@kernel
def guess(
    recent: Array,
    start: int,
    stop: int,
    first: int,
    program: Program,
    chain: Chain,
    barred: int,
    shared: Array,
    results: Array,
) -> int:
    """Guess `recent[start:stop]` and the rest of a block, `start` being at `first` in the planes.

    `barred` has the places of the first plane that eight heaps in a row never get, a byte each.
    Returns where it stopped, which is early if the planes have too few places.
    """
    reached = stop
    for here in range(start, stop, BLOCK):
        done, at = here - start, first + here - start
        if program.tiles > 1 and not done % STRETCH:
            _gather_far(program, at, done // STRETCH, shared, results)
        _erase(program, at)
        if len(program.shifts) > 1:
            _merge_digits(program, at)
        for plane in range(program.hot):
            bits = _pull(program, at, 0, plane, words(0, BLOCK))
            far = load_words(program.far, plane * STRETCH + done % STRETCH, BLOCK)
            store(chain.excluded, plane * BLOCK, bits | far | (0 if plane else barred))
        fallen = 0
        while True:
            good = choose(chain, recent, here, program.planes, at)
            if not len(program.distant):
                break
            fallen = _first_fallen(program.distant, chain, recent, here, fallen)
            if fallen >= good:
                break
            _erase(program, at)
        for lane in range(0, BLOCK, lanes(recent)):
            store(recent, here + lane, load(chain.guessed, lane, VECTOR))
        if len(program.shifts) > 1:
            _merge_digits(program, at)
        if good < BLOCK:
            reached = min(here + good, stop)
            break
    announce(shared, FINISHED, 1)
    return reached
