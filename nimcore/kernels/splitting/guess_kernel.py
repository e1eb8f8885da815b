"""The guess: give each heap the least common value that is not an option.

A common value is known by its *place* among the common values. A rare heap at some *offset*
excludes, for heap n, the place of heap n - offset XOR a *key*. Plane p has a byte for each
heap, with bit i set if the heap is common and has place 8p + i, so one load applies an offset
to a vector of heaps and 8 places.

The planes need not apply every offset, since `shortlist` tries the others. So the choice of loads
decides the time, and never a place.
"""

from typing import Any, NamedTuple

import numpy as np

from nimcore.kernels.runtime.compiling import helper, inlined, kernel
from nimcore.kernels.runtime.memory import announce, get, observe, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    load,
    load_lanes,
    load_like,
    load_widened,
    load_words,
    one_bits,
    splat,
    store,
    store_narrowed,
    where_equal,
    words,
)
from nimcore.kernels.splitting.shortlist import BLOCK, Offsets, choose, push_plane

STRETCH = 256  # This many heaps share a pass over the far offsets, in eight AVX2 registers.
# These cells are shared by the threads, a cache line apart. From RESULTS on, each tile has two.
CLAIMED, RELEASED, FINISHED, RESULTS = 0, 8, 16, 24
# A late tile is computed again after this many polls, which take about ten times as long as it.
_PATIENCE = 1 << 15
_LONELY = 1 << 22  # An idle assistant leaves after this many polls.
_NO_LOADS = np.zeros(0, np.int64)


class Program(NamedTuple):
    """The planes, and where to load from for each tile of offsets and each plane of results.

    Tile 0 has the near offsets. The other tiles are far, and any thread may compute them.
    """

    # A heap's bit is also set `shifts` further on, so that one load serves all splitting digits.
    planes: Array
    stride: int
    height: int
    shifts: Array  # These are the takes of the splitting digits, less the first take.
    hot: int = 0  # Only this many planes are computed. A heap that passes them is done singly.
    tiles: int = 0
    # Each tile and plane has eight lists of indexes into the planes, one for each setting of a
    # key's low bits, in Gray code order. A list has an even length, and then a 0.
    sources: Array = _NO_LOADS
    firsts: Array = _NO_LOADS  # [tile, plane] is where those lists start in `sources`.
    far: Array = _NO_LOADS  # [plane, heap of the stretch] is the result of the far tiles.


@inlined
def next_turn(bits: Any, turn: int) -> Any:
    """XOR the places within each byte by the bit that the Gray code changes after `turn`."""
    shift = (0x41214121 >> 4 * turn) & 7
    lower = ((0x0F003355 >> 8 * (shift - 1)) & 255) * 0x0101010101010101
    return ((bits & lower) << shift) | ((bits >> shift) & lower)


@inlined
def _pull(program: Program, at: int, tile: int, plane: int, bits: Any) -> Any:
    """Return the places of one plane that a tile excludes for the heaps from `at`.

    XOR with a key's low bits permutes each byte. Keys come in Gray code order, so that one swap
    of all that is gathered so far serves every offset.
    """
    index = get(program.firsts, tile * program.hot + plane)
    for turn in range(8):
        while get(program.sources, index):
            bits |= load_like(program.planes, at + get(program.sources, index), bits)
            bits |= load_like(program.planes, at + get(program.sources, index + 1), bits)
            index += 2
        bits, index = next_turn(bits, turn), index + 1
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
    """Compute far tiles for the `guess` that starts at `first` in the planes, until it ends.

    Each member has slots of its own in `results`, so a member that is late spoils nothing.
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
    """Fill `far` from all far tiles. If `results` is not empty, assistants may compute some."""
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
def _open_planes(program: Program, offsets: Offsets, here: int, at: int, lane: int) -> Any:
    """Return the stack of the lowest planes with holes, for the block at `lane` of its stretch."""
    like = load_lanes(offsets.lanes, 0, BLOCK)
    empty = splat(-1, like), splat(0, like)
    stack = empty, empty, empty, empty
    for plane in range(program.hot - 1, -1, -1):
        bits = _pull(program, at, 0, plane, words(0, BLOCK))
        bits |= load_words(program.far, plane * STRETCH + lane, BLOCK)
        if not plane:
            bits |= load_words(offsets.barred, here & 1, BLOCK)
        store(offsets.holes, 0, bits ^ -1)
        stack = push_plane(stack, plane, load_widened(offsets.holes, 0, like))
    return stack


@inlined
def _draw(program: Program, recent: Array, here: int, at: int) -> None:
    """Set the bits of the block at `recent[here]` in the planes, which must be clear there."""
    for which in range(len(program.shifts)):
        places = load_lanes(recent, here - get(program.shifts, which), BLOCK)
        bits, planes = one_bits(places & 7), places & -8
        for plane in range(program.height):
            cell = plane * program.stride + at
            before = load_widened(program.planes, cell, bits)
            store_narrowed(program.planes, cell, before | bits & where_equal(planes, 8 * plane))


@kernel
def guess(
    recent: Array,
    start: int,
    stop: int,
    first: int,
    undrawn: int,
    program: Program,
    offsets: Offsets,
    shared: Array,
    results: Array,
) -> int:
    """Guess the places `recent[start:stop]`, and those of the rest of the last block.

    `start` is at `first` in the planes. The `undrawn` heaps before it, whole blocks, are put in
    the planes first. Returns where the guess stopped, which is early if places ran out.
    """
    reached = stop
    for here in range(start - undrawn, stop, BLOCK):
        done, at = here - start, first + here - start
        for plane in range(program.height):
            store(program.planes, plane * program.stride + at, words(0, BLOCK))
        if done >= 0:
            if program.tiles > 1 and not done % STRETCH:
                _gather_far(program, at, done // STRETCH, shared, results)
            stack = _open_planes(program, offsets, here, at, done % STRETCH)
            good = choose(offsets, recent, here, stack, 8 * program.hot)
            if good < BLOCK and here + good < stop:
                reached = here + good
                break
        _draw(program, recent, here, at)
    announce(shared, FINISHED, 1)
    return reached


@kernel
def translate(
    source: Array, first: int, target: Array, start: int, stop: int, table: Array
) -> None:
    """Fill `target[start:stop]` from `source[first:]`, by `table[parity of the source index]`."""
    even, odd = table[first & 1], table[~first & 1]
    for done in range(0, stop - start - 1, 2):
        put(target, start + done, get(even, get(source, first + done)))
        put(target, start + done + 1, get(odd, get(source, first + done + 1)))
    if stop - start & 1:
        put(target, stop - 1, get(even, get(source, first + stop - start - 1)))
