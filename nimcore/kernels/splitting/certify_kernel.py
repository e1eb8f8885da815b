"""The certificate: a guess is the mex if every rare value below it is an option.

A *witness* (offset, partner) of value v is a part worth v XOR partner: it gives an option worth
v to each heap n with G(n - offset) = partner. With a bitmap of heaps for each value, one load
tries it on a whole span. Witnesses are learned from heaps that are left uncovered.
"""

from typing import Any, NamedTuple

from nimcore.kernels.runtime.compiling import inlined, kernel
from nimcore.kernels.runtime.memory import announce, get, observe, put
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
    VECTOR,
    count_bits,
    equal_lanes,
    lanes,
    load,
    load_words,
    lowest_bit,
    next_lanes,
    store,
    words,
)
from nimcore.kernels.splitting.rules import Rules, find_part, is_common

SPAN_BYTES = 128
SPAN = 8 * SPAN_BYTES - 8  # heaps covered together; a shift spoils the last byte
LONGEST_PIECE = 32 * SPAN  # heaps that a thread takes at a time
BATCH = 8  # witnesses with one offset modulo 8, so that they share a shift
BATCHES = 256  # the most that are kept for one value
CLAIMED, FAILED, DEEPEST = 0, 1, 2  # the cells that threads share; FAILED counts back from the end
_TRIES = 8  # candidates for each witness; with one, lists are nearly twice as long
_WORDS = SPAN_BYTES // 8


class Witnesses(NamedTuple):
    """The witnesses, which threads share, and from `bitmaps` on one thread's scratch space."""

    reach: int  # the largest offset of a witness: a multiple of 64, under half of any heap
    frequency: Array  # [value]
    # With this few words uncovered, scanning heap by heap is quicker than one more batch. With
    # up to twice as many, a new witness would not repay its learning.
    stragglers: int
    sources: Array  # [value, batch, slot]: where to load from, relative to the span
    shifts: Array  # [value, batch]
    batches: Array  # [value]: how many
    cursors: Array  # [value, shift]: the next slot to fill, or 0
    locks: Array  # [value]: odd while a thread adds a witness
    bitmaps: Array
    stride: int
    settled: Array  # [span, word]: the heaps with no need of the present value
    slices: Array


