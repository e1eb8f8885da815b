"""What the marking kernel is told to mark, and the options that it has marked in a block."""

from typing import NamedTuple

from nimcore.kernels.runtime.compiling import inlined
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    equal_lanes,
    load,
    lowest_bit,
)
from nimcore.kernels.splitting.rules import Rules

# Heaps marked together, which share the loads of a part. `seen` has a byte for each value and
# lane, and processors multiply an index by 8 at no cost.
LANES = 8
MOST_BLOCK = 32  # `options` has a word for each value, with a bit for each heap of the block
OPTIONS_PAD = 64  # values searched for a hole at a time
_HOLE_BYTES = 4 * OPTIONS_PAD
TOGETHER = 4  # common holes of each heap that are tried in one round
SCANNED, ROUNDS = 0, 1
SCAN_OVERHEAD = 1500  # what starting and ending a scan costs, in splits scanned


class Marks(NamedTuple):
    """Which splits to mark. Any choice is exact if each rare heap is in one of the lists."""

    close: int  # all parts up to this one
    parts: Array  # these too: ascending, and each less than any heap to come less any amount taken
    keys: Array  # their values
    unbroken: int  # `parts` has all from 1 to this, so no scan needs them
    unmarked: Array  # ascending rare parts, from a block on, that are only tried against holes
    unmarked_keys: Array
    late: Array  # the rare heaps that are too recent for either list
    width: int  # a power of two above every value so far
    quiet: int  # stop this far past the last rare heap
    spread: int  # from the first splitting digit to the last, if they share marks; else 0
    block: int  # heaps in a block, plus the spread: a multiple of LANES


class Scratch(NamedTuple):
    seen: Array  # [value, lane]; all 0 between uses
    packed: Array  # [group of lanes, value]: `seen` with a bit for each lane
    options: Array  # [value], and OPTIONS_PAD zeros past the width
    last_given: Array  # [value]: the latest heap to get it from a split that was marked singly
    # These have a cell for each heap of the block.
    candidates: Array
    holes: Array  # the one that is being scanned for
    tiles_left: Array  # until that scan has seen every split
    tried: Array  # the common holes up to this one have been tried against `unmarked`
    trying: Array  # [TOGETHER, heap]: those in hand
    late: Array
    work: Array  # the splits SCANNED that more marks would have saved, and the ROUNDS of trying


@inlined
def add_option(options: Array, value: int, lane: int) -> None:
    put(options, value, get(options, value) | 1 << lane)


@inlined
def next_hole(options: Array, lane: int, value: int) -> int:
    """The least value from `value` on that is not marked."""
    while True:
        holes = equal_lanes(load(options, value, _HOLE_BYTES) & 1 << lane, 0)
        if holes:
            return value + lowest_bit(holes)
        value += OPTIONS_PAD


@inlined
def mark_parts(values: Array, rules: Rules, last_given: Array, heap: int, parts: Array) -> None:
    """Mark the options of one heap, by any parts."""
    for which in range(len(rules.splits)):
        rest = heap - get(rules.splits, which)
        for index in range(len(parts)):
            part = get(parts, index)
            if part < rest and not (rules.unequal and 2 * part == rest):
                put(last_given, get(values, part) ^ get(values, rest - part), heap)
