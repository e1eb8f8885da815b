"""Keeping the witnesses, and each thread's bitmaps, from run to run."""

from functools import partial
from math import isqrt

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.runtime.vectors import VECTOR
from nimcore.kernels.splitting import certify_kernel
from nimcore.kernels.splitting.bitmaps import Bitmaps
from nimcore.kernels.splitting.certify_kernel import CELLS, PIECE, SPAN, SPAN_BYTES, Witnesses
from nimcore.kernels.splitting.rules import Rules
from nimcore.theory.sparse_space import SparseSpace

# A longer reach offers more witnesses with frequent partners, but their bitmaps fall out of the
# cache. The witnesses that are needed grow as the square of the number of values, up to this limit.
_MOST_REACH = 1 << 15
# Witnesses that were learned before the whole reach was known are forgotten once the heaps have
# grown this many times. Others last for this many heaps, since the frequent values drift.
_RELEARN, _LONGEST_USE = 4, 1 << 26
_SHORTEST_USE = 1 << 16  # No witnesses are forgotten within this many heaps of either end.
# A lesson of twice the spans takes twice as long and leaves half the scans. So one of k spans suits
# a run of k * k times this many heaps.
_HEAPS_PER_SPAN = 1 << 15
_VALUES_PER_THREAD = 128  # A thread helps with a lesson if it gets this many values.
# A lesson takes as long as this many scans, and as one more for each span and this many pairs of
# values. Each lesson waits for `_PATIENCE` times as many scans as the last.
_LESSON_SCANS, _PAIRS_PER_SCAN, _PATIENCE = 4000, 5, 2


class Certifier:
    """Certifies runs of values, by splits whose smaller part is at most `depth`."""

    def __init__(self, depth: int, team: Team) -> None:
        self._depth, self._team = depth, team
        self.width = self._good_until = self._since = self._patience = 0
        self._shared, self._space = aligned_zeros(3, np.int64), SparseSpace()

    def refresh(
        self, values: Array, start: int, shift: int, top: int, rules: Rules, heaps_left: int
    ) -> None:
        """Be ready for values below `top` from `values[start]`, which is heap `start + shift`."""
        heap = start + shift
        is_stale = heap >= self._good_until and heaps_left > _SHORTEST_USE
        if is_stale or top > self.width or rules.space != self._space:
            width = max(1 << (top - 1).bit_length(), self.width)
            reach = min(max(width * width // 2, 1024), _MOST_REACH, self._depth)
            self._forget(values, min(reach, (start - 1) // 2) // 64 * 64, width)
            end = heap + _LONGEST_USE if start > 2 * reach else _RELEARN * heap
            self._good_until, self._space = max(end, _SHORTEST_USE), rules.space
            self._spans = min(isqrt(min(heaps_left, end) // _HEAPS_PER_SPAN) + 1, PIECE // SPAN)
            self._patience = _LESSON_SCANS + self._spans * width**2 // _PAIRS_PER_SCAN
        # The scans that are still to come must outweigh a lesson too.
        elif sum(self._scanned) * min(heaps_left / (heap - self._since + 1), 1) <= self._patience:
            return
        self._since, self._patience = heap, _PATIENCE * self._patience
        first = max(start - self._spans * SPAN, self._witnesses.reach)
        self._learn(values, first, start, top, rules)

    def _forget(self, values: Array, reach: int, width: int) -> None:
        worth = values[1 : max(reach, 1)]
        self._witnesses = Witnesses(
            reach=reach,
            depth=self._depth,
            parts=1 + np.argsort(worth, kind="stable").astype(np.int32),
            first_part=np.append(0, np.cumsum(np.bincount(worth, minlength=width))),
            sources=np.zeros((width, CELLS), np.int32),
            ends=np.zeros(width, np.int64),
        )
        self.width, self._top = width, 1
        self._by_thread: dict[int, Bitmaps] = {}

    def _learn(self, values: Array, start: int, stop: int, top: int, rules: Rules) -> None:
        counts = np.bincount(values[max(stop - PIECE // 2, 1) : stop])[:top]
        favourites = np.argsort(-counts)[: np.count_nonzero(counts)]
        frequency = counts / counts.sum()
        self._witnesses = self._witnesses._replace(frequency=frequency, favourites=favourites)
        self._share, self._shared[: certify_kernel.DEEPEST] = 0, 0
        self._scanned = [0] * self._team.size
        lesson = partial(self.certify, values, start, stop, top, rules)
        self._team.run(lesson, self._team.hands(self.width // _VALUES_PER_THREAD))

    @property
    def deepest(self) -> int:
        """No witness has lain farther back from its heap than this."""
        return int(self._shared[certify_kernel.DEEPEST])

    def prepare(self, members: int) -> None:
        self._share = 2 * members - 1
        self._shared[: certify_kernel.DEEPEST] = 0

    def certify(
        self, values: Array, start: int, stop: int, top: int, rules: Rules, member: int
    ) -> None:
        """Do a share of the prepared run, whose values are below `top`."""
        if member not in self._by_thread:
            self._by_thread[member] = self._scratch(rules)
        # A witness may have a partner that later runs lack. That partner's row must still be drawn,
        # so that it is empty and not stale.
        top = self._top = max(self._top, top)
        work = rules, self._witnesses, self._by_thread[member], self._shared, self._share
        self._scanned[member] += certify_kernel.certify(values, start, stop, top, *work)

    def reached(self, stop: int) -> int:
        """Return the first heap that is not certified, in the run that ends at `stop`."""
        return stop - int(self._shared[certify_kernel.FAILED])

    def _scratch(self, rules: Rules) -> Bitmaps:
        # A row takes an odd number of cache lines, so that a column spreads over the cache.
        stride = ((self._witnesses.reach + PIECE) // (8 * CACHE_LINE) + 3 | 1) * CACHE_LINE
        low_bits, shifts = (self.width.bit_length() - 1) // 2, rules.splits - rules.splits[0]
        return Bitmaps(
            stride,
            low_bits,
            halves=aligned_zeros(((1 << low_bits) + (self.width >> low_bits)) * stride),
            partners=aligned_zeros(self.width * stride),
            shifts=shifts,
            spare=aligned_zeros((int(shifts[-1]) // (8 * VECTOR) + 1) * VECTOR + stride),
            column=aligned_zeros(VECTOR // 8, np.uint64),
            settled=aligned_zeros(PIECE // SPAN * SPAN_BYTES // 8, np.uint64),
            lacking=aligned_zeros(PIECE // SPAN * SPAN_BYTES // 8, np.uint64),
        )
