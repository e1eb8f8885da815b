"""Running the certified kernels past the prefix, on a window that slides."""

from dataclasses import replace
from itertools import count

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Slices
from nimcore.engine.replays import SLACK, Replay
from nimcore.hunts.cycles import exact_period
from nimcore.hunts.landmarks import CycleFinder
from nimcore.kernels.runtime.memory import aligned_zeros
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting.certifier import Certifier
from nimcore.kernels.splitting.guesser import can_guess
from nimcore.kernels.splitting.pipeline import Pipeline
from nimcore.kernels.splitting.places import plane_count
from nimcore.kernels.splitting.rules import kernel_rules
from nimcore.kernels.watching import TALLIES, tally
from nimcore.storage.hunt_files import HUNT
from nimcore.values.hunts import Hunt, Waypoint

# Past this, every other waypoint goes. A checkpoint holds three copies of them for a moment.
MOST_WAYPOINT_BYTES = 1 << 27
_WAYPOINT_OVERHEAD = 1024  # bytes of Python objects, its share of the landmarks included
_MOST_ROOM = 1 << 24  # heaps between slides: about one slice of the quickest games
_MOST_GAP = 1 << 26
_REPLAY_WORK = 1 << 38  # loads of one byte in a stretch: about a second
_FIRST_SLICE = 1 << 14
_LARGEST_BYTE = 255
_WORTH_SHARING = 1 << 20  # values to count


def can_slide(hunt: Hunt) -> bool:
    return bool(hunt.mask) and can_guess(hunt.max, hunt.mask, hunt.last_rare)


