"""Tabulating many games in one call, into one array or into the store.

Cousins share a sequence, so one of them is computed and the others are shifted copies of it.
Small subtraction sets go through one kernel together.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from threading import Lock
from time import monotonic
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from nimcore.base.arrays import Values
from nimcore.base.displays import Displayed
from nimcore.base.executors import Executor
from nimcore.base.extras import extra
from nimcore.base.jobs import Job, OutOfTime, Progress, tell
from nimcore.base.sizes import Size, Sizes
from nimcore.engine.computing import compute, compute_from
from nimcore.engine.grids import grid_table, is_whole
from nimcore.engine.limits import check_fits, check_memory
from nimcore.engine.patterns import MANY_SETS, Patterns, Selection, games_of
from nimcore.engine.quotients import table_quotient
from nimcore.engine.runs import Run, open_store
from nimcore.engine.set_families import NamedSets, SetFamily, small_set
from nimcore.engine.supply import Supply, check_range, check_sequence, last_heap
from nimcore.errors import BadInput, NotKnown
from nimcore.games import Game
from nimcore.kernels.sets import LARGEST_MOVE, MOST_HEAPS
from nimcore.storage.file_kinds import TABLES
from nimcore.storage.folder import Folder, Location
from nimcore.theory.cousins import cousin_classes, shifted
from nimcore.values.tables import Table

Task = TypeVar("Task")
Result = TypeVar("Result")
# Cousins, each with how many more zeros it starts with than the first one does.
Cousinhood: TypeAlias = dict[Game, int]

# A game that takes longer than this many seconds is worth keeping in the store.
WORTH_KEEPING = 0.05
# One call of the kernel for sets tries at most this many moves, which takes about 0.1 s.
_MOVES_AT_ONCE = 1 << 26
# After Ctrl-C, the tasks under way get this many seconds to keep their work.
_LAST_SECONDS = 1.5
# A game's spec and its place in the plan take about this many bytes.
_BYTES_PER_GAME = 250


@dataclass(frozen=True, eq=False, repr=False)
class ManyValues(Displayed):
    """`values[i, n]` is the value of heap `start` + n of the game whose spec is `games[i]`.

    `kind` is `grundy` or `outcome`, or `value` if the games have some of each.
    """

    games: list[str]
    values: Values
    start: int
    kind: str
    checked: bool = True

    @property
    def heaps(self) -> range:
        return range(self.start, self.start + self.values.shape[1])

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each game and a column for each heap."""
        pandas = extra("pandas", "A DataFrame", "pandas")
        return pandas.DataFrame(self.values, pandas.Index(self.games, name="game"), self.heaps)

    def __str__(self) -> str:
        games = self.games[0] if len(self.games) == 1 else f"{len(self.games):,} games"
        return f"{games}: heaps {self.start:,} to {self.heaps[-1]:,}, as {self.values.dtype}"

    __repr__ = __str__


def tabulate_many(
    games: Patterns,
    upto: Size,
    threads: int | None = None,
    *,
    store: Location = None,
    progress: Progress | None = None,
) -> ManyValues:
    """The values of heaps 0 to `upto` of all the `games`, which are the patterns of `survey`.

    No table is read or written unless a `store` is given. Then each game that takes more than a
    moment is kept there, so that a stopped call goes on. `progress` counts the games.
    """
    folder = None if store is None else open_store(store)
    heaps = range(last_heap(upto) + 1)
    return many_values(Selection(games, None, False), heaps, threads, folder, progress)