@inlined
def _draw_bitmaps(values: Array, start: int, stop: int, top: int, witnesses: Witnesses) -> None:
    """Fill the bitmaps of the values below `top`, by splitting the heaps on each bit in turn."""
    bitmaps, stride, slices = witnesses.bitmaps, witnesses.stride, witnesses.slices
    for first in range(start, stop, 8 * VECTOR):
        column, bit = (first - start) >> 3, 1
        store(bitmaps, column, words(-1, VECTOR))
        while bit < top:
            for word in range(VECTOR // 8):
                heap, bits = first + 64 * word, 0
                if heap + 64 <= stop:
                    for lane in range(0, 64, lanes(values)):
                        bits |= equal_lanes(load(values, heap + lane, VECTOR) & bit, bit) << lane
                else:
                    for lane in range(stop - heap):
                        bits |= int(get(values, heap + lane) & bit != 0) << lane
                put(slices, word, bits)
            having = load(slices, 0, VECTOR)
            for value in range(min(bit, top - bit)):
                at = column + value * stride
                both = load_words(bitmaps, at, VECTOR)
                store(bitmaps, at + bit * stride, both & having)
                store(bitmaps, at, both & (having ^ -1))
            bit *= 2


@inlined
def _shifted(bits: Any, shift: int) -> Any:
    return (bits >> shift) | ((next_lanes(bits) << 8) << 56 - shift)


@inlined
def _open_words(covered: Any) -> int:
    return equal_lanes(covered, -1) ^ (1 << _WORDS) - 1


@inlined
def _any_offset(values: Array, rules: Rules, heap: int, value: int, depth: int) -> int:
    """How far back from `heap` the larger heap of an option worth `value` lies, or 0."""
    for which in range(len(rules.singles)):
        take = get(rules.singles, which)
        if get(values, heap - take) == value:
            return take
    # With several splitting digits, try each near before any far.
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
def _best_offset(
    values: Array, splits: Array, witnesses: Witnesses, heap: int, value: int, offset: int
) -> int:
    """Of `offset` and the next few like it, the one whose partner covers the most heaps."""
    best, most = offset, get(witnesses.frequency, get(values, heap - offset))
    for which in range(len(splits)):
        take = get(splits, which)
        part = max(offset - take, 0)
        for _ in range(0, _TRIES, len(splits)):
            part = find_part(values, heap - take, value, part + 1, witnesses.reach - take)
            if not part:
                break
            frequency = get(witnesses.frequency, get(values, heap - take - part))
            if frequency > most:
                best, most = part + take, frequency
    return best


@inlined
def _remember(witnesses: Witnesses, value: int, source: int, shift: int) -> None:
    """Add a witness, unless another thread is adding one. A slot is sound at every moment."""
    lock = observe(witnesses.locks, value)
    if lock & 1 or announce(witnesses.locks, value, lock + 1) != lock:
        return
    cursor, batches = get(witnesses.cursors, 8 * value + shift), get(witnesses.batches, value)
    if not cursor % BATCH and batches < BATCHES:
        put(witnesses.shifts, value * BATCHES + batches, shift)
        cursor, batches = (value * BATCHES + batches) * BATCH, batches + 1
    elif not cursor % BATCH:
        cursor = -1
    if cursor >= 0:
        for slot in range(cursor, (cursor | BATCH - 1) + 1):  # a batch is always read whole
            put(witnesses.sources, slot, source)
        put(witnesses.cursors, 8 * value + shift, cursor + 1)
        announce(witnesses.batches, value, batches)
    announce(witnesses.locks, value, lock + 2)


@inlined
def _certify_piece(
    values: Array,
    start: int,
    stop: int,
    top: int,
    depth: int,
    rules: Rules,
    witnesses: Witnesses,
) -> tuple[int, int]:
    """The first heap that lacks an option, else `stop`; and the largest offset that was used."""
    bitmaps, settled, left = witnesses.bitmaps, witnesses.settled, witnesses.slices
    for word in range((stop - start + SPAN - 1) // SPAN * _WORDS):
        first = word // _WORDS * SPAN
        wanted = min(stop - start - first, SPAN) - 64 * (word % _WORDS)
        put(settled, word, 0 if wanted >= 64 else -1 << max(wanted, 0))
    deepest = 0
    for value in range(top):
        even, odd = is_common(rules, start, value), is_common(rules, start + 1, value)
        common = (even + 2 * odd) * 0x5555555555555555
        for span in range((stop - start + SPAN - 1) // SPAN):
            at = (witnesses.reach + span * SPAN) >> 3
            covered = load(settled, span * _WORDS, SPAN_BYTES)
            covered |= load_words(bitmaps, value * witnesses.stride + at, SPAN_BYTES)
            store(settled, span * _WORDS, covered)
            if even & odd:
                continue
            covered |= common
            batch = value * BATCHES
            last = batch + observe(witnesses.batches, value)
            while batch < last and count_bits(_open_words(covered)) > witnesses.stragglers:
                bits = words(0, SPAN_BYTES)
                for slot in range(BATCH):
                    source = at + get(witnesses.sources, batch * BATCH + slot)
                    bits |= load_words(bitmaps, source, SPAN_BYTES)
                covered |= _shifted(bits, get(witnesses.shifts, batch))
                batch += 1
            while _open_words(covered):
                uncovered = _open_words(covered)
                store(left, 0, covered)
                word = lowest_bit(uncovered)
                bits_left = get(left, word)
                heap = start + span * SPAN + 64 * word + lowest_bit(~bits_left)
                offset = _any_offset(values, rules, heap, value, depth) if heap < stop else 0
                if not offset:
                    stop = min(stop, heap)
                    break
                put(left, word, bits_left | bits_left + 1)
                covered = load(left, 0, SPAN_BYTES)
                is_wanted = (
                    count_bits(uncovered) > 2 * witnesses.stragglers and offset <= witnesses.reach
                )
                if is_wanted and get(witnesses.batches, value) < BATCHES:
                    offset = _best_offset(values, rules.splits, witnesses, heap, value, offset)
                    source = get(values, heap - offset) * witnesses.stride + (-offset >> 3)
                    _remember(witnesses, value, source, -offset & 7)
                    covered |= _shifted(load_words(bitmaps, at + source, SPAN_BYTES), -offset & 7)
                deepest = max(deepest, offset)
    return stop, deepest


@kernel
def certify(
    values: Array,
    start: int,
    stop: int,
    top: int,
    depth: int,
    rules: Rules,
    witnesses: Witnesses,
    shared: Array,
    share: int,
) -> None:
    """Certify pieces of `values[start:stop]` until none is left, by parts of at most `depth`.

    `top` is above every value, and a piece is one `share` of what is left.
    The first heap that fails is `stop - shared[FAILED]`.
    """
    while True:
        claimed = observe(shared, CLAIMED)
        first = start + claimed
        if first >= stop - observe(shared, FAILED):
            return
        # Pieces shrink towards the end, so that all threads finish together.
        length = min(((stop - first) // (share * SPAN) + 2) * SPAN, LONGEST_PIECE)
        if announce(shared, CLAIMED, claimed + length) == claimed:
            last = min(first + length, stop)
            _draw_bitmaps(values, first - witnesses.reach, last, top, witnesses)
            reached, deepest = _certify_piece(values, first, last, top, depth, rules, witnesses)
            announce(shared, DEEPEST, deepest)
            if reached < last:
                announce(shared, FAILED, stop - reached)
