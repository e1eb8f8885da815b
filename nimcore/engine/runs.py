"""A one-axis table in the making."""

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from nimcore.base.arrays import Values
from nimcore.engine.limits import check_fits, reporting_memory
from nimcore.games import Game
from nimcore.theory.periods import Period
from nimcore.theory.proofs import find_period, has_theorem
from nimcore.values.tables import Table

if TYPE_CHECKING:
    from nimcore.kernels.runtime.method import Method

# Called now and then with the cells done and the cells wanted.
Progress: TypeAlias = Callable[[int, int], object]

# A kernel cannot be interrupted, so it runs for about this long at a time.
SLICE_SECONDS = 0.1
_FIRST_SLICE = 512
_FIRST_PROOF = 512
# Room is reserved in eightfold steps from here when a run may stop far short of its end.
_FIRST_ROOM = 1 << 24
# Values copied at a time, so that Ctrl-C is heard in between.
_CHUNK = 1 << 24
# LLVM aborts if it lacks memory, so a large table must leave it this much.
_HEADROOM = 1 << 29


class Run:
    """Extends `known` values. `values` is whole and exact whenever control is outside a method."""

    def __init__(
        self, game: Game, threads: int, known: Values | None = None, period: Period | None = None
    ) -> None:
        self.game, self.period, self._threads = game, period, threads
        self._room: Values = np.empty(0, np.uint8) if known is None else known
        self.count = len(self._room)
        self._repeated_from: int | None = None

    @property
    def values(self) -> Values:
        return self._room[: self.count]

    @property
    def costly_values(self) -> Values:
        """`values`, without those that were only copied through the period."""
        return self.values[: self._repeated_from]

    def detach(self) -> None:
        """Let go of the file that `known` may be mapped from: Windows cannot replace it else."""
        if isinstance(self._room, np.memmap):
            self._move_to(np.empty(self.count, self._room.dtype))

    def table(self) -> Table:
        return Table(self.game, self.values, self.period)

    def append(self, values: Values) -> None:
        """Add values that an earlier run computed."""
        self._reserve(self.count + len(values), item_size=values.itemsize)
        _copy(values, self._room[self.count :])
        self.count += len(values)

    def prove(self) -> bool:
        """Whether a period is proved, after trying the values so far."""
        self.period = self.period or find_period(self.game, self.values)
        return self.period is not None

    def extend(
        self,
        upto: int,
        *,
        use_period: bool = True,
        until_proved: bool = False,
        seconds: float | None = None,
        progress: Progress | None = None,
    ) -> None:
        """Compute as far as heap `upto`, or for `seconds`, compiling aside."""
        stop = upto + 1
        may_stop_early = until_proved or seconds is not None
        with reporting_memory(self.game):
            if not may_stop_early:
                self._reserve(stop)
            if self.count < stop and not (use_period and self.period):
                # A search for a period is worth more frequent tries than a shortcut is.
                growth = 1.25 if until_proved else 2
                proving = use_period and has_theorem(self.game)
                self._compute(stop, growth if proving else None, seconds, progress)
            if self.count < stop and use_period and self.period and not until_proved:
                self._repeat(self.period, stop, progress)

    def _compute(
        self, stop: int, growth: float | None, seconds: float | None, progress: Progress | None
    ) -> None:
        from nimcore.engine.methods import sequence_method
        from nimcore.kernels.runtime.compiling import running_time

        with sequence_method(self.game, self._threads) as method:
            deadline = None if seconds is None else running_time() + seconds
            step, next_proof = _FIRST_SLICE, max(_FIRST_PROOF, self.count)
            while self.count < stop:
                if growth and self.count >= next_proof:
                    if self.prove():
                        return
                    next_proof = int(growth * self.count)
                end = min(self.count + step, next_proof if growth else stop, stop)
                if end > len(self._room):
                    self._reserve(min(max(8 * self.count, _FIRST_ROOM, end), stop), end)
                step = self._slice(method, end, step)
                if progress:
                    progress(self.count, stop)
                if deadline is not None and running_time() >= deadline:
                    return

    def _slice(self, method: "Method", end: int, step: int) -> int:
        """Advance towards `end`. Returns the length of the next slice."""
        start, began = self.count, perf_counter()
        self.count = method.advance(self._room, start, end)
        if self.count == start:
            self._reserve(len(self._room), item_size=2 * self._room.itemsize)
            return step
        in_time = (self.count - start) * SLICE_SECONDS / max(perf_counter() - began, 1e-6)
        return max(min(int(in_time), 8 * step), 1)

    def _reserve(self, wanted: int, needed: int | None = None, item_size: int = 0) -> None:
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
        self._move_to(room)

    def _move_to(self, room: Values) -> None:
        _copy(self.values, room)
        self._room = room

    def _repeat(self, period: Period, stop: int, progress: Progress | None) -> None:
        cycle = self.values[period.preperiod :][: period.period]
        item_size, self._repeated_from = 0, self._repeated_from or self.count
        if period.saltus:
            last = Table(self.game, self.values, period)[max(stop - len(cycle), 0) : stop]
            item_size = np.min_scalar_type(int(last.max())).itemsize
        self._reserve(stop, item_size=item_size)
        while self.count < stop:
            start = self.count
            periods = max(min(start - period.preperiod, _CHUNK) // period.period, 1)
            source = start - periods * period.period
            fresh = self._room[start : min(start + periods * period.period, stop)]
            fresh[:] = self._room[source : source + len(fresh)]
            if period.saltus:
                fresh += periods * period.saltus
            self.count += len(fresh)
            if progress:
                progress(self.count, stop)


def _empty(count: int, item_size: int) -> Values:
    room = np.empty(count, f"u{item_size}")
    if room.nbytes >= _HEADROOM // 4:
        np.empty(_HEADROOM, np.uint8)  # never touched, so it only asks
    return room


def _copy(source: Values, target: Values) -> None:
    for start in range(0, len(source), _CHUNK):
        piece = source[start : start + _CHUNK]
        target[start : start + len(piece)] = piece
