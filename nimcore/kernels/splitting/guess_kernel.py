"""The guess: give each heap the least common value that is not an option.

A common value is known by its *place* among the common values. A rare heap at some *offset*
excludes, for heap n, the place of heap n - offset XOR a *key*. Plane p has a byte for each
heap, with bit i set if the heap is common and has place 8p + i, so one load applies an offset
to 64 heaps and 8 places. Heaps of the same block reach each other through tables instead.
"""

from typing import Any, NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined, kernel, seldom_called
from nimcore.kernels.runtime.memory import announce, get, observe, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    lanes,
    load,
    load_like,
    load_widened,
    load_words,
    lowest_bit,
    splat,
    store,
    words,
)

STEP = 8  # heaps whose free places are held in registers together
BLOCK = 64  # heaps that share a pass over the near offsets
STRETCH = 256  # heaps that share a pass over the far ones: eight AVX2 registers
AHEAD_PAD = 32  # the most lanes in a vector of rows, which may start behind the heap it serves
AHEAD_ROW = AHEAD_PAD + BLOCK
# The cells that threads share, a cache line apart. From RESULTS on, two for each tile.
CLAIMED, RELEASED, FINISHED, RESULTS = 0, 8, 16, 24
_PATIENCE = 1 << 15  # polls before a late tile is redone: some ten times the cost of one
_LONELY = 1 << 22  # polls before an idle assistant leaves


class Program(NamedTuple):
    """Where to load from, for each tile of offsets, plane of results and low three bits of key.

    Tile 0 has the near offsets. The others are far, and any thread may do them.
    """

    planes: Array
    stride: int
    height: int  # how many planes. As many again follow if `shifts` has several
    shifts: Array  # each splitting digit's place less the first one's
    tiles: int
    sources: Array
    bounds: Array


class Choices(NamedTuple):
    """What a place means for the later heaps of a block. A row has a bit for each place."""

    adjacent: Array  # [place, distance]: the row left free, within a step
    ahead: Array  # [place, distance]: the same, within a block
    nearby: Array  # pairs of offset and key, ascending, for the places that a row has no bit for
    is_tight: bool  # whether there is an offset of 1 or 2
    effects: Array  # [place, 4]: its plane, its bit, and its value in even and in odd lanes
    rows: Array  # scratch from here on
    chosen: Array
    guessed: Array
    excluded: Array
    far: Array


@inlined
def _pull(program: Program, at: int, tile: int, plane: int, bits: Any) -> Any:
    """The places of one plane that a tile excludes for the heaps from `at`.

    XOR with a key's low bits permutes each byte. Keys come in Gray code order, so that one swap
    of all that is gathered so far serves every offset.
    """
    group = 8 * (tile * program.height + plane)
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
    for plane in range(program.height):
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
            slot = (member * 2 * far_tiles + cell) * program.height * STRETCH
            _clear(results, slot, program.height)
            at = first + task // far_tiles * STRETCH
            _add_tile(program, at, 1 + task % far_tiles, results, slot)
            announce(shared, RESULTS + cell, (task + 1) << 16 | member)


@inlined
def _gather_far(
    program: Program, at: int, stretch: int, far: Array, shared: Array, results: Array
) -> None:
    """Fill `far` from all far tiles. With room for `results`, assistants may do some."""
    far_tiles = program.tiles - 1
    first, stop = stretch * far_tiles, (stretch + 1) * far_tiles
    _clear(far, 0, program.height)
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
                slot = ((result & 0xFFFF) * 2 * far_tiles + cell) * program.height * STRETCH
                for to in range(0, program.height * STRETCH, VECTOR):
                    store(far, to, load(far, to, VECTOR) | load(results, slot + to, VECTOR))
                continue
        _add_tile(program, at, 1 + task - first, far, 0)


@inlined
def _merge(program: Program, at: int) -> None:
    """Let one load serve all splitting digits: OR each plane with its shifts, into a second."""
    for plane in range(program.height):
        bits, here = words(0, BLOCK), plane * program.stride + at
        for which in range(len(program.shifts)):
            bits |= load_words(program.planes, here - get(program.shifts, which), BLOCK)
        store(program.planes, here + program.height * program.stride, bits)


