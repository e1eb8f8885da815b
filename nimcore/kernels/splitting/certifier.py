"""Keeping the witnesses, and each thread's bitmaps, from run to run."""

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.splitting import certify_kernel
from nimcore.kernels.splitting.certify_kernel import (
    BATCH,
    BATCHES,
    LONGEST_PIECE,
    SPAN,
    SPAN_BYTES,
    Witnesses,
)
from nimcore.kernels.splitting.rules import Rules

# How far back a witness may lie, for each value. Farther gives better partners, and worse caching.
_REACH_PER_VALUE = 64
_MOST_REACH = 1 << 13
# The frequent values drift, so witnesses last until the heaps have grown this many times.
_RELEARN = 16
_RECENT = 1 << 14  # heaps that show which values are frequent


class Certifier:
    """Certifies runs of values, by splits whose smaller part is at most `depth`."""

    def __init__(self, depth: int) -> None:
        self.width, self._depth, self._good_until = 0, depth, 0
        self._shared = aligned_zeros(3, np.int64)

    def refresh(self, values: Array, start: int, shift: int, top: int) -> int:
        """Be ready for values below `top` from `values[start]`, which is heap `start + shift`.

        Returns the heap at which the witnesses are to be learned afresh.
        """
        if top > self.width or start + shift >= self._good_until:
            self._forget(values, start, max(1 << (top - 1).bit_length(), self.width))
            self._good_until = (start + shift) * _RELEARN
        return self._good_until

    def _forget(self, values: Array, start: int, width: int) -> None:
        self.width = width
        reach = min(_REACH_PER_VALUE * width, _MOST_REACH, (start - 1) // 2, self._depth)
        self._reach = reach // 64 * 64
        self._frequency = np.bincount(values[max(start - _RECENT, 0) : start], minlength=width)
        self._witnesses = (
            np.empty(width * BATCHES * BATCH, np.int32),
            np.empty(width * BATCHES, np.uint8),
            np.zeros(width, np.int64),
            np.zeros(width * 8, np.int32),
            np.zeros(width, np.int64),
        )
        self._share = self._top = 1
        self._by_thread: dict[int, Witnesses] = {}

    @property
    def deepest(self) -> int:
        """The farthest back that any heap's witness had to lie."""
        return int(self._shared[certify_kernel.DEEPEST])

    def prepare(self, members: int) -> None:
        self._share = 2 * members - 1
        self._shared[: certify_kernel.DEEPEST] = 0

    def certify(
        self, values: Array, start: int, stop: int, top: int, rules: Rules, member: int
    ) -> None:
        """Do a share of the prepared run, whose values are below `top`."""
        if member not in self._by_thread:
            self._by_thread[member] = self._for_thread()
        # A witness from a dropped guess may name a value that later runs lack: draw it, empty.
        top = self._top = max(self._top, top)
        work = rules, self._by_thread[member], self._shared, self._share
        certify_kernel.certify(values, start, stop, top, self._depth, *work)

    def reached(self, stop: int) -> int:
        """The first heap of the run that is not certified."""
        return stop - int(self._shared[certify_kernel.FAILED])

    def _for_thread(self) -> Witnesses:
        # An odd number of lines, so that a column of the bitmaps spreads over the cache.
        stride = ((self._reach + LONGEST_PIECE) // (8 * CACHE_LINE) + 3 | 1) * CACHE_LINE
        return Witnesses(
            self._reach,
            self._frequency,
            min(self.width // 128, 2),
            *self._witnesses,
            aligned_zeros(self.width * stride),
            stride,
            aligned_zeros(LONGEST_PIECE // SPAN * SPAN_BYTES // 8, np.uint64),
            aligned_zeros(SPAN_BYTES // 8, np.uint64),
        )
