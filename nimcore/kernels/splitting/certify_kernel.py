"""The certificate: a guess is the mex if every rare value below it is an option.

A *witness* (offset, partner) of value v is a part worth v XOR partner: it gives an option worth
v to each heap n with G(n - offset) = partner. With a bitmap of heaps for each value, one load
tries it on a whole span. A value's first witnesses, its *seeds*, are a greedy cover of some recent
heaps. More are learned from the heaps that those leave uncovered.
"""

from typing import Any, NamedTuple

from nimcore.kernels.runtime.compiling import helper, inlined, kernel
from nimcore.kernels.runtime.memory import announce, get, get_shared, observe, put, put_shared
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
BATCH = 8  # Learned witnesses come in batches with one offset modulo 8, which share a shift.
BATCHES = 256  # At most this many batches are kept for one value.
SEEDS = 1024  # This many cells hold the seeds of one value.
# These cells are shared by the threads. FAILED counts back from the end of the run.
CLAIMED, FAILED, DEEPEST = 0, 1, 2
_TRIES = 8  # A witness is the best of this many. Taking the first makes lists nearly twice as long.
# A seed must cover this share of the heaps that its partner's frequency promises. Many witnesses
# cover far fewer, because the values of heaps at a fixed distance are correlated.
_SEED_SHARE = 0.4
_WORDS = SPAN_BYTES // 8


class Witnesses(NamedTuple):
    """The witnesses, which threads share.

    One thread at a time adds to a value's, under its lock. It fills a batch and its shift before
    it announces the batch, and later replaces only whole slots, atomically, by witnesses of the
    same value and shift. So whatever a reader finds in an announced batch is a true witness.
    """

    reach: int  # No witness has a larger offset. It is a multiple of 64, under half of any heap.
    piece: int  # A thread takes at most this many heaps at a time, in whole spans.
    frequency: Array  # [value] is the share of the heaps that have it.
    favourites: Array  # These most frequent values are the partners of the seeds.
    parts: Array  # These are the parts within reach, sorted by their values.
    first_part: Array  # [value] is where its parts start in `parts`.
    # With this few words uncovered, scanning heap by heap is quicker than one more batch. With
    # up to twice as many, a new witness would not repay its learning.
    stragglers: int
    # A *source* is where a witness loads from, relative to the span.
    seeds: Array  # [value] has a list of sources for each shift from 7 down. A 0 ends each list.
    sources: Array  # [value, batch, slot] is the source of a learned witness.
    shifts: Array  # [value, batch] is the shift of a batch.
    batches: Array  # [value] counts its batches.
    cursors: Array  # [value, shift] is the next slot to fill, or 0.
    locks: Array  # [value] is 0 until a thread takes its seeds, and odd while one adds a witness.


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
def _best_witness(
    values: Array, rules: Rules, witnesses: Witnesses, heap: int, value: int
) -> tuple[int, int]:
    """Find a few witnesses for `heap`. Return the offset and partner of the likeliest, or zeros."""
    splits, best, partner, most = rules.splits, 0, 0, -1.0
    for which in range(len(splits)):
        take, part = get(splits, which), 0
        for _ in range(0, _TRIES, len(splits)):
            part = find_part(values, heap - take, value, part + 1, witnesses.reach - take)
            if not part:
                break
            other = get(values, heap - take - part)
            if witnesses.frequency[other] > most:
                best = part + get(splits, 0)
                partner, most = other, witnesses.frequency[other]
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
        for slot in range(cursor, (cursor | BATCH - 1) + 1):  # A batch is always read whole.
            put_shared(witnesses.sources, slot, source)
        put(witnesses.cursors, 8 * value + shift, cursor + 1)
        announce(witnesses.batches, value, batches)
    announce(witnesses.locks, value, lock + 2)


