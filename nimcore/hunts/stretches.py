"""Recomputing one part of a hunt by the plain kernel."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job
from nimcore.values.hunts import Hunt, Waypoint

_STEP = 1 << 13  # heaps between chances to stop
_CHUNK = 1 << 20


class Stretch(NamedTuple):
    """Heaps within the prefix, or else from the first of `waypoints` to the last."""

    heaps: range
    waypoints: list[Waypoint]
    wanted: list[range]  # heaps whose values are to be sent back


@dataclass
class Findings:
    fault: str | None = None
    histogram: Values = field(default_factory=lambda: np.zeros(0, np.int64))
    max_at: int | None = None  # the first heap with the hunt's largest value
    samples: list[tuple[int, Values]] = field(default_factory=list)  # first heap, values


class _Fault(Exception):
    pass


class StretchChecker:
    """Holds what all stretches of a hunt share. It finds the rare heaps for itself."""

    def __init__(self, hunt: Hunt) -> None:
        from nimcore.kernels.reference.sparse import plain_rules

        code = hunt.code[:2]
        self._rules = plain_rules(*code, hunt.mask, hunt.by_parity, hunt.prefix, hunt.max)
        self._prefix, self._depth, self._reach = hunt.prefix, hunt.depth, hunt.reach
        self._count = hunt.count

    def check(self, stretch: Stretch, job: Job) -> Findings:
        found = Findings(histogram=np.zeros(self._rules.largest + 1, np.int64))
        pieces = self._past_prefix if stretch.waypoints else self._in_prefix
        try:
            for first, values in pieces(stretch, job):
                found.histogram += np.bincount(values, minlength=len(found.histogram))
                if found.max_at is None and found.histogram[-1]:
                    found.max_at = first + int(values.argmax())
                for heaps in stretch.wanted:
                    start = max(heaps.start, first)
                    if len(sample := values[start - first : max(heaps.stop - first, 0)]):
                        found.samples.append((start, sample.copy()))
        except _Fault as fault:
            found.fault = str(fault)
        return found

    def _in_prefix(self, stretch: Stretch, job: Job) -> Iterator[tuple[int, Values]]:
        """Each heap rests on the stored ones before it, which other stretches check."""
        start, stop = stretch.heaps.start, stretch.heaps.stop
        values = self._prefix[:stop].copy()
        self._settle(values, 0, stretch.heaps, values, stop, job)
        if len(wrong := np.flatnonzero(values != self._prefix[:stop])):
            raise _Fault(f"its value of heap {wrong[0]:,} is wrong")
        yield start, values[start:]

    def _past_prefix(self, stretch: Stretch, job: Job) -> Iterator[tuple[int, Values]]:
        """A waypoint is too short for witnesses, so the stretch before vouches for the first
        `reach` heaps, and this one goes as far into the next."""
        heap, history, parts = stretch.heaps.start, stretch.waypoints[0].window, self._prefix
        vouched = heap + self._reach
        if heap == len(parts):
            history, vouched = parts[-self._reach :], heap
        stop = min(stretch.heaps.stop + self._reach, self._count)
        while heap < stop:
            end = min(heap + max(_CHUNK, self._reach), stop)
            values = np.concatenate((history, np.empty(end - heap, history.dtype)))
            origin, sure = heap - len(history), min(max(heap, vouched), end)
            self._settle(values, origin, range(heap, sure), parts, 0, job)
            self._settle(values, origin, range(sure, end), parts, self._depth, job)
            for at, window in stretch.waypoints:
                if heap < at <= end and (values[: at - origin][-len(window) :] != window).any():
                    raise _Fault(f"its waypoint at heap {at:,} does not follow from the one before")
            if heap < stretch.heaps.stop:
                yield heap, values[len(history) : stretch.heaps.stop - origin]
            heap, history = end, values[-self._reach :]

    def _settle(
        self, values: Values, origin: int, heaps: range, parts: Values, depth: int, job: Job
    ) -> None:
        from nimcore.kernels.reference.sparse import settle

        seen = np.full(self._rules.is_common.shape[1], -1, np.int64)
        for start in heaps[::_STEP]:
            job.watch()
            stop = min(start + _STEP, heaps.stop)
            reached = settle(values, origin, start, stop, parts, depth, self._rules, seen)
            if reached < stop:
                raise _Fault(f"heap {reached:,} is rare, too deep or above its largest value")
