"""Keeping the planes and the recent places of the guess, from run to run."""

from dataclasses import dataclass, field

import numpy as np

from nimcore.kernels.runtime.memory import CACHE_LINE, aligned_zeros
from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.runtime.vectors import VECTOR
from nimcore.kernels.splitting import abreast, costs, guess_kernel
from nimcore.kernels.splitting.guess_kernel import STRETCH, Program, translate
from nimcore.kernels.splitting.rules import Rules, plane_count, squeeze, values_of_places
from nimcore.kernels.splitting.shortlist import BLOCK, SINGLY, Offsets, list_offsets
from nimcore.kernels.splitting.useful_loads import Loads, all_loads, useful_loads, with_loads

_SAMPLE = 1 << 14  # This many recent heaps show which planes are seldom reached.
# The planes reach back over about this many bytes, which stay in the second-level cache, but over
# at least this many heaps. Rare heaps that lie farther are only tried against shortlists.
_PLANE_BYTES, _LEAST_HORIZON = 1 << 20, 1 << 15
# With fewer loads than this, handing tiles to other threads costs more than it saves.
_WORTH_SHARING = 1500
# The loads are chosen afresh once the heaps done singly have cost as much as this many choices.
_PATIENCE = 8
# Values drift, so what is learned is expected to serve this many times the heaps guessed so far.
_FORESIGHT = 16
# Early values are a poor sample, so the hot planes are chosen again after this many heaps, and
# then ever less often.
_SETTLED = 1 << 19
_LONGEST_LAG = 2048  # The places are searched for a period up to about this.
_BYTE = 255
_NONE = np.zeros(0, np.uint8)


def rare_bytes(rules: Rules, rare: Array, largest: int) -> int:
    """Estimate the most memory that the rare heaps cost a guesser, while it is made or after."""
    recent = int(rare.max(initial=0)) * 15 // 8 * np.min_scalar_type(largest).itemsize
    return recent + 48 * (plane_count(largest, rules.mask) + len(rules.splits)) * len(rare)


@dataclass
class Lessons:
    """What guessers have learned. The next one starts after a rare heap or a new largest value."""

    keys: Array = field(default_factory=lambda: _NONE)
    height: int = 0
    guessed: int = 0
    next_at: int = 0  # No loads are learned until this many heaps have been guessed.
    # These are the useful loads, their hot planes, and what it cost to choose the loads in use.
    loads: Loads | None = None
    hot: int = 0
    cost: float = 0


