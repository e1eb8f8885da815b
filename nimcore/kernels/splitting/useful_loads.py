"""The loads of the guess: listing them, and learning which of them are worth their time.

A *load* applies one rare heap to one plane. Most are redundant, since a frequent value is excluded
ten times over, in the same ways from heap to heap. A greedy cover of some recent heaps keeps the
loads that fill holes which the others leave.
"""

from typing import NamedTuple

import numpy as np

from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.memory import aligned_zeros, get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    count_bits,
    equal_lanes,
    load,
    load_words,
    store,
)
from nimcore.kernels.splitting import costs
from nimcore.kernels.splitting.guess_kernel import STRETCH, Program, next_turn
from nimcore.kernels.splitting.shortlist import BLOCK

# A far tile has about this many loads for each plane. Smaller tiles spend more time on swaps, and
# larger ones fall out of the first-level cache.
_TILE = 192
_MOST_TILES = 60  # The kernel keeps a bit for each tile in one word.
_FEWEST_FAR = 16  # With fewer far offsets than this, a pass of their own costs more than it saves.
# The kernel takes keys in Gray code order. This is the turn for each setting of a key's low bits.
_GRAY_TURN = np.array([0, 1, 3, 2, 7, 6, 4, 5])
_KEPT = -1  # This stands in place of the gain of a load that is chosen.
# Each pass of the cover asks a load to fill this many times fewer holes than the pass before.
_FALL, _PASSES = 2, 8


class Loads(NamedTuple):
    """Load i applies rare heap number `heaps[i]` to `planes[i]`, in order of plane and turn."""

    heaps: Array
    planes: Array

    def origins(self, offsets: Array, keys: Array, stride: int) -> Array:
        """Return where each load reads, relative to its heap's byte in the first plane."""
        origins: Array = (self.planes ^ (keys >> 3)[self.heaps]) * stride - offsets[self.heaps]
        return origins

    def among(self, index: Array) -> "Loads":
        return Loads(self.heaps[index], self.planes[index])

    def is_whole(self, keys: Array, program: Program) -> Array:
        """Return for each rare heap whether all of its loads are here."""
        needed = _exists(np.arange(program.height), program).sum(axis=0)
        whole: Array = np.bincount(self.heaps, minlength=len(keys)) == needed[keys >> 3]
        return whole


def _exists(key_planes: Array, program: Program) -> Array:
    """Cell [p, i] says whether the plane that a key in `key_planes[i]` moves to plane p exists."""
    exists: Array = np.arange(program.hot)[:, None] ^ key_planes < program.height
    return exists


def all_loads(keys: Array, program: Program) -> Loads:
    """List every load that the rare heaps with these `keys` have in the hot planes."""
    by_turn = np.argsort(_GRAY_TURN[keys & 7], kind="stable")
    planes, ranks = np.nonzero(_exists(keys[by_turn] >> 3, program))
    return Loads(by_turn[ranks], planes)


