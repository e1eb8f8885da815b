"""Laying out the planes and tables for the guess, and keeping them from run to run."""

from typing import Any

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.splitting import abreast, guess_kernel
from nimcore.kernels.splitting.guess_kernel import (
    AHEAD_PAD,
    AHEAD_ROW,
    BLOCK,
    STEP,
    STRETCH,
    Choices,
    Program,
)
from nimcore.kernels.splitting.places import (
    common_singles,
    plane_count,
    recent_places,
    squeeze,
    values_of_places,
)
from nimcore.kernels.splitting.rules import Rules

# Offsets in a far tile. Fewer spend more time on swaps; more fall out of the first-level cache.
_TILE = 192
_MOST_TILES = 60  # the kernel has a bit for each
# Loads for one stretch, below which handing tiles to other threads costs more than it saves.
_WORTH_SHARING = 1500
_CHUNK = 1 << 20  # heaps recalled at a time
_GRAY_TURN = np.array([0, 1, 3, 2, 7, 6, 4, 5])  # the turn of `_pull` for each key's low bits
_NO_RESULTS = np.zeros(0, np.uint8)


def can_guess(largest: int, mask: int, last_rare: int) -> bool:
    """Whether guessing is quicker than marking. It works in any case."""
    count = plane_count(largest, mask)
    return count <= 64 and 4 * count * last_rare <= 1 << 27