def many_values(
    selection: Selection,
    heaps: range,
    threads: int | None,
    folder: Folder | None,
    progress: Progress | None,
) -> ManyValues:
    check_range(heaps)
    executor, job = Executor(threads), Job(progress)

    def check_room(item_size: int) -> None:
        needed = selection.count * (len(heaps) * item_size + _BYTES_PER_GAME)
        advice = " Or name fewer games at a time."
        check_memory(f"{selection.count:,} games", needed, "array", advice=advice)

    check_room(1)
    plan = _RowPlan(selection, heaps)
    values, done, checked = np.empty((len(plan.rows), len(heaps)), np.uint8), 0, True
    tasks: list[_SetBlock | Cousinhood] = [*plan.blocks, *plan.classes]
    work = partial(plan.rows_of, folder, max(executor.threads // len(tasks), 1))
    for rows, found, is_checked in _results(executor, work, tasks, keeps=bool(folder)):
        if (kind := np.min_scalar_type(int(found.max()))).itemsize > values.itemsize:
            check_room(kind.itemsize + values.itemsize)
            values = values.astype(kind)
        values[rows], checked = found, checked and is_checked
        job.report(done := min(done + len(rows), len(values)), len(values))
    kind_name = plan.kinds.pop() if len(plan.kinds) == 1 else "value"
    return ManyValues(list(plan.rows), values, heaps.start, kind_name, checked)


class _SetBlock(NamedTuple):
    """Subtraction sets for one call of the kernel, and the row of each in the result."""

    rows: Values
    sets: Values
    is_outcomes: bool


class _RowPlan:
    """The row of each game by its spec, and the `blocks` and `classes` that fill the rows."""

    def __init__(self, selection: Selection, heaps: range) -> None:
        self.rows: dict[str, int] = {}
        self.blocks: list[_SetBlock] = []
        self.kinds: set[str] = set()
        self._heaps, self._others = heaps, dict(selection.games)
        for part in selection.order:
            if isinstance(part, str):
                self.rows.setdefault(part, len(self.rows))
            else:
                self._add(selection.families[part])
        named = {
            spec: found for spec, game in selection.games.items() if (found := small_set(game))
        }
        if len(named) >= MANY_SETS:
            self._others = {spec: game for spec, game in self._others.items() if spec not in named}
            self._add(NamedSets("", list(named.values())))
        for game in self._others.values():
            check_sequence(game)
            self.kinds.add(game.value_kind.name)
        self.classes = _classes(self._others.values())

    def _add(self, family: SetFamily) -> None:
        sets, stop = family.sets(0, family.count), self._heaps.stop
        rows = np.array([self.rows.setdefault(spec, len(self.rows)) for spec in family.specs(sets)])
        suits_kernel = family.ending in ("", ":outcomes") and stop <= MOST_HEAPS
        is_quick = (sets[:, -1] <= LARGEST_MOVE) & suits_kernel
        self._others |= {game.spec: game for game in map(family.game, sets[~is_quick].tolist())}
        self.kinds.add(family.game(sets[0].tolist()).value_kind.name)
        rows, sets = rows[is_quick], sets[is_quick]
        step = max(_MOVES_AT_ONCE // (stop * sets.shape[1]), 1)
        for at in range(0, len(sets), step):
            self.blocks.append(_SetBlock(rows[at:][:step], sets[at:][:step], bool(family.ending)))

    def rows_of(
        self, folder: Folder | None, threads: int, task: _SetBlock | Cousinhood, job: Job
    ) -> tuple[Any, Values, bool]:
        """The task's rows, their values, and whether those rest only on checked files."""
        heaps = self._heaps
        if isinstance(task, _SetBlock):
            from nimcore.kernels.sets.tabulating import tabulate_sets

            found = tabulate_sets(task.sets, heaps.stop, task.is_outcomes)
            return task.rows, found[:, heaps.start :], True
        table = _sequence(next(iter(task)), heaps[-1], folder, threads, job)
        found = np.stack([shifted(table, heaps, shift) for shift in task.values()])
        if table.invalid is not None and (found == table.invalid).any():
            raise BadInput(f"Some of those heaps are no position of {table.game}. Leave it out.")
        if int(found.max()) >> 64:
            raise BadInput(f"The values of {table.game} need more than 64 bits. Leave it out.")
        return [self.rows[game.spec] for game in task], found, table.checked


def _sequence(game: Game, last: int, folder: Folder | None, threads: int, job: Job) -> Table:
    """A table that covers heap `last`. It is kept in the `folder` only if it is worth keeping."""
    bounds = game.bounds(last)
    supply = Supply(folder, threads, lambda *_: job.watch()) if folder else None
    if supply and (known := supply.known(game, bounds)) is not None and known.covers(bounds):
        return known
    trial = job.turn(WORTH_KEEPING if supply else math.inf)
    with suppress(OutOfTime):
        if is_whole(game, bounds):
            quotient = table_quotient(game, bounds, trial)
            return grid_table(game, bounds, trial, quotient, threads=threads)
        run = Run.after(game, threads)
        run.extend(last, trial, until_proved=True)
        if (table := run.table()).covers(bounds):
            return table
    if not supply or job.is_over:
        raise OutOfTime
    return supply.computed(game, bounds)


def compute_many(
    games: Patterns,
    upto: Sizes,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Extend the stored table of each game to `upto`, on all cores. `progress` counts the games.

    It returns the specs of the games whose tables are complete, which are all unless `time` runs
    out. Whatever stops it, it keeps what it has.
    """
    wanted = games_of(games)
    tables = complete_tables(wanted, upto, threads, open_store(store), Job(progress, time))
    done = {table.game for table in tables}
    return [game.spec for game in wanted if game in done]


def complete_tables(
    wanted: list[Game], upto: Sizes, threads: int | None, folder: Folder, job: Job
) -> Iterator[Table]:
    """Compute the games into the store, and give each one's table once it reaches `upto`."""
    executor, done = Executor(threads), 0
    for game in wanted:
        bounds = game.bounds_of_positions(upto)
        if job.seconds == math.inf and not game.summed_terms(len(bounds)):
            check_fits(game, bounds)
    classes = _classes(wanted)
    work = partial(_store_class, upto, folder, max(executor.threads // len(classes), 1), job)
    for tables in _results(executor, work, classes, keeps=True):
        yield from tables
        job.report(done := done + len(tables), len(wanted))


def _store_class(
    upto: Sizes, folder: Folder, threads: int, whole: Job, cousins: Cousinhood, job: Job
) -> list[Table]:
    """The complete tables of the cousins. `whole` has the deadline, and `job` can be cancelled."""
    first, *others = cousins
    bounds, seconds = first.bounds_of_positions(upto), whole.seconds_left
    options: dict[str, Any] = {"store": folder, "progress": lambda *_: job.watch()}
    try:
        time = None if seconds == math.inf else max(seconds, 1e-3)
        table = compute(first, bounds, threads, time=time, **options) if seconds > 0 else None
    except NotKnown:  # A grid raises this when its time runs out.
        if not whole.is_over:
            raise
        return []
    if table is None or not table.holds(bounds):
        return []
    tables = [table]
    for game in others:
        own = folder.find(TABLES, game)
        if not bounds[1:] and (own is None or not own.holds(bounds)):
            values = shifted(table, range(bounds[0] + 1), cousins[game])
            compute_from(Table(game, values, checked=table.checked), folder, job.turn(math.inf))
        job.watch()
        tables.append(compute(game, bounds, threads, **options))
    return tables


def _classes(games: Iterable[Game]) -> list[Cousinhood]:
    """The games by their shared sequence. The first of each class starts with the fewest zeros."""
    classes = []
    for shifts in cousin_classes(games).values():
        least = min(shifts.values())
        classes.append(
            {game: shifts[game] - least for game in sorted(shifts, key=shifts.__getitem__)}
        )
    return classes


def _results(
    executor: Executor, work: Callable[[Task, Job], Result], tasks: Sequence[Task], keeps: bool
) -> Iterator[Result]:
    """Each task's result as it comes.

    If this is stopped, it waits for the tasks under way, so that one that `keeps` its work can.
    """
    running = set[Lock]()

    def watched(task: Task, job: Job) -> Result:
        with (lock := Lock()):
            running.add(lock)
            try:
                job.watch()
                return work(task, job)
            finally:
                running.discard(lock)

    try:
        with closing(executor.map(watched, tasks)) as results:
            yield from (result for _, result in results)
    except KeyboardInterrupt:
        if keeps:
            tell("The work so far is kept in the store. Run again to go on.")
        raise
    finally:
        end = monotonic() + _LAST_SECONDS
        for lock in list(running):
            lock.acquire(timeout=max(end - monotonic(), 0))
