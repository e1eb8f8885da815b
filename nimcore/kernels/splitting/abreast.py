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
from nimcore.kernels.splitting.places import (
    common_singles,
    is_zero_barred,
    plane_count,
    recent_places,
    squeeze,
    values_of_places,
)
from nimcore.kernels.splitting.rules import Rules

_PLACES = costs.ABREAST_PLACES  # any greater number stands for a heap with none
_LANES = costs.ABREAST_LANES
_BLOCK = costs.ABREAST_BLOCK  # heaps that share a pass over the far offsets
_STEP_BYTES, _BLOCK_BYTES = 4 * _LANES, 4 * _BLOCK
_ROOM = 1 << 12  # heaps between slides, which keep the places in the first-level cache


class Plan(NamedTuple):
    pace: int  # heaps in a step: no offset is nearer
    near: Array  # pairs of offset and key, descending
    far: Array  # the same, for the offsets that reach past a block
    missing: Array  # for even and odd heaps in turn: a bit for each place that is not to be used
    low: int  # the mask's lowest bit
    raised: Array  # for even and odd heaps in turn: a bit for each place whose value has `low`
    history: int
    places: Array  # `history` heaps, then room
    excluded: Array  # scratch, for a block


@inlined
def _exclude(places: Array, at: int, pairs: Array, bits: Any) -> Any:
    for index in range(0, len(pairs), 2):
        bits |= one_bits(load_like(places, at - get(pairs, index), bits) ^ get(pairs, index + 1))
    return bits


@inlined
def _choose(plan: Plan, start: int, stop: int, shift: int) -> None:
    """Fill `places[start:stop]`, a heap being its index plus `shift`.

    Lanes past the pace hold rubbish until the next step.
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
def _write(plan: Plan, values: Array, start: int, stop: int) -> int:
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
def guess(values: Array, start: int, stop: int, plan: Plan) -> int:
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


def _offsets(values: Array, rules: Rules, rare: Array) -> Array:
    """Rows of an offset and its key, descending."""
    singles, keys = common_singles(rules), squeeze(values[rare].astype(np.int64), rules.mask)
    offsets = np.concatenate((singles, (rules.splits[:, None] + rare).ravel()))
    keys = np.concatenate((0 * singles, np.tile(keys, len(rules.splits))))
    return np.column_stack((offsets, keys))[np.argsort(-offsets)]


class AbreastGuesser:
    """Does the work of a `Guesser`, on one thread."""

    longest_run, is_shared = 1 << 20, False

    def __init__(self, values: Array, start: int, rules: Rules, rare: Array, largest: int) -> None:
        count, low = 8 * plane_count(largest, rules.mask), rules.mask & -rules.mask
        pairs, value_of = _offsets(values, rules, rare), values_of_places(count, rules)
        offsets = pairs[:, 0]
        history = -(-int(offsets.max(initial=1)) // _BLOCK) * _BLOCK
        places = aligned_zeros(history + max(_ROOM, history) + 2 * _BLOCK, np.uint32)
        places[:history] = _PLACES
        heaps, recent = recent_places(values, start, history, rules)
        places[heaps + (history - start)] = recent
        raised = ((value_of & low > 0) << np.arange(count)[:, None]).sum(axis=0)
        self.top = max(int(value_of.max()), largest) + 1
        self._plan = Plan(
            pace=int(offsets.min(initial=_LANES)),
            near=pairs[offsets < _BLOCK].astype(np.int32).ravel(),
            far=pairs[offsets >= _BLOCK].astype(np.int32).ravel(),
            missing=(-1 << count | is_zero_barred(rules, np.arange(2 * _BLOCK))).astype(np.uint32),
            low=low,
            raised=np.tile(raised, _BLOCK).astype(np.uint32),
            history=history,
            places=places,
            excluded=aligned_zeros(_BLOCK + _LANES, np.uint32),
        )

    def prepare(self, length: int) -> None:
        """Nothing to do: the kernel makes its own room."""

    def guess(self, values: Array, start: int, stop: int, is_assisted: bool) -> int:
        return guess(values, start, stop, self._plan)

    def assist(self, member: int) -> None:
        """Nothing to do: the work is not worth sharing."""