def usual_gap(hunt: Hunt) -> int:
    """A gap between waypoints that a lookup replays in a second or so."""
    work = (len(hunt.rare) + 1) * plane_count(hunt.max, hunt.mask)
    return min(1 << (_REPLAY_WORK // work).bit_length() - 1, _MOST_GAP)


class Slider:
    """Extends a hunt. `hunt` is only ever replaced whole, so an interruption leaves it exact.

    The kernels see one array: the parts up to the depth, then the latest values. They know a
    heap only by its index there, which has the heap's parity and is above twice the depth.
    """

    def __init__(self, hunt: Hunt, team: Team) -> None:
        self.hunt, self.is_stuck = hunt, False
        self._team, self._rules, self._slices = (
            team,
            kernel_rules(hunt.code, hunt.space),
            Slices(_FIRST_SLICE, least=_FIRST_SLICE),
        )
        self._home = len(hunt.prefix) + (hunt.count - len(hunt.prefix)) % 2
        self._end = self._home + min(16 * len(hunt.prefix), _MOST_ROOM)
        self._shift = hunt.count - self._home  # a heap less its index
        self._values = aligned_zeros(self._end + SLACK, hunt.prefix.dtype)
        kept = hunt.depth + 1
        self._values[:kept] = hunt.prefix[:kept]
        self._values[kept : self._home] = Replay(hunt).read(kept + self._shift, hunt.count)
        if not np.array_equal(self._waypoint(self._home).window, hunt.starts()[-1].window):
            raise HUNT.damaged(hunt.path, "its last waypoint does not follow from those before it")
        self._cycles = CycleFinder(hunt)
        self._certifier = Certifier(hunt.depth)
        self._start_guessing(hunt.max)

    def advance(self, stop: int) -> None:
        """Go on for a moment towards `stop` heaps, unless the hunt `is_stuck` or has a period."""
        if self.hunt.count - self._shift >= self._end:
            self._slide()
        heap = self.hunt.count
        start, waypoint = heap - self._shift, self._next_waypoint()
        end = min(min(stop, waypoint, heap + self._slices.begin()) - self._shift, self._end)
        reached = self._pipeline.advance(self._values, start, end, self._shift)
        self._slices.end(end - start)
        if reached > start:
            self._record(start, reached, waypoint)
        self._prove()
        if self._pipeline.has_failed and not self.hunt.period:
            guess = self._guess(reached)
            if guess > self._largest and can_guess(guess, self.hunt.mask, self.hunt.last_rare):
                self._start_guessing(guess)
            else:
                self.is_stuck = True

    def pause(self) -> None:
        """Leave a landmark for the unfinished stretch."""
        if not self.hunt.period:
            self._cycles.end_stretch()
            self.hunt = replace(self.hunt, landmarks=self._cycles.landmarks)
            self._prove()

    def _prove(self) -> None:
        """Give the hunt its period, once it is far enough past a repeat."""
        repeat = self._cycles.repeat
        if repeat and self.hunt.count >= repeat[1] + self.hunt.reach:
            if period := exact_period(self.hunt, *repeat):
                self.hunt = replace(self.hunt, period=period)
            else:
                self._cycles.dismiss()

    def _start_guessing(self, largest: int) -> None:
        if largest > _LARGEST_BYTE and self._values.itemsize == 1:
            self.pause()
            self.hunt = replace(self.hunt, prefix=self.hunt.prefix.astype(np.uint16))
            self._values, self._cycles = self._values.astype(np.uint16), CycleFinder(self.hunt)
        start, known = self.hunt.count - self._shift, (self._rules, self.hunt.rare, largest)
        self._pipeline = Pipeline(self._values, start, *known, self._team, self._certifier)
        self._largest = largest

    def _guess(self, index: int) -> int:
        """The guess for one heap, however large. The kernels have still to certify it."""
        values, rules, rare = self._values, self._rules, self.hunt.rare
        options = set(values[index - rules.singles].tolist())
        for take in rules.splits:
            options.update((values[rare] ^ values[index - take - rare]).tolist())
        common = (value for value in count() if rules.space.is_common(index, value))
        return next(value for value in common if value not in options)

    def _slide(self) -> None:
        kept, distance = self.hunt.depth + 1, self._end - self._home  # which is even
        self._values[kept : self._home] = self._values[kept + distance : self._end]
        self._shift += distance

    def _next_waypoint(self) -> int:
        # Early stretches are short, so that an early period is seen soon after it has come round.
        heap = self.hunt.count
        gap = min(max(1 << heap.bit_length() - 4, self.hunt.window_length), self.hunt.gap)
        return (heap // gap + 1) * gap

    def _waypoint(self, index: int) -> Waypoint:
        return Waypoint(
            index + self._shift, self._values[index - self.hunt.window_length : index].copy()
        )

    def _record(self, start: int, stop: int, waypoint: int) -> None:
        """Take the certified `values[start:stop]` into the hunt."""
        hunt, front = self.hunt, self._waypoint(stop)
        histogram, max_at = self._count(start, stop), hunt.max_at
        if (largest := int(np.flatnonzero(histogram)[-1])) > hunt.max:
            max_at = hunt.count + int((self._values[start:stop] == largest).argmax())
        histogram[: hunt.max + 1] += hunt.histogram[: hunt.max + 1]
        self._cycles.watch(self._values, start, stop, self._shift)
        waypoints, gap = hunt.waypoints, hunt.gap
        if front.heap == waypoint:
            self._cycles.end_stretch()
            waypoints = (*waypoints, front)
            if len(waypoints) * (front.window.nbytes + _WAYPOINT_OVERHEAD) > MOST_WAYPOINT_BYTES:
                gap *= 2
                waypoints = tuple(point for point in waypoints if point.heap % gap == 0)
        self.hunt = replace(
            hunt,
            histogram=histogram[: max(largest, hunt.max) + 1],
            max_at=max_at,
            deepest=max(hunt.deepest, self._certifier.deepest),
            gap=gap,
            waypoints=waypoints,
            front=front,
            landmarks=self._cycles.landmarks,
            unsettled=None,
        )

    def _count(self, start: int, stop: int) -> Values:
        members = min(self._team.size, (stop - start) // _WORTH_SHARING + 1)
        cuts = [start + (stop - start) * member // members for member in range(members + 1)]

        def share(member: int) -> Values:
            counts = aligned_zeros(self._certifier.width * TALLIES, np.uint32)
            tally(self._values, cuts[member], cuts[member + 1], counts)
            return counts.reshape(-1, TALLIES)

        return np.asarray(np.sum(self._team.run(share, members), (0, 2), np.int64))
