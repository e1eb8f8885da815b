"""Getting the values that some work needs: from the library, or else by computing them."""

from collections import deque
from functools import reduce

import numpy as np

from nimcore.base.jobs import Job, Progress, running_time
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Sizes, sizes
from nimcore.engine.computing import compute, compute_until_proved
from nimcore.engine.grids import grid_table, is_quick, is_whole, obstacle
from nimcore.engine.limits import check_fits, fits
from nimcore.engine.quotients import quick_quotient, table_quotient
from nimcore.engine.runs import Run, replayer
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game, Position
from nimcore.storage.folder import Folder, Location
from nimcore.storage.library import Library
from nimcore.storage.table_files import check_table
from nimcore.theory.proofs import has_theorem
from nimcore.values.advice import NO_FORECAST, Forecast, not_known
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

# What a lookup may spend on a table that the store lacks.
QUICK_SECONDS = 2.0
QUICK_HEAPS = 1 << 26
# Hours of printing; more is surely a slip.
MAX_RANGE = 10**11

# The last few tables computed for lookups, so that a series of them computes once.
_recent: deque[Table] = deque(maxlen=4)


class Supply(Library):
    """A library that replays hunts, and computes what the store lacks."""

    def __init__(
        self, store: Location = None, threads: int | None = None, progress: Progress | None = None
    ) -> None:
        super().__init__(store if isinstance(store, Folder) else Folder(store), replayer)
        self._threads = threads if threads is None else thread_count(threads)
        self._progress = progress

    def quick(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """As `covering`, but it may compute for a moment. Nothing is written."""
        known = self.best(game, bounds)
        if known is not None and known.covers(bounds):
            return known
        for table in list(_recent):
            if table.game == game and table.ndim == len(bounds) and table.covers(bounds):
                return table
        made, rate = None, NO_FORECAST.rate
        if is_whole(game, bounds):
            made = grid_table(game, bounds, Job()) if is_quick(game, bounds) else None
        elif len(known or ()) <= QUICK_HEAPS and (bounds[0] <= QUICK_HEAPS or has_theorem(game)):
            made, rate = self._quick_run(game, bounds[0], known)
        if made is None or not made.covers(bounds):
            forecast = Forecast(obstacle(game, bounds), rate)
            raise not_known(
                game, bounds, self.folder.path, known.reach if known else None, forecast
            )
        _recent.append(made)
        return made

    def quick_quotient(self, game: Game, position: Position) -> Quotient | None:
        """As `quotient_for`, but it may build for a moment. Nothing is written."""
        return quick_quotient(game, position, self.quotient_for(game, position))

    def _quick_run(self, game: Game, heap: int, known: Table | None) -> tuple[Table, float]:
        """The table, and how many heaps it gained in a second."""
        if (stored := self.table(game)) is not None:
            check_table(stored)
        run = Run(game, thread_count(self._threads), None if stored is None else stored.values)
        job, last = Job(time=QUICK_SECONDS), min(heap, QUICK_HEAPS)
        if known is not None:
            run.borrow(known, last, job)
        first, began = run.count, running_time()
        run.extend(last, job, until_proved=True)
        rate = (run.count - first) / max(running_time() - began, 1e-6)
        if run.count <= heap:
            run.prove()
        return run.table(), rate or NO_FORECAST.rate

    def computed(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """As `covering`, but what the store lacks is computed into it, no further than a period."""
        if is_whole(game, bounds):
            return self._computed_whole(game, bounds)
        known = self.best(game, bounds)
        if known is not None and known.covers(bounds):
            return known
        if not fits(game, bounds):  # only a period can reach so far
            return self.quick(game, bounds)
        threads, job = thread_count(self._threads), Job(self._progress)
        compute_until_proved(game, bounds[0], self.folder, threads, job)
        return self.covering(game, bounds)

    def _computed_whole(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """A quotient that covers the bounds saves writing a table."""
        if game.is_misere:
            if (known := self.best(game, bounds)) is not None and known.covers(bounds):
                return known
            quotient = table_quotient(game, bounds, Job(self._progress), self.folder)
            if quotient and quotient.covers(max(bounds)):
                return quotient.outcomes(bounds)
        return compute(game, bounds, self._threads, store=self.folder, progress=self._progress)

    def positions(self, game: Game, bounds: tuple[int, ...]) -> Table:
        """A table of just the positions up to `bounds`. Sums of heaps are added up for it."""
        if game.is_sum and game.by_heap:
            check_fits(game, bounds, 8)
            heaps = self.computed(game, (max(bounds),))
            return Table(game, reduce(np.bitwise_xor.outer, [heaps[: last + 1] for last in bounds]))
        table = self.computed(game, game.bounds(bounds))
        return Table(game, table[tuple(slice(last + 1) for last in bounds)], invalid=table.invalid)

    def sequence(self, game: Game, upto: int) -> Table:
        """As `computed`, for a study of each of the heaps 0 to `upto`."""
        check_sequence(game)
        check_range(range(upto + 1))
        return self.computed(game, game.bounds(upto))


def check_range(heaps: range) -> None:
    if heaps[MAX_RANGE:]:
        advice = "Raise --from or lower --upto." if heaps.start else "Lower --upto."
        raise TooLarge(f"A range may hold {MAX_RANGE:,} heaps. {advice}")


def check_sequence(game: Game) -> None:
    """Refuse a game whose single heaps have no whole-number values."""
    if game.value_kind.cell == "f":
        raise BadInput(f"{game} has probabilities, not values. Use `lookup` or `plot --kind grid`.")
    if len(game.bounds(1)) != 1:
        raise BadInput(f"{game} has no table by heap. Use `lookup` or `plot --kind grid`.")


def last_heap(upto: Sizes) -> int:
    bounds = sizes(upto, "last heap")
    if len(bounds) != 1:
        raise BadInput("This is a study of single heaps. Give one bound, such as 2^16.")
    return bounds[0]
