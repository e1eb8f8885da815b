"""Computing again any values that a hunt has passed. Importing this imports Numba."""

from bisect import bisect_right

import numpy as np

from nimcore.base.arrays import Values
from nimcore.kernels.splitting.guesser import AnyGuesser, quickest_guesser
from nimcore.kernels.splitting.rules import kernel_rules
from nimcore.storage.hunt_files import HUNT
from nimcore.values.hunts import Hunt, Waypoint

SLACK = 1024  # cells past the last value, for the kernels' whole vectors


class Replay:
    """Reads a hunt's values. The hunt has certified the guess, so the guess alone gives them.

    Reading on from the last place is as quick as reading from a waypoint.
    """

    def __init__(self, hunt: Hunt) -> None:
        self._hunt, self._starts = hunt, hunt.starts()
        self._guesser: AnyGuesser | None = None
        self._heap = 0  # the next that the guesser gives
        self._room = hunt.prefix[:0]

    def window(self, heap: int) -> Values:
        return self.read(heap - self._hunt.window_length, heap)

    def read(self, start: int, stop: int) -> Values:
        """The values of heaps `start` to `stop` - 1, which the hunt has passed."""
        assert 0 <= start <= stop <= self._hunt.count
        values = np.empty(stop - start, self._hunt.prefix.dtype)
        known = self._hunt.prefix[start:stop]
        values[: len(known)] = known
        heap = start + len(known)
        if heap == stop:
            return values
        latest = heap + self._hunt.window_length
        point = self._starts[bisect_right(self._starts, latest, key=lambda at: at.heap) - 1]
        if heap < point.heap:
            known = point.window[heap - point.heap :][: stop - heap]
            values[heap - start :][: len(known)] = known
            heap += len(known)
        if heap < stop and not point.heap <= self._heap <= heap:
            self._restart(point)
        while heap < stop:
            if self._heap < heap:
                self._guess(heap)
            else:
                fresh = self._guess(stop)
                values[heap - start :][: len(fresh)] = fresh
                heap += len(fresh)
        return values

    def _restart(self, point: Waypoint) -> None:
        hunt, window = self._hunt, self._hunt.window_length
        index = 2 * window + point.heap % 2
        seed = np.zeros(index + SLACK, hunt.prefix.dtype)
        seed[:window], seed[index - window : index] = hunt.prefix[:window], point.window
        self._guesser = quickest_guesser(
            seed, index, kernel_rules(hunt.code, hunt.space), hunt.rare, hunt.max, 1
        )
        self._heap = point.heap
        self._room = np.empty(self._guesser.longest_run + SLACK, seed.dtype)

    def _guess(self, stop: int) -> Values:
        """The next run of values, ending no later than `stop`."""
        assert self._guesser is not None
        start, length = self._heap % 2, min(stop - self._heap, self._guesser.longest_run)
        heap, self._heap = self._heap, 0  # an interrupted guesser is of no more use
        self._guesser.prepare(length)
        if self._guesser.guess(self._room, start, start + length, False) < start + length:
            raise HUNT.damaged(self._hunt.path, "a replay passes its largest value")
        self._heap = heap + length
        return self._room[start : start + length]
