"""A one-axis table in the making, or the cells of a grid that is filled in order."""

import math
from functools import cached_property
from typing import cast

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.jobs import Job, Slices
from nimcore.engine.limits import check_fits, reporting_memory
from nimcore.engine.small_jobs import PlainFirst
from nimcore.engine.solvers import solver_for
from nimcore.engine.solvers.kinds import KindsSolver
from nimcore.engine.solvers.plain import Solver
from nimcore.games import Game
from nimcore.kernels.runtime.method import Method
from nimcore.storage.folder import Folder, Location
from nimcore.theory.kinds import KindValues
from nimcore.theory.periods import Period
from nimcore.theory.proofs import find_period, has_theorem
from nimcore.values.hunts import Hunt, Replay
from nimcore.values.tables import Table

_FIRST_SLICE = 512
_FIRST_PROOF = 512
# Room is reserved in eightfold steps from here when a run may stop far short of its end.
_FIRST_ROOM = 1 << 24
# This many values are copied at a time, so that Ctrl-C is heard in between.
_CHUNK = 1 << 24
# LLVM aborts if it lacks memory, so a large table must leave it this much.
_HEADROOM = 1 << 29


def replayer(hunt: Hunt) -> Replay:
    """Computes again the values that `hunt` has passed. Calling this imports Numba."""
    from nimcore.engine.replays import Replay

    return Replay(hunt).read


def open_store(store: Location) -> Folder:
    """The store's folder, whose hunts replay any value that they have passed."""
    if isinstance(store, Folder) and store.replayer is replayer:
        return store
    return Folder(store, replayer)