def guesser_bytes(rules: Rules, rare: Array, largest: int) -> int:
    """About the most memory that a guesser takes, while it is made or after."""
    count, last_rare = plane_count(largest, rules.mask), int(rare.max(initial=0))
    planes = count * min(len(rules.splits), 2)
    return planes * (last_rare * 5 // 4) + 48 * count * len(rare) + (1 << 26)


class Guesser:
    """Guesses run after run from heap `start`, given the rare heaps before it.

    No heap from `start` on may reach a rare heap, or heap 0, without a split.
    """

    def __init__(
        self, values: Array, start: int, rules: Rules, rare: Array, largest: int, members: int
    ) -> None:
        count = plane_count(largest, rules.mask)
        # Long enough to hide the cost of a call, short enough for the planes to stay in cache.
        self.longest_run = max((1 << 22) // max(count, 4) // STRETCH, 8) * STRETCH
        singles = common_singles(rules)
        keys = squeeze(values[rare].astype(np.int64), rules.mask)
        reach = int(rare.max(initial=0)) + len(rules.digits)
        self._history = self._at = -(-reach // BLOCK) * BLOCK
        self._room = self._history + max(self.longest_run, self._history // 4)
        # Five lines over whole pages, so that the planes' newest bytes share no cache set.
        stride = (self._room + 4 * STRETCH | 4095) + 1 + 5 * CACHE_LINE
        self.is_shared = members > 1 and count * len(rare) > _WORTH_SHARING
        self._program = _program(rules, singles, rare, keys, count, stride, self.is_shared)
        even = _choices(rules, singles, rare, keys, count, stride, values.dtype)
        self._choices = even, even._replace(effects=even.effects[:, [0, 1, 3, 2]].copy())
        self.top = max(int(even.effects[:, 2:].max()), largest) + 1
        self._planes = self._program.planes.reshape(-1, stride)
        self._recall(values, start, rules)
        slots = 2 * (self._program.tiles - 1)
        self._shared = aligned_zeros(guess_kernel.RESULTS + slots, np.int64)
        self._results = _NO_RESULTS
        if self.is_shared:
            self._results = aligned_zeros(members * slots * count * STRETCH)
        self._first = self._at

    def _recall(self, values: Array, start: int, rules: Rules) -> None:
        """Fill the planes for the heaps before `start`."""
        for stop in range(start, max(start - self._history, 1), -_CHUNK):
            length = min(_CHUNK, stop - start + self._history)
            heaps, places = recent_places(values, stop, length, rules)
            self._planes[places >> 3, heaps + (self._at - start)] = 1 << (places & 7)
        count, shifts = self._program.height, self._program.shifts
        for shift in shifts if len(shifts) > 1 else ():
            self._planes[count:, shift : self._at] |= self._planes[:count, : self._at - shift]

    def prepare(self, length: int) -> None:
        """Make room for the next run, of at most `longest_run` heaps, before any thread starts."""
        if self._at + length > self._room:
            for plane in self._planes:
                plane[: self._history] = plane[self._at - self._history : self._at]
            self._at = self._history
        self._first, self._at = self._at, self._at + length
        self._shared[:] = 0

    def guess(self, values: Array, start: int, stop: int, is_assisted: bool) -> int:
        """Guess the prepared run. Returns where it stopped; if short, there is no next run."""
        results = self._results if is_assisted else _NO_RESULTS
        program, choices, shared = self._program, self._choices[start & 1], self._shared
        return guess_kernel.guess(
            values, start, stop, self._first, program, choices, shared, results
        )

    def assist(self, member: int) -> None:
        if self.is_shared and member < self._program.tiles:
            guess_kernel.assist(self._program, self._first, self._shared, self._results, member)


AnyGuesser = Guesser | abreast.AbreastGuesser


def quickest_guesser(
    values: Array, start: int, rules: Rules, rare: Array, largest: int, members: int
) -> AnyGuesser:
    if abreast.is_quicker(values, rules, rare, largest):
        return abreast.AbreastGuesser(values, start, rules, rare, largest)
    return Guesser(values, start, rules, rare, largest, members)


def _program(
    rules: Rules, singles: Array, rare: Array, keys: Array, count: int, stride: int, is_shared: bool
) -> Program:
    shifts = rules.splits - rules.splits[0]
    offsets = rare + rules.splits[0]
    # Assistants work a stretch ahead, so their offsets must reach back over two.
    near = int(np.searchsorted(offsets, 2 * STRETCH if is_shared else STRETCH))
    far = len(offsets) - near
    if far < 16:
        near, far = len(offsets), 0
    far_tiles = min(-(-far // _TILE), _MOST_TILES)
    tiles = np.zeros(len(singles) + len(offsets), np.int64)
    tiles[len(singles) + near :] = 1 + np.arange(far) * far_tiles // max(far, 1)
    merged = count * stride if len(shifts) > 1 else 0
    origins = np.concatenate((-singles, merged - offsets))
    keys = np.concatenate((0 * singles, keys))
    targets = np.arange(count)[:, None]
    planes = targets ^ (keys >> 3)
    exists = planes < count
    groups = (8 * (tiles * count + targets) + _GRAY_TURN[keys & 7])[exists]
    groups = groups.astype(np.min_scalar_type(groups.max(initial=0)))  # short ones sort quicker
    sources = (planes * stride + origins)[exists][np.argsort(groups, kind="stable")]
    bounds = np.zeros(8 * (1 + far_tiles) * count + 1, np.int32)
    np.cumsum(np.bincount(groups, minlength=len(bounds) - 1), out=bounds[1:])
    room = aligned_zeros(count * stride + merged)
    return Program(room, stride, count, shifts, 1 + far_tiles, sources, bounds)


def _choices(
    rules: Rules,
    singles: Array,
    rare: Array,
    keys: Array,
    count: int,
    stride: int,
    dtype: np.dtype[Any],
) -> Choices:
    row = np.dtype("u8" if count > 4 or dtype.itemsize > 1 else "u4" if count > 2 else "u2")
    small = int(np.searchsorted(rare, BLOCK))
    offsets = np.concatenate((singles, (rules.splits[:, None] + rare[:small]).ravel()))
    keys = np.concatenate((0 * singles, np.tile(keys[:small], len(rules.splits))))
    order = np.argsort(offsets)[: np.count_nonzero(offsets < BLOCK)]
    offsets, keys = offsets[order], keys[order]

    places = np.arange(8 * count)[:, None]
    ahead = aligned_zeros(len(places) * AHEAD_ROW, row).reshape(-1, AHEAD_ROW)
    # NumPy shifts a bit clean out of a word, so places past a row's end mark nothing.
    bits = np.left_shift(1, (places ^ keys).astype(row), dtype=row)
    np.bitwise_or.at(ahead, (places, AHEAD_PAD + offsets), bits)
    np.invert(ahead, out=ahead)
    adjacent = ahead[:, AHEAD_PAD : AHEAD_PAD + STEP].copy()

    value_of = values_of_places(len(places), rules)
    effects = np.hstack(((places >> 3) * stride, 1 << (places & 7), value_of))

    excluded = aligned_zeros(max(count, 8) * BLOCK)
    excluded[count * BLOCK :] = 255
    return Choices(
        adjacent,
        ahead,
        nearby=np.column_stack((offsets, keys)).ravel(),
        is_tight=bool(offsets.min(initial=BLOCK) <= 2),
        effects=effects,
        rows=aligned_zeros(BLOCK, row),
        chosen=aligned_zeros(BLOCK + 1, np.int32),
        guessed=aligned_zeros(BLOCK, dtype),
        excluded=excluded,
        far=aligned_zeros(count * STRETCH),
    )
