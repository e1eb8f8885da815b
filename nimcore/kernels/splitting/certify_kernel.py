"""The certificate: a guess is the mex if every rare value below it is an option.

A *witness* (offset, partner) of value v is a part worth v XOR partner: it gives an option worth
v to each heap n with G(n - offset) = partner. With a bitmap of heaps for each value, one load
tries it on a whole span. A value's witnesses are a greedy cover of some recent heaps. A heap that
they leave uncovered is scanned by itself.
"""

from typing import Any, NamedTuple

import numpy as np

from nimcore.kernels.runtime.compiling import helper, inlined, kernel
from nimcore.kernels.runtime.memory import announce, get, observe, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    count_all_bits,
    count_bits,
    equal_lanes,
    load,
    load_words,
    lowest_bit,
    next_lanes,
    store,
    words,
)
from nimcore.kernels.splitting.bitmaps import Bitmaps, draw, heaps_worth
from nimcore.kernels.splitting.rules import Rules, is_common
from nimcore.kernels.splitting.scans import find_part

SPAN_BYTES = 256
SPAN = 8 * SPAN_BYTES - 8  # This many heaps are covered together. A shift spoils the last byte.
PIECE = 16 * SPAN  # A thread takes at most this many heaps at a time.
CELLS = 1024  # This many cells hold the witnesses of one value.
# These cells are shared by the threads. FAILED counts back from the end of the run.
CLAIMED, FAILED, DEEPEST = 0, 1, 2
# A witness must cover this share of the heaps that its partner's frequency promises. Many cover
# far fewer, because the values of heaps at a fixed distance are correlated.
_LEAST_SHARE = 0.4
_WORDS = SPAN_BYTES // 8
_FEW_WORDS = 2  # With this few words uncovered, scanning heap by heap is quicker than another tier.


class Witnesses(NamedTuple):
    """The witnesses, which threads share. They change only between runs."""

    reach: int  # No witness has a larger offset. It is a multiple of 64, under half of any heap.
    depth: int  # No scan goes past this part.
    parts: Array  # These are the parts within reach, sorted by their values.
    first_part: Array  # [value] is where its parts start in `parts`.
    # A *source* is where a witness loads from, relative to the span. Each lesson adds to
    # `sources[value]` a *tier*: a list for each shift from 7 down, which a 0 ends.
    sources: Array
    ends: Array  # [value] is the cell where its next tier would start.
    frequency: Array = np.zeros(0)  # [value] is the share of the recent heaps that have it.
    favourites: Array = np.zeros(0, np.int64)  # These are the partners, the most frequent first.


@inlined
def _shifted(bits: Any, shift: int) -> Any:
    return (bits >> shift) | ((next_lanes(bits) << 8) << 56 - shift)


@inlined
def _open_words(covered: Any) -> int:
    return equal_lanes(covered, -1) ^ (1 << _WORDS) - 1


@helper
def _any_offset(values: Array, rules: Rules, heap: int, value: int, depth: int) -> int:
    """Return how far back from `heap` the larger heap of an option worth `value` lies, or 0."""
    for which in range(len(rules.singles)):
        take = get(rules.singles, which)
        if get(values, heap - take) == value:
            return take
    # With several splitting digits, the small parts of all are tried before the large parts of any.
    first, last = 1, depth if len(rules.splits) == 1 else 1024
    while first <= min(depth, heap >> 1):
        for which in range(len(rules.splits)):
            take = get(rules.splits, which)
            most = min(last, depth, (heap - take - rules.unequal) >> 1)
            part = find_part(values, heap - take, value, first, most)
            if part:
                return part + take
        first, last = last + 1, 4 * last
    return 0


