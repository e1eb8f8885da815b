"""Whose turn it is, for how long, and with what share of the budgets."""

import heapq
from dataclasses import dataclass
from typing import NamedTuple

from nimcore.base.jobs import Job
from nimcore.games import Game
from nimcore.hunts.options import Options
from nimcore.values.holdings import Span
from nimcore.values.hunts import Hunt, Needs

# Each round's turns are four times as long as the last's: easy games end early, and the second
# or so that a hunt takes to start again soon counts for little.
FIRST_TURN, LONGEST_TURN, _GROWTH = 2.0, 300.0, 4
_SHORTEST_TURN = 0.02
# A hunt may overestimate its own file by this many bytes.
_SLACK = 1 << 15
_NOTHING = Needs(0, 0)


class Turn(NamedTuple):
    game: Game
    options: Options
    seconds: float
    start: Hunt | None = None  # The hunt so far, for a worker that cannot read the store.


@dataclass
class _Player:
    game: Game
    rank: int
    disk: int  # The game's hunt took this many bytes after its last turn.
    memory: int = 0  # The hunt may use this many bytes during its present turn.
    needs: Needs = _NOTHING  # The hunt needed this much when a budget last stopped it.
    turns: int = 0
    seconds: float = 0  # The game's turns have been given this much time.


class Schedule:
    """Games take turns. Those that have had the least time in all their runs go first, so a
    campaign that is started again goes on where it was.

    `memory` is shared by the games whose turn it is, and `options.disk` by all. Without `memory`,
    each has `options.memory` on a machine of its own. `cores` are spread where games are few.
    """

    def __init__(
        self,
        known: dict[Game, tuple[Span, int]],
        options: Options,
        job: Job,
        memory: int | None,
        cores: int | None,
    ) -> None:
        def priority(game: Game) -> tuple[bool, float]:
            return not known[game][0].is_done(options.stop), known[game][0].seconds

        ranked = enumerate(sorted(known, key=priority))
        self._entries = {game: _Player(game, rank, known[game][1]) for rank, game in ranked}
        self._waiting = [(0, entry.rank, entry.game) for entry in self._entries.values()]
        self._options, self._job, self._memory, self._cores = options, job, memory, cores
        self.active = len(known)  # The games that are waiting or running.
        # A campaign that is started again goes on with the round that it had come to.
        spent = [glance.seconds for glance, _ in known.values() if not glance.is_done(options.stop)]
        self._first_turn = FIRST_TURN + (_GROWTH - 1) * min(spent, default=0)
        self._given = 0.0  # The seconds that the active games have been given.
        self._disk, self._memory_in_use = sum(held for _, held in known.values()), 0
        self._reserved: dict[Game, int] = {}  # The disk that each running turn may add.

    def take(self, places: int) -> Turn | None:
        """The next turn, of `places` that run at once. None if it has to wait, or all is over."""
        if not self._waiting:
            return None
        entry, left = self._entries[self._waiting[0][2]], self._job.seconds_left
        # A game that has had no turn still gets a short one just past the deadline.
        if left <= _SHORTEST_TURN if entry.turns else self._job.is_overdue:
            return None
        reserved = sum(self._reserved.values())
        room = self._disk_for(entry) - reserved
        if reserved and entry.needs.disk > room:
            return None
        options, together = self._options, min(places, self.active)
        if self._memory is not None:
            free = self._memory - self._memory_in_use
            if free < max(entry.needs.memory, 1):
                return None
            entry.memory = min(max(self._memory // together, 2 * entry.needs.memory), free)
            options = options._replace(memory=entry.memory)
            self._memory_in_use += entry.memory
        if options.disk is not None:
            # Within the budget, no hunt gives up what it holds.
            share = max(options.disk // self.active, 2 * entry.needs.disk)
            share = max(share, entry.disk + _SLACK if self._disk + reserved <= options.disk else 0)
            share = max(min(share, room), 1)
            options = options._replace(disk=share)
            self._reserved[entry.game] = max(share - entry.disk, 0)
        if self._cores is not None:
            options = options._replace(threads=max(self._cores // together, 1))
        heapq.heappop(self._waiting)
        seconds = self._length(entry, places, left)
        entry.turns += 1
        entry.seconds += seconds
        self._given += seconds
        return Turn(entry.game, options, seconds)

    def end(self, game: Game, held: int, goes_on: bool, needs: Needs | None) -> bool:
        """A turn is over, and left `held` bytes on disk. Returns whether the game gets another."""
        entry = self._entries[game]
        self._memory_in_use, entry.memory = self._memory_in_use - entry.memory, 0
        self._disk, entry.disk = self._disk - entry.disk + held, held
        self._reserved.pop(game, None)
        if needs is not None:
            is_new, entry.needs = needs != entry.needs, needs
            has_disk = self._options.disk is None or needs.disk <= self._disk_for(entry)
            has_memory = needs.memory <= (self._memory or self._options.memory or needs.memory)
            goes_on = goes_on and is_new and has_memory and has_disk
        if goes_on:
            # A turn that a budget cut short is taken again before the others reserve anew.
            heapq.heappush(self._waiting, (entry.turns - (needs is not None), entry.rank, game))
        else:
            self.active, self._given = self.active - 1, self._given - entry.seconds
        return goes_on

    def _length(self, entry: _Player, places: int, left: float) -> float:
        longest = min(left, LONGEST_TURN)
        # A game may be waiting for a place, or for the disk that this turn reserves.
        if self.active > (places if self._options.disk is None else 1):
            longest = min(longest, self._first_turn * _GROWTH ** min(entry.turns, 9))
        if self.active > places:
            # Each game would get this many seconds in all, if the time were shared evenly.
            even = (max(left, 0) * places + self._given) / self.active
            owed = max(min(even - entry.seconds, even / 2), even / 8)
            longest = min(longest, owed)
        return max(longest, _SHORTEST_TURN)

    def _disk_for(self, entry: _Player) -> int:
        return (self._options.disk or 0) - (self._disk - entry.disk)
