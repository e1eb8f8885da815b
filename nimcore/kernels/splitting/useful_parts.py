"""Learning which splits are worth marking.

The values that few splits give tend to come from the same parts, heap after heap, even in games
with no sparse space. Marking a sixteenth of the parts, well chosen, leaves few values to scan for.
"""

import numpy as np

from nimcore.kernels.runtime.compiling import kernel
from nimcore.kernels.runtime.memory import get, put
from nimcore.kernels.runtime.method import Array

_SAMPLES = 8  # heaps studied at a time; more hardly helps
_MEMORY = 0.75  # the weight left to what was learned before
_SPARSE_PARTS = 1 << 15  # in a sparse game, the most parts that are studied
_FEWEST = 16
_SPLITS_PER_MARK = 8  # a scan passes this many splits in the time of one mark


@kernel
def _score(values: Array, heap: int, splits: Array, counts: Array, scores: Array) -> None:
    """Credit the parts of `heap` for each value below its own, the more the fewer give it."""
    for value in range(len(counts)):
        counts[value] = 0
    for take in splits:
        for part in range(1, min((heap - take) // 2 + 1, len(scores))):
            value = get(values, part) ^ get(values, heap - take - part)
            put(counts, value, get(counts, value) + 1)
    for value in range(len(counts)):
        count = max(get(counts, value), 1)
        put(counts, value, (1 << 20) // count // count if value < get(values, heap) else 0)
    for take in splits:
        for part in range(1, min((heap - take) // 2 + 1, len(scores))):
            other = heap - take - part
            credit = get(counts, get(values, part) ^ get(values, other))
            put(scores, part, get(scores, part) + credit)
            if other < len(scores):
                put(scores, other, get(scores, other) + credit)


class UsefulParts:
    """Chooses the parts to mark, and how many: so that marks cost about thrice the scans left."""

    def __init__(self, splits: Array) -> None:
        self._splits, self._scores = splits, np.zeros(0, np.int64)
        self._wanted = self._marked = self._scanned = 0.0

    def record(self, heaps: int, marks_per_part: float, scanned: int) -> None:
        self._marked += heaps * marks_per_part * self._wanted
        self._scanned += scanned / _SPLITS_PER_MARK

    def choose(self, values: Array, limit: int, largest: int, rare: Array | None) -> Array:
        """Ascending parts below `limit`, with all the `rare` ones of a sparse game."""
        if self._marked:
            self._wanted *= min(max(3 * self._scanned / self._marked, 0.1), 8) ** 0.25
        most = limit if rare is None else min(limit, _SPARSE_PARTS)
        at_first = 2 * largest if rare is None else largest / max(len(self._splits), 1) ** 1.5
        self._wanted = min(max(self._wanted or at_first, _FEWEST), most)
        self._marked = self._scanned = 0
        if not len(self._splits) or limit < 2:
            return np.zeros(0, np.int64)
        if 2 * self._wanted >= 0.9 * len(values):
            return self._with(rare, np.arange(1, min(len(values) * 17 // 32, limit)), limit)
        if self._wanted >= most - 1 or largest < 64:
            return self._with(rare, np.arange(1, int(self._wanted)), limit)
        scores = np.zeros(most, np.int64)
        remembered = self._scores[:most]
        scores[: len(remembered)] = remembered * _MEMORY
        counts = np.empty(1 << largest.bit_length(), np.int32)
        for heap in range(len(values) - max(_SAMPLES // len(self._splits), 2), len(values)):
            _score(values, heap, self._splits, counts, scores)
        self._scores = scores
        ranks = scores.copy()
        if rare is not None:
            ranks[rare[rare < most]] = -1
        skipped = most - 1 - int(self._wanted)
        return self._with(rare, 1 + np.argpartition(ranks[1:], skipped)[skipped:], limit)

    @staticmethod
    def _with(rare: Array | None, parts: Array, limit: int) -> Array:
        if rare is None:
            return np.sort(parts)
        parts = np.sort(np.concatenate((parts, rare[rare < limit])))
        return np.compress(np.append(True, parts[1:] != parts[:-1]), parts)
