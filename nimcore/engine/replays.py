"""Computing again any values that a hunt has passed. Importing this imports Numba."""

from bisect import bisect_right

import numpy as np

from nimcore.base.arrays import Values
from nimcore.engine.solvers import solver_for
from nimcore.errors import DamagedTable
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting.guesser import quickest_guesser
from nimcore.kernels.splitting.rules import kernel_rules
from nimcore.storage.hunt_files import HUNT
from nimcore.values.hunts import Hunt, Waypoint

# The kernels write whole vectors, so an array needs this many cells past its last value.
SLACK = 1024
# A solver's method starts afresh on each run, so a run has at least this many heaps.
_LEAST_RUN = 1 << 20
# If more heaps than this lie in the next waypoint's window, they are read there and not guessed.
_WORTH_A_JUMP = 1 << 22


class Replay:
    """Reads a hunt's values. The hunt has certified the guess, so the guess alone gives them.

    Reading on from the last place is as quick as reading from a waypoint.
    """

    def __init__(self, hunt: Hunt) -> None:
        self._hunt, self._starts = hunt, hunt.starts()
        self._runs: _Guesses | _Steps | None = None
        self._heap = 0  # The next heap that `_runs` gives.
        self._read_last = self._starts[0]

    def window(self, heap: int) -> Values:
        return self.read(heap - self._hunt.window_length, heap)

    def read(self, start: int, stop: int) -> Values:
        """The values of heaps `start` to `stop` - 1, which the hunt has passed."""
        assert 0 <= start <= stop <= self._hunt.count
        values = np.empty(stop - start, self._hunt.prefix.dtype)
        known = self._hunt.prefix[start:stop]
        values[: len(known)] = known
        heap = start + len(known)
        while heap < stop:
            point = self._start_for(heap)
            if heap < point.heap and (self._heap != heap or point.heap - heap > _WORTH_A_JUMP):
                fresh = self._window_of(point)[heap - point.heap :][: stop - heap]
            elif self._heap == heap or self.approach(heap):
                fresh = self._next(stop)
            else:
                continue
            values[heap - start :][: len(fresh)] = fresh
            heap += len(fresh)
        return values

    def approach(self, heap: int) -> bool:
        """Work for a moment towards `heap`. Returns whether `read` can start there at once."""
        point = self._start_for(heap)
        if heap < point.heap:
            return True
        if not point.heap <= self._heap <= heap:
            self._heap, self._runs = 0, None
            kind = _Steps if self._hunt.game.lookback else _Guesses
            self._runs = kind(self._hunt, Waypoint(point.heap, self._window_of(point)))
            self._heap = point.heap
        if self._heap < heap:
            self._next(heap)
        return self._heap == heap

    def _start_for(self, heap: int) -> Waypoint:
        """The last waypoint whose window begins no later than `heap`."""
        latest = max(heap + self._hunt.window_length, self._starts[0].heap)
        return self._starts[bisect_right(self._starts, latest, key=lambda at: at.heap) - 1]

    def _window_of(self, point: Waypoint) -> Values:
        """The window of `point`. The last one read is kept, since it may have come from disk."""
        if self._read_last.heap != point.heap:
            self._read_last = Waypoint(point.heap, point.values)
        return self._read_last.values

    def _next(self, stop: int) -> Values:
        """The next run of values, ending no later than `stop`."""
        assert self._runs is not None
        heap, self._heap = self._heap, 0  # An interrupted run must not be continued.
        values = self._runs.next(heap, stop - heap)
        self._heap = heap + len(values)
        return values


class _Guesses:
    def __init__(self, hunt: Hunt, point: Waypoint) -> None:
        window, self._first = hunt.window_length, point.heap
        index = 2 * window + point.heap % 2
        seed = np.zeros(index + SLACK, hunt.prefix.dtype)
        seed[:window], seed[index - window : index] = hunt.prefix[:window], point.values
        rules = kernel_rules(hunt.code, hunt.space)
        self._guesser = quickest_guesser(seed, index, rules, hunt.rare, hunt.max, Team(1))
        self._room, self._hunt = np.empty(self._guesser.longest_run + SLACK, seed.dtype), hunt

    def next(self, heap: int, most: int) -> Values:
        start, length = heap % 2, min(most, self._guesser.longest_run)
        # A reader is taken to go on for as long as it has read, so a short replay learns nothing.
        self._guesser.prepare(length, max(most, heap - self._first))
        if self._guesser.guess(self._room, start, start + length, False) < start + length:
            raise _too_high(self._hunt)
        return self._room[start : start + length]


class _Steps:
    """For a game with a `lookback`, whose solver needs only the window."""

    def __init__(self, hunt: Hunt, point: Waypoint) -> None:
        self._hunt, self._end = hunt, hunt.window_length
        self._room = np.zeros(2 * self._end + _LEAST_RUN + SLACK, hunt.prefix.dtype)
        self._room[: self._end] = point.values

    def next(self, heap: int, most: int) -> Values:
        room, start = self._room, self._hunt.window_length
        room[:start] = room[self._end - start : self._end]
        self._end, reached = min(start + most, len(room) - SLACK), start
        with solver_for(self._hunt.game).method(1) as method:
            while reached < self._end:
                before, reached = reached, method.advance(room, reached, self._end)
                if reached == before:
                    raise _too_high(self._hunt)
        return room[start : self._end]


def _too_high(hunt: Hunt) -> DamagedTable:
    return HUNT.damaged(hunt.path, "a replay passes its largest value")