def with_loads(program: Program, offsets: Array, keys: Array, loads: Loads, near: int) -> Program:
    """Return `program` with these loads. Offsets from `near` on go in far tiles."""
    counts = np.bincount(loads.heaps, minlength=len(offsets)) * (offsets >= near)
    far, tile_of = int(counts.sum()), np.zeros(len(offsets), np.uint8)
    far_tiles = min(-(-far // (_TILE * program.hot)), _MOST_TILES)
    if far >= _FEWEST_FAR * program.hot:
        tile_of[:] = -(-np.cumsum(counts) * far_tiles // far)
    order = np.argsort(tile_of[loads.heaps], kind="stable")
    loads, tiles = loads.among(order), int(tile_of.max(initial=0)) + 1
    first_lists = 8 * program.hot * tile_of.astype(np.int64) + _GRAY_TURN[keys & 7]
    lists = first_lists[loads.heaps] + 8 * loads.planes
    origins = loads.origins(offsets, keys, program.stride)
    sources, firsts = _in_lists(origins, lists, 8 * tiles * program.hot)
    results = aligned_zeros(program.hot * STRETCH)
    return program._replace(tiles=tiles, sources=sources, firsts=firsts[::8].copy(), far=results)


def _in_lists(origins: Array, lists: Array, count: int) -> tuple[Array, Array]:
    """Lay out `count` lists as `Program.sources` has them, given each origin's list, ascending.

    Also returns the first cell of each list.
    """
    lengths = np.bincount(lists, minlength=count)
    ends, extra = lengths.cumsum(), (1 + lengths % 2).cumsum() - (1 + lengths % 2)
    sources = np.zeros(ends[-1] + extra[-1] + 2, np.int64)
    sources[np.arange(len(origins)) + extra[lists]] = origins
    # A list of odd length repeats its last load.
    padding = (ends + extra)[lengths % 2 == 1]
    sources[padding] = sources[padding - 1]
    return sources, ends - lengths + extra


@kernel
def _cover(
    planes: Array, origins: Array, bounds: Array, holes: Array, gains: Array, wanted: int
) -> None:
    """Choose each load that fills holes of `wanted` heaps, and take those holes out of `holes`.

    `holes` has one plane's byte for each heap of the sample, and `bounds` says where that plane's
    loads of each turn begin. `gains` has what each load filled when it was last counted, which can
    only have fallen since.
    """
    for turn in range(8):
        for index in range(get(bounds, turn), get(bounds, turn + 1)):
            if get(gains, index) < wanted:
                continue
            first, gain = get(origins, index), len(holes)
            for heap in range(0, len(holes), VECTOR):
                filled = load(planes, first + heap, VECTOR) & load(holes, heap, VECTOR)
                gain -= count_bits(equal_lanes(filled, 0))
            put(gains, index, _KEPT if gain >= wanted else gain)
            if gain >= wanted:
                for heap in range(0, len(holes), VECTOR):
                    unfilled = load(planes, first + heap, VECTOR) ^ -1
                    store(holes, heap, load(holes, heap, VECTOR) & unfilled)
        for heap in range(0, len(holes), VECTOR):
            store(holes, heap, next_turn(load_words(holes, heap, VECTOR), turn))


def useful_loads(
    program: Program, offsets: Array, keys: Array, at: int, sample: Array, pairs: int, team: Team
) -> Loads:
    """Choose the loads that would have been worth their time for the places in `sample`.

    The sample starts at `at` in the planes, and its length is a multiple of VECTOR. A heap that
    is done singly visits `pairs` offsets.
    """
    loads = all_loads(keys, program)
    lists = 8 * loads.planes + _GRAY_TURN[keys & 7][loads.heaps]
    bounds = lists.searchsorted(np.arange(8 * program.hot + 1))
    origins = at + loads.origins(offsets, keys, program.stride)
    gains = np.full(len(origins), len(sample))
    fewest = max(len(sample) * costs.least_useful_share(pairs), 2)

    def cover(member: int) -> None:
        holes = aligned_zeros(len(sample))
        for plane in range(member, program.hot, members):
            # At first each heap has a hole at every place below its own.
            below = (np.arange(8 * program.height) - 8 * plane).clip(0, 8)
            ((1 << below) - 1).astype(np.uint8).take(sample, out=holes)
            for passes_left in reversed(range(_PASSES)):
                wanted = round(fewest * _FALL**passes_left)
                _cover(program.planes, origins, bounds[8 * plane :], holes, gains, wanted)

    members = team.hands(program.hot)
    team.run(cover, members)
    is_kept = (gains == _KEPT) | (offsets[loads.heaps] < BLOCK)
    # A rare heap that has all its loads need not be tried, which repays a few useless loads.
    missing = np.bincount(loads.heaps[~is_kept], minlength=len(keys))
    trying = costs.trying_in_loads(len(program.shifts) * sample.itemsize, team.size)
    return loads.among(is_kept | (missing <= trying)[loads.heaps])