class Guesser:
    """Guesses run after run from heap `start`, given the rare heaps before it.

    It keeps its own copy of the places that the rare heaps reach. No heap from `start` on may
    reach a rare heap, or heap 0, without a split.
    """

    def __init__(
        self, values: Array, start: int, rules: Rules, rare: Array, largest: int, team: Team
    ) -> None:
        self._rules, self._team = rules, team
        self._offsets = rare + rules.splits[0]
        self._keys = squeeze(values[rare].astype(np.int64), rules.mask)
        height = plane_count(largest, rules.mask)
        self._value_of = values_of_places(8 * height, rules).T.copy()
        self.top = max(int(self._value_of.max()), largest) + 1
        # A run is long enough to hide the cost of a call, and short enough to stay in cache.
        self.longest_run = max((1 << 22) // max(height, 4) // STRETCH, 8) * STRETCH
        last_rare = int(rare.max(initial=0))
        horizon = min(last_rare + len(rules.digits), max(_PLANE_BYTES // height, _LEAST_HORIZON))
        self._close = int(self._offsets.searchsorted(horizon, "right"))
        self._history = self._at = self._undrawn = horizon + BLOCK & -BLOCK
        self._room = self._with_room(self._history)
        # The stride is five cache lines over whole pages, so that planes share no cache set.
        stride = (self._room + 4 * STRETCH | 4095) + 1 + 5 * CACHE_LINE
        planes, shifts = aligned_zeros(height * stride), rules.splits - rules.splits[0]
        self._program = Program(planes, stride, height, shifts)
        self._recall(values, start, last_rare)
        self._guessed, self.lessons = 0, Lessons(self._keys, height)
        self._use_all_loads()

    def _with_room(self, history: int) -> int:
        """Return how many heaps to hold, so that the `history` is seldom moved to the front."""
        return history + max(self.longest_run + costs.LONGEST_LESSON, history // 4)

    def _recall(self, values: Array, start: int, last_rare: int) -> None:
        """Fill `_recent` with the places before `start`. An index there has its heap's parity."""
        rules = self._rules
        reach = max(last_rare, self._history, _LONGEST_LAG) + len(rules.digits)
        self._kept = reach + VECTOR & -VECTOR
        known, self._next = min(self._kept, start - 1), self._kept + start % 2
        # A rare heap gets a number that no key turns into a place, which takes an extra bit.
        self._no_place = max((2 << (8 * self._program.height - 1).bit_length()) - 1, _BYTE)
        room = self._with_room(self._kept) + 2 * BLOCK
        self._recent = aligned_zeros(room, np.min_scalar_type(self._no_place))
        self._recent[: self._next - known] = self._no_place
        # The table covers any value that the window of a damaged hunt may hold.
        every = np.arange(int(values[start - known : start].max(initial=0)) + 1)
        has_place = rules.space.common_values(len(every)) & (every < self.top)
        place_of = np.where(has_place, squeeze(every, rules.mask), self._no_place)
        translate(values, start - known, self._recent, self._next - known, self._next, place_of)
        self._has_rare = self._recent[: self._next].max() == self._no_place

    def _narrow(self) -> None:
        """Keep the places in bytes if they fit, once no rare heap is within reach."""
        is_common = not self._has_rare or self._guessed > self._kept
        if is_common and 8 * self._program.height <= _BYTE < self._no_place:
            self._recent, self._no_place = self._recent.astype(np.uint8), _BYTE
            self._lists: Offsets = self._lists._replace(lanes=self._lists.lanes.astype(np.uint8))

    def _latest(self, count: int) -> Array:
        return self._recent[max(self._next - count, 0) : self._next]

    def _hot_planes(self) -> int:
        keys, pairs = self._keys[: self._close], len(self._keys) * len(self._rules.splits)
        return costs.hot_planes(keys, pairs, self._program.height, self._latest(_SAMPLE))

    def _use_all_loads(self) -> None:
        program = self._program._replace(hot=self._hot_planes())
        self._use(program, all_loads(self._keys[: self._close], program))
        self._all_loads = int(np.count_nonzero(self._program.sources))
        self.lessons.cost = costs.listing(self._all_loads)

    def _use(self, program: Program, loads: Loads) -> None:
        self._used_since = self._guessed
        self.is_shared = self._team.size > 1 and len(loads.heaps) > _WORTH_SHARING
        # Assistants work a stretch ahead, so the offsets of their tiles must reach back over two.
        near = 2 * STRETCH if self.is_shared else STRETCH
        self._program = program = with_loads(program, self._offsets, self._keys, loads, near)
        is_loaded = loads.is_whole(self._keys, program)
        game = self._rules, self._offsets, self._keys
        self._lists = list_offsets(*game, is_loaded, 8 * program.height, self._no_place)
        slots = 2 * (program.tiles - 1)
        self._shared = aligned_zeros(guess_kernel.RESULTS + slots, np.int64)
        self._results = _NONE
        if self.is_shared:
            self._results = aligned_zeros(self._team.size * slots * program.hot * STRETCH)

    def inherit(self, earlier: Lessons) -> None:
        """Go on with what an earlier guesser learned, if its rare heaps still have their keys."""
        is_same = np.array_equal(earlier.keys, self._keys[: len(earlier.keys)])
        if is_same and earlier.height <= self._program.height:
            self.lessons.guessed = earlier.guessed
            if loads := earlier.loads:
                self._keep(loads.among(loads.heaps < self._close), earlier.hot, earlier.cost)

    def _keep(self, loads: Loads, hot: int, cost: float) -> None:
        self.lessons.loads, self.lessons.hot, self.lessons.cost = loads, hot, cost
        self._use(self._program._replace(hot=hot), loads)

    def _review(self, heaps_left: int) -> None:
        """Learn the useful loads if that repays its time, and choose again if the values drift."""
        known, pairs = self.lessons, len(self._lists.pairs) // 2
        wasted = self._lists.counts[SINGLY] * costs.singly(pairs)
        is_stale = wasted > _PATIENCE * known.cost
        if known.loads and not is_stale:
            return
        lesson = costs.lesson(self._all_loads, pairs, self._recent.itemsize, self._team.size)
        if known.loads and wasted > lesson.gain * (self._guessed - self._used_since):
            # These loads have been slower than all loads, so the next lesson must wait.
            known.loads, known.next_at = None, 2 * known.guessed
        served, length = min(heaps_left, _FORESIGHT * known.guessed), lesson.heaps & -VECTOR
        if known.guessed >= known.next_at and lesson.gain * served > 2 * lesson.cost:
            if length <= min(self._at - self._history, self._next):
                program = self._program._replace(hot=self._hot_planes())
                game = self._offsets[: self._close], self._keys[: self._close]
                sample = self._at - length, self._latest(length)
                loads = useful_loads(program, *game, *sample, pairs, self._team)
                self._keep(loads, program.hot, lesson.cost)
        elif not known.loads and (is_stale or self._guessed > 8 * self._used_since + _SETTLED):
            self._use_all_loads()

    def prepare(self, length: int, heaps_left: int = costs.NEVER) -> None:
        """Make room for the next run, of at most `longest_run` heaps, before any thread starts."""
        self._narrow()
        self._review(heaps_left)
        self._lists = self._lists._replace(lag=_lag(self._latest(_LONGEST_LAG)))
        if self._at + length > self._room:
            for plane in self._program.planes.reshape(self._program.height, -1):
                plane[: self._history] = plane[self._at - self._history : self._at]
            self._at = self._history
        if self._next + length + BLOCK > len(self._recent):
            kept = self._kept + self._next % 2
            self._recent[:kept] = self._latest(kept)
            self._next = kept
        self._shared[:] = 0
        self._first = self._at

    def guess(self, values: Array, start: int, stop: int, is_assisted: bool) -> int:
        """Guess the prepared run, and return where it stopped. A short run is the last one."""
        first, results = self._next, self._results if is_assisted else _NONE
        tables = self._program, self._lists, self._shared, results
        self._next = guess_kernel.guess(
            self._recent, first, first + stop - start, self._at, self._undrawn, *tables
        )
        length = self._next - first
        translate(self._recent, first, values, start, start + length, self._value_of)
        self._at, self._undrawn, self._guessed = self._at + length, 0, self._guessed + length
        self.lessons.guessed += length
        return start + length

    def assist(self, member: int) -> None:
        if self.is_shared and member < self._program.tiles:
            guess_kernel.assist(self._program, self._first, self._shared, self._results, member)


def _lag(places: Array) -> int:
    """Return how far back, at least a block, the latest places came before; 0 if they did not."""
    latest = places[-8 * BLOCK :].tobytes()
    found = places[:-BLOCK].tobytes().rfind(latest)
    return (places.nbytes - len(latest) - found) // places.itemsize if found >= 0 else 0


def quickest_guesser(
    values: Array, start: int, rules: Rules, rare: Array, largest: int, team: Team
) -> Guesser | abreast.AbreastGuesser:
    if abreast.is_quicker(rules, rare, largest):
        return abreast.AbreastGuesser(values, start, rules, rare, largest)
    return Guesser(values, start, rules, rare, largest, team)
