"""The guess for games with few values and few rare heaps, several heaps at a time.

If the nearest offset is 6, then six heaps in a row do not depend on each other. Each takes a lane
of 32 bits, a bit for each place. See `guess_kernel` for offsets and keys.
"""

from typing import Any, NamedTuple

import numpy as np

from nimcore.kernels.runtime.compiling import inlined, kernel
from nimcore.kernels.runtime.memory import aligned_zeros, get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    equal_lanes,
    load,
    load_like,
    lowest_bit,
    lowest_bits,
    one_bits,
    store,
    store_narrowed,
)
from nimcore.kernels.splitting import costs
from nimcore.kernels.splitting.rules import (
    Rules,
    common_options,
    is_zero_barred,
    plane_count,
    squeeze,
    values_of_places,
)

_PLACES = 32  # A number from here on stands for a heap that has no place.
_LANES = 8
_BLOCK = 32  # This many heaps share one pass over the far offsets.
_STEP_BYTES, _BLOCK_BYTES = 4 * _LANES, 4 * _BLOCK
# After this many heaps the recent places are moved back, so they stay in the first-level cache.
_ROOM = 1 << 12
_LATEST_RARE = 1 << 16  # Each run ends by moving up to this many places back.
_MOST_LOADS = 6  # With more loads than this for each heap, planes are as quick.


class AbreastPlan(NamedTuple):
    """The tables that the kernel reads, and its scratch space."""

    pace: int  # This many heaps are guessed in one step. No offset is smaller.
    near: Array  # These are the pairs of offset and key within a block, in descending order.
    far: Array  # These are the pairs whose offsets reach past a block.
    # The next two arrays have a word for an even heap and then one for an odd heap, repeated.
    missing: Array  # A bit is set for each place that the heap may not get.
    raised: Array  # A bit is set for each place whose value has the bit `low`.
    low: int  # This is the mask's lowest bit.
    history: int
    places: Array  # The places of the last `history` heaps are followed by room for new ones.
    excluded: Array  # This is scratch space for one block.


@inlined
def _exclude(places: Array, at: int, pairs: Array, bits: Any) -> Any:
    for index in range(0, len(pairs), 2):
        bits |= one_bits(load_like(places, at - get(pairs, index), bits) ^ get(pairs, index + 1))
    return bits


@inlined
def _choose(plan: AbreastPlan, start: int, stop: int, shift: int) -> None:
    """Fill `places[start:stop]`, where `places[index]` belongs to the heap `index + shift`.

    A step also writes the lanes past its pace. The next step overwrites those.
    """
    places, excluded, length = plan.places, plan.excluded, _BLOCK // plan.pace * plan.pace
    for block in range(start, stop, length):
        missing = load(plan.missing, block + shift & 1, _BLOCK_BYTES)
        store(excluded, 0, _exclude(places, block, plan.far, missing))
        step = 0
        while step < length:
            bits = _exclude(places, block + step, plan.near, load(excluded, step, _STEP_BYTES))
            store(places, block + step, lowest_bits(bits ^ -1))
            step += plan.pace


@inlined
def _write(plan: AbreastPlan, values: Array, start: int, stop: int) -> int:
    """Turn the new places into `values[start:stop]`. Returns where they ran out, or `stop`."""
    raised = load(plan.raised, start & 1, _BLOCK_BYTES)
    for heap in range(start, stop, _BLOCK):
        places = load(plan.places, plan.history + heap - start, _BLOCK_BYTES)
        guessed = (
            places + (places & -plan.low) + ((raised >> (places & _PLACES - 1)) & 1) * plan.low
        )
        good = min(lowest_bit(~equal_lanes(places & -_PLACES, 0)), stop - heap)
        if good < _BLOCK:
            store(plan.excluded, 0, guessed)
            for lane in range(good):
                put(values, heap + lane, get(plan.excluded, lane))
            return heap + good
        store_narrowed(values, heap, guessed)
    return stop


@kernel
def guess(values: Array, start: int, stop: int, plan: AbreastPlan) -> int:
    """Guess `values[start:stop]`. Returns where it stopped, which is early if places ran out."""
    places, history = plan.places, plan.history
    room = max(_ROOM, history)
    for first in range(start, stop, room):
        length = min(room, stop - first)
        _choose(plan, history, history + length, first - history)
        reached = _write(plan, values, first, first + length)
        if reached < first + length:
            return reached
        for at in range(0, history, _BLOCK):
            store(places, at, load(places, length + at, _BLOCK_BYTES))
    return stop


def is_quicker(rules: Rules, rare: Array, largest: int) -> bool:
    """Whether the game can be guessed abreast, and sooner than by planes."""
    if 8 * plane_count(largest, rules.mask) > _PLACES or rare.max(initial=0) > _LATEST_RARE:
        return False
    # The offsets are too many to list.
    if len(rules.splits) * len(rare) > _MOST_LOADS * _LANES:
        return False
    offsets, _ = common_options(rules, rare, rare)
    pace = int(offsets.min(initial=_LANES))
    loads = np.where(offsets < _BLOCK, 1 / pace, 1 / _LANES).sum()
    return pace > 1 and bool(loads <= _MOST_LOADS)


class AbreastGuesser:
    """Guesses run after run on one thread. It has the same methods as `Guesser`."""

    longest_run, is_shared = 1 << 20, False

    def __init__(self, values: Array, start: int, rules: Rules, rare: Array, largest: int) -> None:
        count, low = 8 * plane_count(largest, rules.mask), rules.mask & -rules.mask
        offsets, keys = common_options(rules, rare, squeeze(values[rare].astype(int), rules.mask))
        pairs = np.column_stack((offsets, keys))[np.argsort(-offsets)].astype(np.int32)
        offsets, value_of = pairs[:, 0], values_of_places(count, rules)
        history = -(-int(offsets.max(initial=1)) // _BLOCK) * _BLOCK
        places = aligned_zeros(history + max(_ROOM, history) + 2 * _BLOCK, np.uint32)
        places[:history] = _PLACES
        heaps = np.arange(max(start - history, 1), start)
        heaps = heaps[rules.space.is_common(heaps, values[heaps].astype(int))]
        places[heaps + (history - start)] = squeeze(values[heaps].astype(int), rules.mask)
        raised = ((value_of & low > 0) << np.arange(count)[:, None]).sum(axis=0)
        self.top = max(int(value_of.max()), largest) + 1
        self._plan = AbreastPlan(
            pace=int(offsets.min(initial=_LANES)),
            near=pairs[offsets < _BLOCK].ravel(),
            far=pairs[offsets >= _BLOCK].ravel(),
            missing=(-1 << count | is_zero_barred(rules, np.arange(2 * _BLOCK))).astype(np.uint32),
            low=low,
            raised=np.tile(raised, _BLOCK).astype(np.uint32),
            history=history,
            places=places,
            excluded=aligned_zeros(_BLOCK + _LANES, np.uint32),
        )

    def prepare(self, length: int, heaps_left: int = costs.NEVER) -> None:
        """Nothing to do: the kernel makes its own room."""

    def guess(self, values: Array, start: int, stop: int, is_assisted: bool) -> int:
        return guess(values, start, stop, self._plan)

    def assist(self, member: int) -> None:
        """Nothing to do: the work is not worth sharing."""
