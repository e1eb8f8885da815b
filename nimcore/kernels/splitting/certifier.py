"""Keeping the witnesses, and each thread's bitmaps, from run to run."""

from functools import partial

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.runtime.vectors import VECTOR
from nimcore.kernels.splitting import certify_kernel
from nimcore.kernels.splitting.bitmaps import Bitmaps
from nimcore.kernels.splitting.certify_kernel import (
    BATCH,
    BATCHES,
    SEEDS,
    SPAN,
    SPAN_BYTES,
    Witnesses,
)
from nimcore.kernels.splitting.costs import NEVER
from nimcore.kernels.splitting.rules import Rules
from nimcore.theory.sparse_space import SparseSpace

# A longer reach offers more witnesses with frequent partners, but their bitmaps fall out of the
# cache. The witnesses that are needed grow as the square of the number of values, up to this limit.
_MOST_REACH = 1 << 15
# The frequent values drift, so witnesses last until the heaps have grown this many times, and at
# least until this heap.
_RELEARN, _SHORTEST_USE = 16, 1 << 17
_SPANS = 16  # A thread takes at most this many spans at a time.
_HEAPS_PER_SEED_SPAN = 1 << 18  # The seeds are chosen on one span for this many heaps to come.
_SEEDED_VALUES = 128  # A thread helps to choose the seeds if it gets this many values.
_FAVOURED = 0.7  # The partners of the seeds are the values of this share of the recent heaps.
_SAMPLES, _SAMPLE = 16, 1 << 10  # This many runs of this many heaps show the frequent values.


class Certifier:
    """Certifies runs of values, by splits whose smaller part is at most `depth`."""

    def __init__(self, depth: int, team: Team) -> None:
        self.width, self._depth, self._team, self._good_until = 0, depth, team, 0
        self._shared, self._space = aligned_zeros(3, np.int64), SparseSpace()

    def refresh(
        self, values: Array, start: int, shift: int, top: int, rules: Rules, heaps_left: int
    ) -> int:
        """Be ready for values below `top` from `values[start]`, which is heap `start + shift`.

        Returns the heap at which the witnesses are to be learned afresh.
        """
        heap = start + shift
        # Learning afresh would not repay its time shortly before the end.
        is_stale = heap >= self._good_until and heaps_left > heap
        if is_stale or top > self.width or rules.space != self._space:
            self._forget(values, start, max(1 << (top - 1).bit_length(), self.width))
            self._good_until, self._space = max(_RELEARN * heap, _SHORTEST_USE), rules.space
            spans = min(heaps_left, self._good_until) // _HEAPS_PER_SEED_SPAN + 1
            first = max(start - min(spans, _SPANS) * SPAN, self._witnesses.reach)
            self._share, self._shared[: certify_kernel.DEEPEST] = 0, 0
            seed = partial(self.certify, values, first, start, top, rules)
            self._team.run(seed, self._team.hands(self.width // _SEEDED_VALUES))
        return self._good_until if heap < self._good_until else NEVER

    def _forget(self, values: Array, start: int, width: int) -> None:
        self.width = width
        reach = min(max(width * width // 2, 1024), _MOST_REACH, (start - 1) // 2, self._depth)
        reach = reach // 64 * 64
        counts = np.bincount(_sample(values[:start]), minlength=width)
        ranked = np.argsort(-counts)
        favoured = np.searchsorted(np.cumsum(counts[ranked]), _FAVOURED * counts.sum())
        worth = values[1 : max(reach, 1)]
        self._witnesses = Witnesses(
            reach=reach,
            piece=_SPANS * SPAN,
            frequency=counts / counts.sum(),
            favourites=ranked[:favoured],
            parts=1 + np.argsort(worth, kind="stable").astype(np.int32),
            first_part=np.append(0, np.cumsum(np.bincount(worth, minlength=width))),
            stragglers=min(width // 32, 6),
            seeds=np.zeros((width, SEEDS), np.int32),
            sources=np.empty(width * BATCHES * BATCH, np.int32),
            shifts=np.empty(width * BATCHES, np.uint8),
            batches=np.zeros(width, np.int64),
            cursors=np.zeros(width * 8, np.int32),
            locks=np.zeros(width, np.int64),
        )
        self._share = self._top = 1
        self._by_thread: dict[int, tuple[Bitmaps, Array]] = {}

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
        # A witness that was learned from a dropped guess may have a partner that later runs lack.
        # That partner's row must still be drawn, so that it is empty and not stale.
        top = self._top = max(self._top, top)
        work = rules, self._witnesses, *self._by_thread[member], self._shared, self._share
        certify_kernel.certify(values, start, stop, top, self._depth, *work)

    def reached(self, stop: int) -> int:
        """Return the first heap that is not certified, in the run that ends at `stop`."""
        return stop - int(self._shared[certify_kernel.FAILED])

    def _scratch(self, rules: Rules) -> tuple[Bitmaps, Array]:
        reach, piece = self._witnesses.reach, self._witnesses.piece
        # A row takes an odd number of cache lines, so that a column spreads over the cache.
        stride = ((reach + piece) // (8 * CACHE_LINE) + 3 | 1) * CACHE_LINE
        low_bits, shifts = (self.width.bit_length() - 1) // 2, rules.splits - rules.splits[0]
        bitmaps = Bitmaps(
            stride,
            low_bits,
            halves=aligned_zeros(((1 << low_bits) + (self.width >> low_bits)) * stride),
            partners=aligned_zeros(self.width * stride),
            shifts=shifts,
            spare=aligned_zeros((int(shifts[-1]) // (8 * VECTOR) + 1) * VECTOR + stride),
            column=aligned_zeros(VECTOR // 8, np.uint64),
        )
        return bitmaps, aligned_zeros(2 * _SPANS * SPAN_BYTES // 8, np.uint64)


def _sample(values: Array) -> Array:
    """Return runs of values from all over the last quarter of the table.

    A game may pass through phases of millions of heaps, as Grundy's game does. Witnesses that suit
    only a brief phase make the other phases twice as slow.
    """
    step = len(values) // (4 * _SAMPLES)
    if step <= _SAMPLE:
        return values[-_SAMPLES * _SAMPLE :]
    return values[-_SAMPLES * step :].reshape(_SAMPLES, step)[:, -_SAMPLE:].ravel()