@inlined
def _free_rows(choices: Choices) -> None:
    """Turn the first planes of `excluded` into a row of free places for each heap."""
    rows = choices.rows
    for lane in range(0, BLOCK, lanes(rows)):
        bits = splat(0, load(rows, lane, VECTOR))
        for plane in range(VECTOR // lanes(rows)):
            bits |= load_widened(choices.excluded, plane * BLOCK + lane, bits) << 8 * plane
        store(rows, lane, bits ^ -1)


@helper
def _high_place(nearby: Array, chosen: Array, excluded: Array, lane: int, height: int) -> int:
    """The least free place, where a row has no bit for it. `8 * height` if there is none."""
    seldom_called()
    index = 0
    while index < len(nearby) and get(nearby, index) <= lane:
        place = get(chosen, lane - get(nearby, index)) ^ get(nearby, index + 1)
        if place < 8 * height:
            cell = (place >> 3) * BLOCK + lane
            put(excluded, cell, get(excluded, cell) | 1 << (place & 7))
        index += 2
    for plane in range(8, height):  # a row covers the first eight planes, or all
        free = get(excluded, plane * BLOCK + lane) ^ 255
        if free:
            return 8 * plane + lowest_bit(free)
    return 8 * height


@inlined
def _place(choices: Choices, height: int, lane: int, row: int) -> int:
    if row:
        place = lowest_bit(row)
    else:
        place = _high_place(choices.nearby, choices.chosen, choices.excluded, lane, height)
        if place == 8 * height:
            put(choices.chosen, BLOCK, min(get(choices.chosen, BLOCK), lane))
            place = 0
    put(choices.chosen, lane, place)
    return place


@inlined
def _free(choices: Choices, step: int, places: tuple[int, ...]) -> int:
    """The row of the heap that follows `places` in its step."""
    lane = len(places)
    row = get(choices.rows, step + lane)
    for before in range(lane - 2):
        row &= get(choices.adjacent, STEP * places[before] + lane - before)
    # Many games have no offset of 1 or 2. Not to wait for those heaps shortens the chain threefold.
    if choices.is_tight:
        for before in range(max(lane - 2, 0), lane):
            row &= get(choices.adjacent, STEP * places[before] + lane - before)
    return row


@inlined
def _choose(choices: Choices, height: int, planes: Array, at: int) -> int:
    """Choose the places of a block in turn. Returns how many, which is fewer if places ran out."""
    rows, effects = choices.rows, choices.effects
    put(choices.chosen, BLOCK, BLOCK)
    for step in range(0, BLOCK, STEP):
        a = _place(choices, height, step, get(rows, step))
        b = _place(choices, height, step + 1, _free(choices, step, (a,)))
        c = _place(choices, height, step + 2, _free(choices, step, (a, b)))
        d = _place(choices, height, step + 3, _free(choices, step, (a, b, c)))
        e = _place(choices, height, step + 4, _free(choices, step, (a, b, c, d)))
        f = _place(choices, height, step + 5, _free(choices, step, (a, b, c, d, e)))
        g = _place(choices, height, step + 6, _free(choices, step, (a, b, c, d, e, f)))
        h = _place(choices, height, step + 7, _free(choices, step, (a, b, c, d, e, f, g)))
        places = a, b, c, d, e, f, g, h
        for later in range((step + STEP) & -lanes(rows), BLOCK, lanes(rows)):
            free = load(rows, later, VECTOR)
            for lane in range(STEP):
                row = places[lane] * AHEAD_ROW + AHEAD_PAD
                free &= load(choices.ahead, row + later - step - lane, VECTOR)
            store(rows, later, free)
        for lane in range(STEP):
            place = 4 * places[lane]
            put(planes, at + step + lane + get(effects, place), get(effects, place + 1))
            put(choices.guessed, step + lane, get(effects, place + 2 + lane % 2))
    return get(choices.chosen, BLOCK)


@kernel
def guess(
    values: Array,
    start: int,
    stop: int,
    first: int,
    program: Program,
    choices: Choices,
    shared: Array,
    results: Array,
) -> int:
    """Guess `values[start:stop]`, heap `start` being at `first` in the planes.

    Returns where it stopped, which is early if the planes have too few places.
    """
    planes, stride, height = program.planes, program.stride, program.height
    reached = stop
    for done in range(0, stop - start, BLOCK):
        at, heap = first + done, start + done
        if program.tiles > 1 and not done % STRETCH:
            _gather_far(program, at, done // STRETCH, choices.far, shared, results)
        for plane in range(height):
            store(planes, plane * stride + at, words(0, BLOCK))
        if len(program.shifts) > 1:
            _merge(program, at)
        for plane in range(height):
            bits = _pull(program, at, 0, plane, words(0, BLOCK))
            far = load_words(choices.far, plane * STRETCH + done % STRETCH, BLOCK)
            store(choices.excluded, plane * BLOCK, bits | far)
        _free_rows(choices)
        chosen = min(_choose(choices, height, planes, at), stop - heap)
        if chosen == BLOCK:
            for lane in range(0, BLOCK, lanes(values)):
                store(values, heap + lane, load(choices.guessed, lane, VECTOR))
        else:
            for lane in range(chosen):
                put(values, heap + lane, get(choices.guessed, lane))
        if len(program.shifts) > 1:
            _merge(program, at)
        if chosen < BLOCK:
            reached = heap + chosen
            break
    announce(shared, FINISHED, 1)
    return reached
