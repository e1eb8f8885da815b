"""Recomputing one part of a hunt by the plain kernel. Importing this imports Numba."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from nimcore.base.arrays import Values
from nimcore.games.families.grundy import Grundy
from nimcore.kernels.reference.sparse import PlainRules, settle
from nimcore.values.hunts import Hunt, Waypoint, code_of

_STEP = 1 << 13  # heaps between chances to stop
_CHUNK = 1 << 20


class Ground:
    """What all stretches of a hunt share. Not a tuple, which Dask would search for tasks."""

    def __init__(self, hunt: Hunt) -> None:
        digits = np.array(code_of(hunt.game), np.uint8)
        singles, splits = np.flatnonzero(digits & 2), np.flatnonzero(digits & 4)
        odd = np.bitwise_count(np.arange(2 << hunt.max.bit_length()) & hunt.mask) & 1
        flips = (np.arange(2) + splits[0]) & 1 if hunt.by_parity else np.zeros(2, np.int64)
        common = (odd ^ flips[:, None]).astype(np.uint8)
        unequal = int(isinstance(hunt.game, Grundy))
        self.rules = PlainRules(digits, singles, splits, unequal, hunt.rare, common, hunt.max)
        self.prefix, self.depth, self.reach = hunt.prefix, hunt.depth, hunt.reach
        self.count = hunt.count


@dataclass
class Findings:
    fault: str | None = None
    histogram: Values = field(default_factory=lambda: np.zeros(0, np.int64))
    max_at: int | None = None  # the first heap with the hunt's largest value
    samples: list[tuple[int, Values]] = field(default_factory=list)  # first heap, values


@dataclass
class Stretch:
    """Heaps within the prefix, or else from the first of `waypoints` to the last."""

    heaps: range
    waypoints: list[Waypoint]
    wanted: list[range]  # heaps whose values are to be sent back

    def check(self, ground: Ground, watch: Callable[[], object] = lambda: None) -> Findings:
        """`watch` is called often, and may raise to stop the work."""
        rules = ground.rules
        found = Findings(histogram=np.zeros(rules.largest + 1, np.int64))
        pieces = self._past_prefix if self.waypoints else self._in_prefix
        try:
            for first, values in pieces(ground, watch):
                found.histogram += np.bincount(values, minlength=rules.largest + 1)
                if found.max_at is None and found.histogram[-1]:
                    found.max_at = first + int(values.argmax())
                for heaps in self.wanted:
                    start = max(heaps.start, first)
                    if len(sample := values[start - first : max(heaps.stop - first, 0)]):
                        found.samples.append((start, sample.copy()))
        except _Fault as fault:
            found.fault = str(fault)
        return found

    def _in_prefix(
        self, ground: Ground, watch: Callable[[], object]
    ) -> Iterator[tuple[int, Values]]:
        """Each heap rests on the stored ones before it, which other stretches check."""
        start, stop = self.heaps.start, self.heaps.stop
        values = ground.prefix[:stop].copy()
        _settle(ground, values, 0, self.heaps, values, stop, watch)
        if len(wrong := np.flatnonzero(values != ground.prefix[:stop])):
            raise _Fault(f"its value of heap {wrong[0]:,} is wrong")
        yield start, values[start:]

    def _past_prefix(
        self, ground: Ground, watch: Callable[[], object]
    ) -> Iterator[tuple[int, Values]]:
        """A waypoint is too short for witnesses, so the stretch before vouches for the first
        `reach` heaps, and this one goes as far into the next."""
        heap, history, parts = self.heaps.start, self.waypoints[0].window, ground.prefix
        vouched = heap + ground.reach
        if heap == len(ground.prefix):
            history, vouched = ground.prefix[-ground.reach :], heap
        stop = min(self.heaps.stop + ground.reach, ground.count)
        while heap < stop:
            end = min(heap + max(_CHUNK, ground.reach), stop)
            values = np.concatenate((history, np.empty(end - heap, history.dtype)))
            origin, sure = heap - len(history), min(max(heap, vouched), end)
            _settle(ground, values, origin, range(heap, sure), parts, 0, watch)
            _settle(ground, values, origin, range(sure, end), parts, ground.depth, watch)
            for at, window in self.waypoints:
                if heap < at <= end and (values[: at - origin][-len(window) :] != window).any():
                    raise _Fault(f"its waypoint at heap {at:,} does not follow from the one before")
            if heap < self.heaps.stop:
                yield heap, values[len(history) : self.heaps.stop - origin]
            heap, history = end, values[-ground.reach :]


class _Fault(Exception):
    pass


def _settle(
    ground: Ground,
    values: Values,
    origin: int,
    heaps: range,
    parts: Values,
    depth: int,
    watch: Callable[[], object],
) -> None:
    seen = np.full(ground.rules.is_common.shape[1], -1, np.int64)
    for start in heaps[::_STEP]:
        watch()
        stop = min(start + _STEP, heaps.stop)
        reached = settle(values, origin, start, stop, parts, depth, ground.rules, seen)
        if reached < stop:
            raise _Fault(f"heap {reached:,} is rare, too deep or above its largest value")
