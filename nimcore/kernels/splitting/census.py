"""What the values so far say: their histogram, their best mask and its rare heaps."""

import numpy as np

from nimcore.kernels.runtime.method import Array
from nimcore.theory.sparse_space import Mask, best_mask, histogram_by_parity, rare_heaps

NO_MASK = Mask(0, False, 0)
# With a larger share of rare heaps, marking them all costs more than a scan of every split.
_MOST_RARE = 1 / 6


class Census:
    def __init__(self, splits: list[int]) -> None:
        self.count = 1  # heap 0 is never a part
        self.histogram: Array = np.zeros((2, 2), np.int64)
        self.mask, self.rare = NO_MASK, np.zeros(0, np.int64)
        self.largest = 0
        self._splits = splits

    @property
    def last_rare(self) -> int:
        return int(self.rare[-1]) if len(self.rare) else 0

    def update(self, values: Array) -> None:
        """Take in the values that are new since the last call."""
        counted, self.count = self.count, max(len(values), 1)
        histogram, smaller = histogram_by_parity(values, counted), self.histogram
        if len(histogram) < len(smaller):
            histogram, smaller = smaller, histogram
        histogram[: len(smaller)] += smaller
        self.histogram = histogram
        self.largest = int(np.flatnonzero(histogram).max(initial=0)) // 2
        before = self.mask
        self.mask = best_mask(histogram, self._splits) if self._splits else NO_MASK
        if self.mask.rare > _MOST_RARE * len(values) or not self.mask.mask:
            self.mask, self.rare = NO_MASK, self.rare[:0]
        elif self.mask[:2] != before[:2]:
            self.rare = rare_heaps(values, self.mask, self._splits)
        elif self.mask.rare > before.rare:
            fresh = rare_heaps(values, self.mask, self._splits, counted)
            self.rare = np.concatenate((self.rare, fresh))
