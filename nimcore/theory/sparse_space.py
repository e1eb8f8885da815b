"""The sparse space: a test that parts heaps into common and rare ones, with few of the rare."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nimcore.base.arrays import Values

_CHUNK = 1 << 20


class SparseSpace(NamedTuple):
    """A heap is common if its value has an odd number of the mask's bits, and else rare.

    With `by_parity` the test flips for each heap n where n + `split` is odd, `split` being an
    amount that a splitting move takes. A mask of 0 stands for no sparse space.
    """

    mask: int = 0
    by_parity: bool = False
    split: int = 0

    def is_common(self, heaps: Any, values: Any) -> Any:
        """Whether a heap with this value is common. Both arguments may be arrays."""
        flips = (heaps + self.split) & int(self.by_parity)
        return np.bitwise_count(values & self.mask) & 1 != flips

    def common_values(self, width: int) -> Values:
        """Cell [p, v] says whether the value v, below `width`, is common at a heap of parity p."""
        return np.array([self.is_common(parity, np.arange(width)) for parity in (0, 1)])

    def rare_heaps(self, values: Values, start: int = 1) -> Values:
        """The rare heaps from `start` on, ascending."""
        found = [np.empty(0, np.int64)]
        for first in range(start, len(values), _CHUNK):
            piece = values[first : first + _CHUNK]
            is_rare = np.empty(len(piece), bool)
            for lane in (0, 1):
                is_rare[lane::2] = ~self.is_common(first + lane, piece[lane::2])
            found.append(first + np.flatnonzero(is_rare))
        return np.concatenate(found)


def histogram_by_parity(values: Values, start: int = 1, earlier: Values | None = None) -> Values:
    """Cell [v, p] counts the heaps of parity p, from `start` on, whose value is v.

    It includes the counts of an `earlier` one. The number of rows is a power of two.
    """
    earlier = np.zeros((2, 2), np.int64) if earlier is None else earlier
    width = max(1 << int(values[start:].max(initial=0)).bit_length(), len(earlier))
    counts = np.zeros((width, 2), np.int64)
    counts[: len(earlier)] = earlier
    for first in range(start, len(values), _CHUNK):
        for heap in (first, first + 1):
            counts[:, heap & 1] += np.bincount(values[heap : first + _CHUNK : 2], minlength=width)
    return counts


def walsh_hadamard(counts: Values) -> Values:
    """Cell m adds up the 2^k `counts`, each negated if its index has an odd number of m's bits."""
    for _ in range((len(counts) // 2).bit_length()):
        even, odd = counts[::2], counts[1::2]
        counts = np.concatenate((even + odd, even - odd))
    return counts


def sparsest(counts: Values, splits: Sequence[int]) -> tuple[SparseSpace, int]:
    """The best space for a `histogram_by_parity`, and how many heaps are rare in it.

    A Walsh-Hadamard transform gives rare minus common heaps for every mask at once.
    """
    split = splits[0] if splits else 0
    sums = walsh_hadamard((counts[:, ::-1] if split & 1 else counts).ravel())
    # The odd indices of `sums` are the masks with `by_parity`. A step of 2 skips them, since parity
    # helps only if the amounts that splits take are all odd or all even.
    step = 1 if len({place & 1 for place in splits}) == 1 else 2
    best = 2 + step * int(sums[2::step].argmin())
    return SparseSpace(best >> 1, bool(best & 1), split), int(sums[0] + sums[best]) // 2


class Census:
    """Follows a growing table: its histogram, its largest value, its space and its rare heaps."""

    # With a larger share of rare heaps, marking them all costs more than a scan of every split.
    MOST_RARE = 1 / 6

    def __init__(self, splits: Sequence[int]) -> None:
        self.count, self.largest = 1, 0  # Heap 0 is not counted, since no split leaves it.
        self.histogram: Values = np.zeros((2, 2), np.int64)
        self.space, self.rare = SparseSpace(), np.zeros(0, np.int64)
        self._splits = splits

    @property
    def last_rare(self) -> int:
        return int(self.rare[-1]) if len(self.rare) else 0

    def update(self, values: Values) -> None:
        """Take in the values that are new since the last call."""
        counted, self.count = self.count, max(len(values), 1)
        self.histogram = histogram_by_parity(values, counted, self.histogram)
        self.largest = int(np.flatnonzero(self.histogram).max(initial=0)) // 2
        if not self._splits:
            return
        space, rare = sparsest(self.histogram, self._splits)
        if rare > self.MOST_RARE * len(values):
            space, self.rare = SparseSpace(), self.rare[:0]
        elif space != self.space:
            self.rare = space.rare_heaps(values)
        elif rare > len(self.rare):
            self.rare = np.concatenate((self.rare, space.rare_heaps(values, counted)))
        self.space = space