@inlined
def _fresh_heaps(partners: Array, source: int, shift: int, lacking: Array, is_kept: bool) -> int:
    """Count the `lacking` heaps that a witness covers. If `is_kept`, they no longer lack."""
    count = 0
    for word in range(0, len(lacking), _WORDS):
        bits = load_words(partners, source + word // _WORDS * SPAN // 8, SPAN_BYTES)
        bits = _shifted(bits, shift) & load(lacking, word, SPAN_BYTES)
        count += count_all_bits(bits)
        if is_kept:
            store(lacking, word, load(lacking, word, SPAN_BYTES) ^ bits)
    return count


@helper
def _learn(witnesses: Witnesses, bitmaps: Bitmaps, take: int, value: int, lacking: Array) -> int:
    """Add witnesses of `value`, to cover the `lacking` heaps. Returns their largest offset."""
    sources, count, deepest, left = witnesses.sources[value], get(witnesses.ends, value) + 8, 0, 0
    for word in range(len(lacking)):
        left += count_bits(get(lacking, word))
    enough = len(lacking) // (2 * _WORDS) + 2  # This leaves about one heap in every two spans.
    for partner in witnesses.favourites:
        worth, promise = value ^ partner, witnesses.frequency[partner] * len(bitmaps.shifts)
        for index in range(get(witnesses.first_part, worth), get(witnesses.first_part, worth + 1)):
            offset = get(witnesses.parts, index) + take
            if left <= enough or count >= CELLS or offset > witnesses.reach:
                break
            source, shift = partner * bitmaps.stride + (-offset >> 3), -offset & 7
            first = source + witnesses.reach // 8
            gain = _fresh_heaps(bitmaps.partners, first, shift, lacking, False)
            if gain <= _LEAST_SHARE * promise * left:
                continue
            left -= _fresh_heaps(bitmaps.partners, first, shift, lacking, True)
            # Move up by one cell all that follows this shift's list, and put the source in the gap.
            cell, ends = count, 0
            while ends <= shift:
                put(sources, cell, get(sources, cell - 1))
                cell, ends = cell - 1, ends + int(not get(sources, cell - 1))
            put(sources, cell, source)
            count, deepest = count + 1, max(deepest, offset)
            put(witnesses.ends, value, count)
    return deepest


@inlined
def _by_tier(sources: Array, partners: Array, cell: int, at: int) -> tuple[Any, int]:
    """Return the heaps of the span at byte `at` that the tier from `cell` covers, and its end."""
    bits = words(0, SPAN_BYTES)
    for shifts in range(8):
        bits = bits >> 1 | next_lanes(bits) << 63 if shifts else bits
        while get(sources, cell):
            bits |= load_words(partners, at + get(sources, cell), SPAN_BYTES)
            cell += 1
        cell += 1
    return bits, cell


@helper
def _certify_piece(
    values: Array,
    start: int,
    stop: int,
    top: int,
    rules: Rules,
    witnesses: Witnesses,
    bitmaps: Bitmaps,
    shared: Array,
    is_lesson: bool,
) -> tuple[int, int]:
    """Return the first heap that lacks an option, or else `stop`, and the number of scans."""
    spans = (stop - start + SPAN - 1) // SPAN
    settled, lacking = bitmaps.settled, bitmaps.lacking[: spans * _WORDS]
    for word in range(spans * _WORDS):
        wanted = min(stop - start - word // _WORDS * SPAN, SPAN) - 64 * (word % _WORDS)
        put(settled, word, 0 if wanted >= 64 else -1 << max(wanted, 0))
    depth, deepest, scanned = witnesses.depth, 0, 0
    for value in range(rules.ends_in_ones, top):
        even, odd = is_common(rules, start, value), is_common(rules, start + 1, value)
        common = (even + 2 * odd) * 0x5555555555555555
        # In a lesson all threads have the same heaps, and each value goes to one of them.
        is_skipped = even & odd or (is_lesson and announce(shared, CLAIMED, value + 1) > value)
        end = 0 if is_skipped else value * CELLS + get(witnesses.ends, value)
        for span in range(spans):
            at, first = (witnesses.reach + span * SPAN) >> 3, span * _WORDS
            covered = load(settled, first, SPAN_BYTES)
            covered |= heaps_worth(bitmaps, value, at, covered)
            store(settled, first, covered)
            if is_skipped:
                continue
            covered |= common
            cell, uncovered = value * CELLS, _open_words(covered)
            while cell < end and (is_lesson or count_bits(uncovered) > _FEW_WORDS):
                store(lacking, first, covered)  # A tier needs all the registers.
                covered, cell = _by_tier(witnesses.sources, bitmaps.partners, cell, at)
                covered |= load(lacking, first, SPAN_BYTES)
                uncovered = _open_words(covered)
            # A move that leaves one heap gives a rare value only if it changes the parity.
            for which in range(len(rules.singles) if rules.by_parity else 0):
                take = get(rules.singles, which)
                if take & 1 and take <= witnesses.reach and uncovered:
                    having = heaps_worth(bitmaps, value, at + (-take >> 3), covered)
                    covered |= _shifted(having, -take & 7)
                    uncovered, deepest = _open_words(covered), max(deepest, take)
            store(lacking, first, covered ^ -1)
            while uncovered and not is_lesson:
                word = lowest_bit(uncovered)
                bits = get(lacking, first + word)
                heap = start + span * SPAN + 64 * word + lowest_bit(bits)
                offset = _any_offset(values, rules, heap, value, depth) if heap < stop else 0
                if not offset:
                    stop = min(stop, heap)
                    break
                deepest, bits, scanned = max(deepest, offset), bits & bits - 1, scanned + 1
                put(lacking, first + word, bits)
                uncovered ^= (not bits) << word
        if is_lesson and not is_skipped:
            offset = _learn(witnesses, bitmaps, get(rules.splits, 0), value, lacking)
            spread = get(bitmaps.shifts, len(bitmaps.shifts) - 1)
            deepest = max(deepest, offset + spread if offset else 0)
    announce(shared, DEEPEST, deepest)
    return stop, scanned


@kernel
def certify(
    values: Array,
    start: int,
    stop: int,
    top: int,
    rules: Rules,
    witnesses: Witnesses,
    bitmaps: Bitmaps,
    shared: Array,
    share: int,
) -> int:
    """Certify pieces of `values[start:stop]` until none is left.

    `top` is above every value, and a piece is one `share` of what is left. The first heap that
    fails is `stop - shared[FAILED]`. Returns how many times this thread scanned a heap.

    A `share` of 0 is a *lesson*. It certifies nothing, but adds witnesses for these heaps, which
    must be one piece.
    """
    scanned = 0
    while True:
        claimed = observe(shared, CLAIMED) if share else 0
        first = start + claimed
        if first >= stop - observe(shared, FAILED):
            return scanned
        # Pieces shrink towards the end, so that all threads finish together.
        length = min(((stop - first) // (max(share, 1) * SPAN) + 2) * SPAN, PIECE)
        if not share or announce(shared, CLAIMED, claimed + length) == claimed:
            last = min(first + length, stop)
            draw(values, first - witnesses.reach, last, top, rules, bitmaps)
            work = rules, witnesses, bitmaps, shared, not share
            reached, scans = _certify_piece(values, first, last, top, *work)
            if not share:
                return 0
            scanned += scans
            if reached < last:
                announce(shared, FAILED, stop - reached)
