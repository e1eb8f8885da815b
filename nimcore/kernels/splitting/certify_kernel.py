"""The certificate: a guess is the mex if every rare value below it is an option.

A *witness* (offset, partner) of value v is a part worth v XOR partner: it gives an option worth
v to each heap n with G(n - offset) = partner. With a bitmap of heaps for each value, one load
tries it on a whole span. Witnesses are learned from heaps that are left uncovered.
"""

from typing import Any, NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined, kernel
from nimcore.kernels.runtime.memory import announce, get, get_shared, observe, put, put_shared
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.vectors import (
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
SPAN = 8 * SPAN_BYTES - 8  # heaps covered together; a shift spoils the last byte
BATCH = 8  # witnesses with one offset modulo 8, so that they share a shift
BATCHES = 256  # the most that are kept for one value
CLAIMED, FAILED, DEEPEST = 0, 1, 2  # the cells that threads share; FAILED counts back from the end
_TRIES = 8  # candidates for each witness; with one, lists are nearly twice as long
_WORDS = SPAN_BYTES // 8
_SEEDED_WORDS = _WORDS // 4  # with so few left, hardly a candidate would cover one


class Witnesses(NamedTuple):
    """The witnesses, which threads share.

    One thread at a time adds to a value's, under its lock. It fills a batch and its shift before
    it announces the batch, and later replaces only whole slots, atomically, by witnesses of the
    same value and shift. So whatever a reader finds in an announced batch is a true witness.
    """

    reach: int  # the largest offset of a witness: a multiple of 64, under half of any heap
    piece: int  # the most heaps that a thread takes at a time: whole spans
    frequency: Array  # [value]
    favourites: Array  # the most frequent values, which make the best partners
    parts: Array  # those within reach, by their values and then ascending
    first_part: Array  # [value]: where its parts start
    # With this few words uncovered, scanning heap by heap is quicker than one more batch. With
    # up to twice as many, a new witness would not repay its learning.
    stragglers: int
    sources: Array  # [value, batch, slot]: where to load from, relative to the span
    shifts: Array  # [value, batch]
    batches: Array  # [value]: how many
    cursors: Array  # [value, shift]: the next slot to fill, or 0
    is_seeded: Array  # [value]
    locks: Array  # [value]: odd while a thread adds a witness


@inlined
def _shifted(bits: Any, shift: int) -> Any:
    return (bits >> shift) | ((next_lanes(bits) << 8) << 56 - shift)


@inlined
def _open_words(covered: Any) -> int:
    return equal_lanes(covered, -1) ^ (1 << _WORDS) - 1


@helper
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
def _best_witness(
    values: Array, rules: Rules, witnesses: Witnesses, heap: int, value: int
) -> tuple[int, int]:
    """Of a few witnesses for `heap`, the offset and partner that cover the most heaps; or 0."""
    splits, best, partner, most = rules.splits, 0, 0, -1
    for which in range(len(splits)):
        take, part = get(splits, which), 0
        for _ in range(0, _TRIES, len(splits)):
            part = find_part(values, heap - take, value, part + 1, witnesses.reach - take)
            if not part:
                break
            other = get(values, heap - take - part)
            if get(witnesses.frequency, other) > most:
                best = part + get(splits, 0)
                partner, most = other, get(witnesses.frequency, other)
    return best, partner


@helper
def _remember(witnesses: Witnesses, value: int, source: int, shift: int) -> None:
    """Add a witness, unless another thread is adding one."""
    lock = observe(witnesses.locks, value)
    if lock & 1 or announce(witnesses.locks, value, lock + 1) != lock:
        return
    cursor, batches = get(witnesses.cursors, 8 * value + shift), observe(witnesses.batches, value)
    if not cursor % BATCH and batches < BATCHES:
        put(witnesses.shifts, value * BATCHES + batches, shift)
        cursor, batches = (value * BATCHES + batches) * BATCH, batches + 1
    elif not cursor % BATCH:
        cursor = -1
    if cursor >= 0:
        for slot in range(cursor, (cursor | BATCH - 1) + 1):  # a batch is always read whole
            put_shared(witnesses.sources, slot, source)
        put(witnesses.cursors, 8 * value + shift, cursor + 1)
        announce(witnesses.batches, value, batches)
    announce(witnesses.locks, value, lock + 2)


@inlined
def _seed(
    witnesses: Witnesses, bitmaps: Bitmaps, take: int, value: int, at: int, covered: Any
) -> None:
    """Give a value its first witnesses: those with a favourite partner that cover a new heap."""
    for rank in range(len(witnesses.favourites)):
        partner = get(witnesses.favourites, rank)
        worth = value ^ partner
        for index in range(get(witnesses.first_part, worth), get(witnesses.first_part, worth + 1)):
            if count_bits(_open_words(covered)) <= _SEEDED_WORDS:
                return
            offset = get(witnesses.parts, index) + take
            if offset > witnesses.reach:
                break
            source = partner * bitmaps.stride + (-offset >> 3)
            bits = _shifted(load_words(bitmaps.partners, at + source, SPAN_BYTES), -offset & 7)
            if _open_words(covered | (bits ^ -1)):
                _remember(witnesses, value, source, -offset & 7)
                covered |= bits


@inlined
def _cover(witnesses: Witnesses, partners: Array, value: int, at: int, covered: Any) -> Any:
    """Add the heaps of the span at byte `at` to which the known witnesses give `value`."""
    batch = value * BATCHES
    last = batch + observe(witnesses.batches, value)
    while batch < last and count_bits(_open_words(covered)) > witnesses.stragglers:
        bits = words(0, SPAN_BYTES)
        for slot in range(BATCH):
            source = get_shared(witnesses.sources, batch * BATCH + slot)
            bits |= load_words(partners, at + source, SPAN_BYTES)
        covered |= _shifted(bits, get(witnesses.shifts, batch))
        batch += 1
    return covered


@helper
def _certify_piece(
    values: Array,
    start: int,
    stop: int,
    top: int,
    depth: int,
    rules: Rules,
    witnesses: Witnesses,
    bitmaps: Bitmaps,
    settled: Array,
) -> tuple[int, int]:
    """The first heap that lacks an option, else `stop`; and a bound on the offsets used.

    `settled` is scratch: for each span, the heaps that do not need the present value. Its last
    span is spare.
    """
    partners, spare = bitmaps.partners, len(settled) - _WORDS
    spread = get(bitmaps.shifts, len(bitmaps.shifts) - 1)
    for word in range((stop - start + SPAN - 1) // SPAN * _WORDS):
        first = word // _WORDS * SPAN
        wanted = min(stop - start - first, SPAN) - 64 * (word % _WORDS)
        put(settled, word, 0 if wanted >= 64 else -1 << max(wanted, 0))
    deepest = 0
    for value in range(rules.ends_in_ones, top):
        even, odd = is_common(rules, start, value), is_common(rules, start + 1, value)
        common = (even + 2 * odd) * 0x5555555555555555
        for span in range((stop - start + SPAN - 1) // SPAN):
            at = (witnesses.reach + span * SPAN) >> 3
            covered = load(settled, span * _WORDS, SPAN_BYTES)
            covered |= heaps_worth(bitmaps, value, at, covered)
            store(settled, span * _WORDS, covered)
            if even & odd:
                continue
            covered |= common
            if not observe(witnesses.is_seeded, value) and not announce(
                witnesses.is_seeded, value, 1
            ):
                _seed(witnesses, bitmaps, get(rules.splits, 0), value, at, covered)
                deepest = max(deepest, witnesses.reach + spread if len(witnesses.favourites) else 0)
            covered = _cover(witnesses, partners, value, at, covered)
            # A move that leaves one heap gives a rare value only if it changes the parity.
            for which in range(len(rules.singles) if rules.by_parity else 0):
                take = get(rules.singles, which)
                if take & 1 and take <= witnesses.reach and _open_words(covered):
                    having = heaps_worth(bitmaps, value, at + (-take >> 3), covered)
                    covered, deepest = covered | _shifted(having, -take & 7), max(deepest, take)
            uncovered = _open_words(covered)
            store(settled, spare, covered)
            while uncovered:
                word = lowest_bit(uncovered)
                bits = get(settled, spare + word)
                heap = start + span * SPAN + 64 * word + lowest_bit(~bits)
                offset = _any_offset(values, rules, heap, value, depth) if heap < stop else 0
                if not offset:
                    stop = min(stop, heap)
                    break
                deepest, bits = max(deepest, offset), bits | bits + 1
                put(settled, spare + word, bits)
                uncovered ^= (bits == -1) << word
                is_wanted = count_bits(uncovered) >= 2 * witnesses.stragglers
                if not is_wanted or offset > witnesses.reach:
                    continue
                if observe(witnesses.batches, value) == BATCHES:
                    continue
                offset, partner = _best_witness(values, rules, witnesses, heap, value)
                if offset:
                    source = partner * bitmaps.stride + (-offset >> 3)
                    _remember(witnesses, value, source, -offset & 7)
                    covered = _shifted(load_words(partners, at + source, SPAN_BYTES), -offset & 7)
                    covered |= load(settled, spare, SPAN_BYTES)
                    store(settled, spare, covered)
                    uncovered, deepest = _open_words(covered), max(deepest, offset + spread)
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
    bitmaps: Bitmaps,
    settled: Array,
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
        length = min(((stop - first) // (share * SPAN) + 2) * SPAN, witnesses.piece)
        if announce(shared, CLAIMED, claimed + length) == claimed:
            last = min(first + length, stop)
            draw(values, first - witnesses.reach, last, top, rules, bitmaps)
            reached, deepest = _certify_piece(
                values, first, last, top, depth, rules, witnesses, bitmaps, settled
            )
            announce(shared, DEEPEST, deepest)
            if reached < last:
                announce(shared, FAILED, stop - reached)
