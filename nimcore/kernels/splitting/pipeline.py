"""Guess, then certify: run after run, with one run certified while the next is guessed."""

from functools import partial
from time import perf_counter

from nimcore.kernels.runtime.method import Array
from nimcore.kernels.runtime.team import Team
from nimcore.kernels.splitting.certifier import Certifier
from nimcore.kernels.splitting.costs import NEVER
from nimcore.kernels.splitting.guess_kernel import STRETCH
from nimcore.kernels.splitting.guesser import Guesser, Lessons, quickest_guesser
from nimcore.kernels.splitting.rules import Rules

# The first run is short, since a rare heap wastes the rest of its run.
_FIRST_RUN = 8 * STRETCH
# A run is shared if it takes this many seconds. Waking another thread costs about a tenth of that.
_WORTH_SHARING = 5e-4
# A run may always take this many seconds, however likely a rare heap is to spoil it.
_CHEAP_RUN = 1e-3


class Pipeline:
    """Extends the values until a heap is rare, or its value is too large for the guesser.

    It can then be started again further on, and keeps what it has learned.
    """

    def __init__(self, team: Team, depth: int = NEVER) -> None:
        """The certificates may use parts of at most `depth`."""
        self._team, self.certifier, self.is_running = team, Certifier(depth, team), False
        self._lessons = Lessons()

    def start(self, values: Array, start: int, rules: Rules, rare: Array, largest: int) -> None:
        self._guesser = quickest_guesser(values, start, rules, rare, largest, self._team)
        if isinstance(self._guesser, Guesser):
            self._guesser.inherit(self._lessons)
            self._lessons = self._guesser.lessons
        self._rules, self._last_rare = rules, int(rare.max(initial=0))
        self._run, self._seconds_per_heap, self.is_running = _FIRST_RUN, 0.0, True

    def advance(self, values: Array, start: int, stop: int, shift: int, goal: int) -> int:
        """Make the values exact from `start`, where the last call ended, and return how far.

        `values[index]` belongs to the heap `index + shift`. Later calls may go as far as the heap
        `goal`, which decides how much learning can repay its time.
        """
        guessed, length, top = start, stop - start, self._guesser.top
        while start < stop:
            self.certifier.refresh(values, start, shift, top, self._rules, goal - shift - start)
            run = min(self._run, self._guesser.longest_run)
            is_shared = self._team.size > 1 and run * self._seconds_per_heap > _WORTH_SHARING
            if is_shared and not self._guesser.is_shared:
                # The other threads are idle during the first run, so runs must be short.
                run = min(run, max(length // (8 * STRETCH) * STRETCH, run // 8))
            end = min(guessed + run, stop) if is_shared or guessed == start else guessed
            if end > guessed:
                self._guesser.prepare(end - guessed, goal - shift - guessed)
            members = self._team.hands(1 + int(run * self._seconds_per_heap / _WORTH_SHARING))
            self.certifier.prepare(members)
            work = partial(self._work, values, start, guessed, end, is_shared)
            following = self._team.run(work, members)[0]
            start = self.certifier.reached(guessed)
            if start < guessed:
                self.is_running = False
                break
            if following < end:
                self.is_running, stop = False, following
            if end > guessed:
                self._lengthen_runs(end + shift)
            guessed = following
        if not self.is_running:
            del self._guesser  # Two guessers must never take memory at once.
        return start

    def _lengthen_runs(self, heap: int) -> None:
        """Let the runs grow with the distance from the last rare heap, as a new one gets rarer."""
        cheap = int(_CHEAP_RUN / max(self._seconds_per_heap, 1e-9))
        safe = max((heap - self._last_rare) // 8, cheap, _FIRST_RUN) // STRETCH * STRETCH
        self._run = min(2 * self._run, safe, self._guesser.longest_run)

    def _work(
        self, values: Array, start: int, guessed: int, end: int, is_shared: bool, member: int
    ) -> int:
        """Guess from `guessed` to `end`, and certify from `start` to `guessed`."""
        following = end
        if member == 0 and guessed < end:
            began = perf_counter()
            following = self._guesser.guess(values, guessed, end, is_shared)
            self._seconds_per_heap = (perf_counter() - began) / (end - guessed)
        if start < guessed:
            self.certifier.certify(values, start, guessed, self._guesser.top, self._rules, member)
        if member and guessed < end:
            self._guesser.assist(member)
        return following