@inlined
def _fresh_heaps(partners: Array, source: int, shift: int, lacking: Array, is_kept: bool) -> int:
    """Count the `lacking` heaps that a witness covers. If `is_kept`, they no longer lack."""
    count = 0
    for word in range(0, len(lacking), _WORDS):
        bits = _shifted(
            load_words(partners, source + word // _WORDS * SPAN // 8, SPAN_BYTES), shift
        )
        bits &= load(lacking, word, SPAN_BYTES)
        count += count_all_bits(bits)
        if is_kept:
            store(lacking, word, load(lacking, word, SPAN_BYTES) ^ bits)
    return count


@helper
def _seed(witnesses: Witnesses, bitmaps: Bitmaps, take: int, value: int, lacking: Array) -> int:
    """Choose the seeds of `value`, to cover the `lacking` heaps. Returns their largest offset."""
    seeds, count, deepest, left = witnesses.seeds[value], 8, 0, 0
    for word in range(len(lacking)):
        left += count_bits(get(lacking, word))
    enough = len(lacking) // (2 * _WORDS) + 2  # This leaves about one heap in every two spans.
    for partner in witnesses.favourites:
        worth, promise = value ^ partner, witnesses.frequency[partner] * len(bitmaps.shifts)
        for index in range(get(witnesses.first_part, worth), get(witnesses.first_part, worth + 1)):
            offset = get(witnesses.parts, index) + take
            if left <= enough or count == SEEDS or offset > witnesses.reach:
                break
            source, shift = partner * bitmaps.stride + (-offset >> 3), -offset & 7
            first = source + witnesses.reach // 8
            gain = _fresh_heaps(bitmaps.partners, first, shift, lacking, False)
            if gain <= _SEED_SHARE * promise * left:
                continue
            left -= _fresh_heaps(bitmaps.partners, first, shift, lacking, True)
            # Move up by one cell all that follows this shift's list, and put the seed in the gap.
            cell, ends = count, 0
            while ends <= shift:
                put(seeds, cell, get(seeds, cell - 1))
                cell, ends = cell - 1, ends + int(not get(seeds, cell - 1))
            put(seeds, cell, source)
            count, deepest = count + 1, max(deepest, offset)
    return deepest


@inlined
def _seeded(seeds: Array, partners: Array, value: int, at: int) -> Any:
    """Return the heaps of the span at byte `at` to which the seeds give `value`."""
    bits, cell = words(0, SPAN_BYTES), value * SEEDS
    for _ in range(8):
        bits = bits >> 1 | next_lanes(bits) << 63
        while get(seeds, cell):
            bits |= load_words(partners, at + get(seeds, cell), SPAN_BYTES)
            cell += 1
        cell += 1
    return bits


@inlined
def _cover(witnesses: Witnesses, partners: Array, value: int, at: int, covered: Any) -> Any:
    """Add the heaps of the span at byte `at` to which the learned witnesses give `value`."""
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
    is_seeding: bool,
) -> tuple[int, int]:
    """Return the first heap that lacks an option, or else `stop`, and a bound on the offsets used.

    `settled` is scratch space. Its first half has a bit for each heap that is worth no more than
    the present value, and the second half is spare.
    """
    partners, spare = bitmaps.partners, len(settled) // 2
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
            if is_seeding:
                store(settled, spare + span * _WORDS, covered ^ -1)
                continue
            if not _open_words(covered):
                continue
            covered = _seeded(witnesses.seeds, partners, value, at)
            covered |= load(settled, span * _WORDS, SPAN_BYTES) | common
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
        if is_seeding and not even & odd and not announce(witnesses.locks, value, 2):
            lacking = settled[spare : spare + (stop - start + SPAN - 1) // SPAN * _WORDS]
            offset = _seed(witnesses, bitmaps, get(rules.splits, 0), value, lacking)
            deepest = max(deepest, offset + spread if offset else 0)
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

    `top` is above every value, and a piece is one `share` of what is left. The first heap that
    fails is `stop - shared[FAILED]`. A `share` of 0 certifies nothing: it chooses the seeds from
    the heaps, which must be one piece.
    """
    while True:
        claimed = observe(shared, CLAIMED)
        first = start + claimed
        if first >= stop - observe(shared, FAILED):
            return
        # Pieces shrink towards the end, so that all threads finish together.
        length = min(((stop - first) // (max(share, 1) * SPAN) + 2) * SPAN, witnesses.piece)
        if not share or announce(shared, CLAIMED, claimed + length) == claimed:
            last = min(first + length, stop)
            draw(values, first - witnesses.reach, last, top, rules, bitmaps)
            reached, deepest = _certify_piece(
                values, first, last, top, depth, rules, witnesses, bitmaps, settled, not share
            )
            announce(shared, DEEPEST, deepest)
            if reached < last:
                announce(shared, FAILED, stop - reached)
            if not share:
                return