class Run:
    """Extends `known` values. `values` is whole and exact whenever control is outside a method."""

    def __init__(
        self,
        game: Game,
        threads: int,
        known: Values | None = None,
        period: Period | None = None,
        method: Method | None = None,
    ) -> None:
        self.checked = True  # This turns False when values are taken from an unchecked file.
        self.game, self.period, self._threads, self._method = game, period, threads, method
        self._room: Values = np.empty(0, np.uint8) if known is None else known
        self.count = len(self._room)
        self._repeated_from: int | None = None

    @staticmethod
    def after(game: Game, threads: int, table: Table | None = None) -> "Run":
        """A run of any game that grows by heap. It goes on from `table`, if there is one."""
        if game.table_kinds[1:]:
            return KindsRun(game, table)
        if table is None:
            return Run(game, threads)
        run = Run(game, threads, table.values, table.period)
        run.checked = table.checked
        return run

    @cached_property
    def _solver(self) -> Solver:
        return solver_for(self.game)

    @property
    def values(self) -> Values:
        return self._room[: self.count]

    @property
    def costly_values(self) -> Values:
        """`values`, without those that were only copied through the period."""
        return self.values[: self._repeated_from]

    def table(self) -> Table:
        return Table(self.game, self.values, self.period, checked=self.checked)

    def append(self, values: Values) -> None:
        """Add values that an earlier run computed."""
        self.reserve(self.count + len(values), item_size=values.itemsize)
        _copy(values, self._room[self.count :])
        self.count += len(values)

    def borrow(self, known: Table, upto: int, job: Job) -> None:
        """Add what `known` has as far as heap `upto`, or until the job is over."""
        stop = upto + 1 if known.period else min(upto + 1, len(known))
        for first, values in known.pieces(range(self.count, stop)):
            if (end := first + len(values)) > len(self._room):
                self.reserve(min(max(8 * first, _FIRST_ROOM, end), stop), end, values.itemsize)
            self.checked &= known.checked
            self.append(values)
            job.report(self.count, upto + 1)
            if job.is_over:
                return

    def prove(self) -> bool:
        """Whether a period is proved, after trying the values so far."""
        self.period = self.period or find_period(self.game, self.values)
        return self.period is not None

    def extend(
        self, upto: int, job: Job, *, use_period: bool = True, until_proved: bool = False
    ) -> None:
        """Compute as far as heap `upto`, or until the job is over."""
        stop = upto + 1
        with reporting_memory(self.game):
            if not (until_proved and has_theorem(self.game)) and job.seconds == math.inf:
                self.reserve(stop)
            if self.count < stop and not (use_period and self.period):
                # A search for a period is worth more frequent tries than a shortcut is.
                growth = 1.25 if until_proved else 2
                can_prove = use_period and has_theorem(self.game)
                with self._method_to(stop, can_prove and until_proved) as method:
                    self._compute(method, stop, growth if can_prove else None, job)
            if self.count < stop and use_period and self.period and not until_proved:
                self._repeat(self.period, stop, job)

    def _method_to(self, stop: int, seeks_period: bool) -> Method:
        if self._method:
            return self._method
        if self._solver.may_start_plainly:
            return PlainFirst(self._solver, self._threads, stop, seeks_period)
        return self._solver.method(self._threads)

    def _compute(self, method: Method, stop: int, growth: float | None, job: Job) -> None:
        """With `growth`, a proof is tried each time that the table has grown by that factor."""
        slices, next_proof = Slices(_FIRST_SLICE), max(_FIRST_PROOF, self.count)
        while self.count < stop:
            if growth and self.count >= next_proof:
                if self.prove():
                    return
                next_proof = int(growth * self.count)
            self._slice(method, slices, min(next_proof, stop) if growth else stop, stop)
            job.report(self.count, stop)
            if job.is_over:
                return

    def _slice(self, method: Method, slices: Slices, most: int, stop: int) -> None:
        start, end = self.count, min(self.count + slices.begin(), most)
        if end > len(self._room):
            self.reserve(min(max(8 * start, _FIRST_ROOM, end), stop), end)
        self.count = method.advance(self._room, start, end)
        if self.count == start:
            self.reserve(len(self._room), item_size=2 * self._room.itemsize)
        else:
            slices.end(self.count - start)

    def reserve(self, wanted: int, needed: int | None = None, item_size: int = 0) -> None:
        """Make room for `wanted` values of `item_size` bytes; refuse if `needed` cannot fit."""
        item_size = max(item_size, self._room.itemsize)
        if wanted <= len(self._room) and item_size == self._room.itemsize:
            return
        check_fits(self.game, ((needed or wanted) - 1,), item_size)
        try:
            room = _empty(wanted, item_size)
        except MemoryError:
            if needed is None:
                raise
            room = _empty(min(wanted, needed + needed // 4), item_size)
        _copy(self.values, room)
        self._room = room

    def _repeat(self, period: Period, stop: int, job: Job) -> None:
        cycle = self.values[period.preperiod :][: period.period]
        item_size, self._repeated_from = 0, self._repeated_from or self.count
        if period.saltus:
            last = Table(self.game, self.values, period)[max(stop - len(cycle), 0) : stop]
            item_size = np.min_scalar_type(int(last.max())).itemsize
        self.reserve(stop, item_size=item_size)
        while self.count < stop:
            start = self.count
            periods = max(min(start - period.preperiod, _CHUNK) // period.period, 1)
            source = start - periods * period.period
            fresh = self._room[start : min(start + periods * period.period, stop)]
            fresh[:] = self._room[source : source + len(fresh)]
            if period.saltus:
                fresh += periods * period.saltus
            self.count += len(fresh)
            job.report(self.count, stop)


class KindsRun(Run):
    """A run of a game with several kinds of heap. `values` are those of the game's own kind.

    The other kinds are part of its state, so they are saved, stored and tried for a period with it.
    """

    def __init__(self, game: Game, table: Table | None) -> None:
        values, period = (None, None) if table is None else (table.values, table.period)
        super().__init__(game, 1, values, period)
        self._kinds = cast(KindsSolver, self._solver).kinds
        if table is not None and table.kinds:
            self.checked = table.checked
            self._kinds.append(table.kinds.rows)

    @property
    def costly_values(self) -> Values:
        """A row for each size that was computed, with the values of all the kinds."""
        return self._kinds.rows.T[: self.count]

    def table(self) -> Table:
        kinds = KindValues(self.game, self.costly_values.T)
        kinds = kinds.trimmed() if self.period else kinds
        return Table(self.game, self.values, self.period, checked=self.checked, kinds=kinds)

    def append(self, values: Values) -> None:
        """Add rows of `costly_values` that an earlier run computed."""
        self._kinds.append(values.T)
        own = KindValues(self.game, values.T).row(self.game.own)
        super().append(own.astype(np.min_scalar_type(int(own.max(initial=0)))))

    def borrow(self, known: Table, upto: int, job: Job) -> None:
        if known.kinds:
            self.checked &= known.checked
            self.append(known.kinds.rows.T[self.count : upto + 1])

    def prove(self) -> bool:
        if self.period is None and self.count:
            self.period = KindValues(self.game, self.costly_values.T).period_of(self.game.own)
        return self.period is not None


def _empty(count: int, item_size: int) -> Values:
    room = np.empty(count, f"u{item_size}")
    if room.nbytes >= _HEADROOM // 4:
        np.empty(_HEADROOM, np.uint8)  # This is never touched, so it only tests that there is room.
    return room


def _copy(source: Values, target: Values) -> None:
    for start in range(0, len(source), _CHUNK):
        piece = source[start : start + _CHUNK]
        target[start : start + len(piece)] = piece
