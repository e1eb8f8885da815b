"""Hexadecimal and repeating codes. The values of each size's splits are kept as bit sets.

A three-way split is a smallest part and a two-way split of the rest, so its set is a union of
two-way sets, each with its bits permuted by an XOR.
"""

from collections.abc import Sequence

import numpy as np

from nimcore.base.jobs import Slices
from nimcore.kernels.runtime.bitsets import ALL, lowest_clear, mark
from nimcore.kernels.runtime.compiling import helper, kernel
from nimcore.kernels.runtime.method import Array, Method
from nimcore.kernels.runtime.vectors import VECTOR, load, store

_LANES = VECTOR // 8

# For each of a word's six index bits, the places where that bit is 0.
_HALVES = np.array(
    [sum(1 << place for place in range(64) if not place >> bit & 1) for bit in range(6)], np.uint64
)


@helper
def _fill_pairs(values: Array, size: int, row: Array) -> int:
    """Returns how many of the row's words are in use."""
    for word in range(len(row)):
        row[word] = 0
    largest = np.int64(0)
    for part in range(1, size // 2 + 1):
        value = np.int64(values[np.uint64(part)] ^ values[np.uint64(size - part)])
        mark(row, value)
        largest = max(largest, value)
    return int(largest >> 6) + 1


@helper
def _fill_triples(
    values: Array, size: int, pairs: Array, used: Array, groups: Array, row: Array
) -> None:
    """An XOR's high bits move whole vectors. Its low nine permute within a vector, so sets are
    gathered in `groups` by those bits, and each group is permuted once.
    """
    words = len(row)
    for part in range(1, size // 3 + 1):
        value, source = np.int64(values[part]), pairs[size - part]
        group, first, high = groups[value & 63], (value >> 6 & 7) * words, value >> 6 & ~7
        for word in range(0, used[size - part], _LANES):
            place = first + (word ^ high)
            store(group, place, load(group, place, VECTOR) | load(source, word, VECTOR))
    # Fold the upper half of the groups onto the lower, swapping the bits that tell them apart.
    for bit in range(5, -1, -1):
        half, mask = 1 << bit, _HALVES[bit]
        for low in range(half):
            lower, upper = groups[low], groups[half + low]
            for word in range(0, len(upper), _LANES):
                bits = load(upper, word, VECTOR)
                swapped = (bits & mask) << half | (bits >> half) & mask
                store(lower, word, load(lower, word, VECTOR) | swapped)
                store(upper, word, bits ^ bits)
    for word in range(words):
        row[word] = 0
    for lane in range(_LANES):
        for word in range(words):
            row[word ^ lane] |= groups[0, lane * words + word]
            groups[0, lane * words + word] = 0


@helper
def _mark_splits(seen: Array, digit: int, rest: int, pairs: Array, triples: Array) -> None:
    if digit & 4:
        row = pairs[rest % len(pairs)]
        for word in range(len(seen)):
            seen[word] |= row[word]
    if digit & 8:
        row = triples[rest % len(triples)]
        for word in range(len(seen)):
            seen[word] |= row[word]


@kernel
def _extend(
    values: Array,
    start: int,
    stop: int,
    known: int,
    triples_from: int,
    digits: Array,
    takes: Array,
    pairs: Array,
    used: Array,
    triples: Array,
    groups: Array,
    gathered: Array,
    full_words: Array,
    seen: Array,
) -> int:
    """Returns `stop`, or earlier the heap after one whose value is too large for the sets.

    Heaps below `known` only rebuild the sets. `gathered` holds, for each place in the cycle, the
    options that repeating digits give, and `full_words` how many of its words have no gap.
    """
    words, cycle = len(seen), len(gathered)
    repeating_from = len(digits) - cycle
    splits = 0
    for take in takes:
        splits |= digits[take] & 12
    for heap in range(start, stop):
        if splits:
            used[heap] = _fill_pairs(values, heap, pairs[heap % len(pairs)])
        if splits & 8 and heap >= triples_from:
            _fill_triples(values, heap, pairs, used, groups, triples[heap % len(triples)])
        kept, first = gathered[heap % cycle], full_words[heap % cycle]
        for take in takes:
            if take > heap:
                break
            digit, rest = digits[take], heap - take
            if take >= repeating_from or heap >= known:
                row = kept if take >= repeating_from else seen
                if digit & (2 if rest else 1):
                    mark(row, values[rest])
                _mark_splits(row, digit, rest, pairs, triples)
        while first < words and kept[first] == ALL:
            first += 1
        full_words[heap % cycle] = first
        if heap < known:
            continue
        word = first
        while word < words and kept[word] | seen[word] == ALL:
            word += 1
        gap = lowest_clear(kept[word] | seen[word]) if word < words else 0
        values[heap] = 64 * word + gap
        if splits:
            for other in range(words):
                seen[other] = 0
        else:
            for take in takes:
                if take <= heap:
                    seen[values[heap - take] >> 6 & words - 1] = 0
        if word == words:
            return heap + 1
    return stop


class CodeMethod(Method):
    """`prefix[0]` stands before the point, and `cycle`, if any, repeats after the prefix."""

    def __init__(self, prefix: Sequence[int], cycle: Sequence[int]) -> None:
        cycle = cycle or (0,)
        self._digits = np.array([*prefix, *cycle], np.int64)
        self._takes = np.flatnonzero(self._digits)
        self._cycle_has_triples = max(cycle) > 7
        self._values, self._count = np.zeros(0, np.uint32), 0
        self._used = np.zeros(0, np.int32)
        # The two-way sets, the three-way sets, `groups`, `gathered` and `seen`.
        rows = 1, 1, 64 * _LANES if max(self._digits) > 7 else 64, len(cycle), 1
        self._sets = [np.zeros((count, _LANES), np.uint64) for count in rows]
        self._full_words = np.zeros(len(cycle), np.int64)

    def advance(self, values: Array, start: int, stop: int) -> int:
        if stop > len(self._values):
            self._lengthen(max(stop, len(self._values) * 5 // 4))
        if self._count < start:
            self._values[self._count : start] = values[self._count : start]
            self._widen(int(values[:start].max()))
        slices = Slices(64, growth=2)
        while (first := self._count) < start:
            self._run(min(first + slices.begin(), start), start)
            slices.end(self._count - first)
        if self._count == start:
            self._run(stop, start)
        fresh = self._values[start : min(self._count, stop)]
        too_wide = np.flatnonzero(fresh > np.iinfo(values.dtype).max)
        count = int(too_wide[0]) if len(too_wide) else len(fresh)
        values[start : start + count] = fresh[:count]
        return start + count

    def _run(self, stop: int, known: int) -> None:
        triples_from = 0 if self._cycle_has_triples else known - len(self._digits)
        pairs, triples, groups, gathered, seen = self._sets
        heaps = self._count, stop, known, triples_from
        state = pairs, self._used, triples, groups.reshape(64, -1), gathered
        self._count = _extend(
            self._values, *heaps, self._digits, self._takes, *state, self._full_words, seen[0]
        )
        self._widen(int(self._values[self._count - 1]))

    def _lengthen(self, length: int) -> None:
        """Three-way splits need every two-way set. Otherwise the last few are kept in a ring."""
        self._values = np.pad(self._values, (0, length - len(self._values)))
        self._used = np.pad(self._used, (0, length - len(self._used)))
        ring, most = min(length, len(self._digits)), int(self._digits.max())
        rows = length if most > 7 else ring if most > 3 else 1, ring if most > 7 else 1
        for index, count in enumerate(rows):
            sets = self._sets[index]
            self._sets[index] = np.pad(sets, ((0, count - len(sets)), (0, 0)))

    def _widen(self, value: int) -> None:
        """Make the sets hold every XOR of values up to `value`."""
        extra = (1 << (value >> 6).bit_length()) - self._sets[0].shape[1]
        if extra > 0:
            self._sets = [np.pad(sets, ((0, 0), (0, extra))) for sets in self._sets]
