"""Running the certified kernels past the prefix, on a window that slides."""

from dataclasses import replace

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job, Slices
from nimcore.engine.replays import SLACK, Replay
from nimcore.engine.solvers import solver_for
from nimcore.engine.witnesses import first_search
from nimcore.hunts.landmarks import CycleFinder, exact_period
from nimcore.hunts.options import room_to_slide
from nimcore.hunts.waypoints import next_waypoint, thinned, with_bookmark, without_bookmark
from nimcore.kernels.runtime.memory import aligned_zeros
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting.pipeline import Pipeline
from nimcore.kernels.splitting.rules import kernel_rules
from nimcore.kernels.watching import TALLIES, tally
from nimcore.storage.hunt_files import HUNT
from nimcore.theory.peaks import peaks_of
from nimcore.values.hunts import WINDOW_UNIT, Hunt, Waypoint

_FIRST_SLICE = 1 << 14
_LARGEST_BYTE = 255
# A thread helps to count the values if it gets this many.
_WORTH_SHARING = 1 << 20
# So long a window is deep enough for nearly any witness, and needs no replay to start from.
_LONG_WINDOW = 1 << 22


class Slider:
    """Extends a hunt. `hunt` is only ever replaced whole, so an interruption leaves it exact.

    The kernels see one array: the parts up to the depth, then the latest values. They know a
    heap only by its index there, which has the heap's parity and is above twice the depth.
    The window of `hunt.front` is a view of that array.
    """

    def __init__(self, hunt: Hunt, team: Team, most_waypoints: int) -> None:
        self._team, self._most = team, most_waypoints
        self._slices = Slices(_FIRST_SLICE, least=_FIRST_SLICE)
        self._depth, history = hunt.depth, hunt.reach
        is_enough = min(hunt.deepest, hunt.reach - WINDOW_UNIT) <= hunt.window_length
        if hunt.mask and hunt.window_length >= _LONG_WINDOW and is_enough:
            self._depth, history = hunt.window_length - len(hunt.code.digits), hunt.window_length
        self._kept, self._to_bookmark = self._depth + 1, history - hunt.window_length
        self.hunt = thinned(without_bookmark(hunt, hunt.count - self._to_bookmark), self._most)
        self._home = self._kept + history + (hunt.count - self._kept - history) % 2
        self._end = self._home + room_to_slide(len(hunt.prefix))
        self._shift = hunt.count - self._home  # An index plus this is its heap.
        self._values = aligned_zeros(self._end + SLACK, hunt.prefix.dtype)
        self._values[: self._kept] = hunt.prefix[: self._kept]
        self._values[self._home - history : self._home] = Replay(hunt).read(
            hunt.count - history, hunt.count
        )
        if not np.array_equal(self._front(self._home).window, hunt.starts()[-1].window):
            raise HUNT.damaged(hunt.path, "its last waypoint does not follow from those before it")
        self._cycles, self._pipeline = CycleFinder(hunt), Pipeline(team, self._depth)

    def run(self, stop: int, job: Job) -> None:
        """Go on to a period, `stop` heaps, the job's end, or a heap that needs a deeper search."""
        self._prove()
        while self.hunt.count < stop and not self.hunt.period:
            if self.hunt.count - self._shift >= self._end:
                self._slide()
            if (search := self.hunt.search) is None:
                self._advance(stop)
            elif search.missing:
                break
            else:
                self._accept(search.value)
            self._prove()
            job.report(self.hunt.count, stop)
            if job.is_over:
                break
        self._pause()
        if not self.hunt.period and len(self.hunt.waypoints) < self._most:
            index = self.hunt.count - self._shift - self._to_bookmark
            self.hunt = with_bookmark(self.hunt, self._front(index))

    def _advance(self, stop: int) -> None:
        heap = self.hunt.count
        start, waypoint = heap - self._shift, next_waypoint(self.hunt, heap)
        end = min(min(stop, waypoint, self._proof_heap() or stop) - self._shift, self._end)
        if self.hunt.mask:
            self._guess(start, end, stop)
            return
        end = min(end, start + self._slices.begin())
        with solver_for(self.hunt.game).method(self._team.size) as method:
            reached = method.advance(self._values, start, end)
        self._slices.end(reached - start)
        if reached > start:
            self._record(start, reached)
        else:
            self._widen()

    def _guess(self, start: int, end: int, goal: int) -> None:
        hunt = self.hunt
        if not self._pipeline.is_running:
            rules = kernel_rules(hunt.code, hunt.space)
            self._pipeline.start(self._values, start, rules, hunt.rare, hunt.max)
        end = min(end, start + self._slices.begin())
        reached = self._pipeline.advance(self._values, start, end, self._shift, goal)
        self._slices.end(end - start)
        if reached > start:
            self._record(start, reached)
        if not self._pipeline.is_running:
            search, deepest = first_search(self.hunt, self._values, reached, self._depth)
            self.hunt = replace(self.hunt, search=search, deepest=max(self.hunt.deepest, deepest))

    def _accept(self, value: int) -> None:
        """Give the next heap a value whose lower ones have all been found among its options."""
        if value > _LARGEST_BYTE and self._values.itemsize == 1:
            self._widen()
        hunt, index = self.hunt, self.hunt.count - self._shift
        self._values[index], mask = value, hunt.mask
        if not hunt.space.is_common(hunt.count, value):
            # No earlier heap has this bit, so the mask may take it and leave them as they are.
            assert value == 1 << hunt.max.bit_length() > mask
            mask |= value
            self._pipeline = Pipeline(self._team, self._depth)
        self._record(index, index + 1, mask)

    def _widen(self) -> None:
        self._pause()
        wider = np.dtype(f"u{2 * self._values.itemsize}")
        self.hunt = replace(self.hunt, prefix=self.hunt.prefix.astype(wider))
        values = aligned_zeros(len(self._values), wider)
        values[:] = self._values
        self._values, self._cycles, self._most = values, CycleFinder(self.hunt), self._most // 2

    def _pause(self) -> None:
        """Leave a landmark for the unfinished stretch."""
        if not self.hunt.period:
            self._cycles.end_stretch()
            self.hunt = replace(self.hunt, landmarks=self._cycles.landmarks)
            self._prove()
        self._detach()

    def _prove(self) -> None:
        """Give the hunt its period, once it is far enough past a repeat."""
        hunt, repeats = self.hunt, self._cycles.repeats
        while repeats and hunt.count >= self._proof_heap():
            if period := exact_period(hunt, *repeats[0]):
                self.hunt = replace(hunt, period=period, search=None)
                repeats.clear()
            else:  # The windows had only their digests in common.
                del repeats[0]

    def _proof_heap(self) -> int:
        """The heap to reach before the first repeat proves a period; 0 if there is no repeat."""
        hunt, repeats = self.hunt, self._cycles.repeats
        return repeats[0][1] + max(hunt.reach, hunt.deepest) if repeats else 0

    def _detach(self) -> None:
        if front := self.hunt.front:
            self.hunt = replace(self.hunt, front=Waypoint(front.heap, front.values.copy()))

    def _slide(self) -> None:
        distance = self._end - self._home
        if distance < self.hunt.window_length:  # The slide will write over the front.
            self._detach()
        # NumPy would copy ranges that overlap, so the values move in steps that do not.
        for start in range(self._kept, self._home, distance):
            stop = min(start + distance, self._home)
            self._values[start:stop] = self._values[start + distance : stop + distance]
        self._shift += distance
        self.hunt = replace(self.hunt, front=self._front(self._home))

    def _front(self, index: int) -> Waypoint:
        return Waypoint(index + self._shift, self._values[index - self.hunt.window_length : index])

    def _record(self, start: int, stop: int, mask: int = 0) -> None:
        """Take the certified `values[start:stop]` into the hunt."""
        hunt, front = self.hunt, self._front(stop)
        largest = max(int(self._values[start:stop].max()), hunt.max)
        histogram = self._count(start, stop, largest + 1)
        histogram[: hunt.max + 1] += hunt.histogram[: hunt.max + 1]
        if largest > hunt.max:
            peaks = peaks_of(self._values[start:stop], hunt.count, hunt.peaks)
            known = None if hunt.peaks is None else peaks
            hunt = replace(hunt, max_at=int(peaks[-1, 0]), peaks=known)
        self._cycles.watch(self._values, start, stop, self._shift)
        if front.heap == next_waypoint(hunt, hunt.count):
            self._cycles.end_stretch()
            point = Waypoint(front.heap, front.values.copy())
            hunt = thinned(replace(hunt, waypoints=(*hunt.waypoints, point)), self._most)
        self.hunt = replace(
            hunt,
            histogram=histogram,
            mask=mask or hunt.mask,
            deepest=max(hunt.deepest, self._pipeline.certifier.deepest),
            front=front,
            landmarks=self._cycles.landmarks,
            search=None,
        )

    def _count(self, start: int, stop: int, width: int) -> Values:
        members = min(self._team.size, (stop - start) // _WORTH_SHARING + 1)
        cuts = [start + (stop - start) * member // members for member in range(members + 1)]

        def share(member: int) -> Values:
            counts = aligned_zeros(width * TALLIES, np.uint32)
            tally(self._values, cuts[member], cuts[member + 1], counts)
            return counts.reshape(-1, TALLIES)

        return np.asarray(np.sum(self._team.run(share, members), (0, 2), np.int64))
