"""`hunt`, for one game or for many."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import Any, TypedDict, Unpack, overload

from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Pace, Progress, tell
from nimcore.base.machine import usable_cores, usable_memory
from nimcore.base.sizes import Size, positive
from nimcore.engine.patterns import games_of
from nimcore.engine.runs import open_store
from nimcore.errors import NimcoreError, NotKnown
from nimcore.games import Game
from nimcore.hunts.campaign_rows import Campaign, CampaignState, HuntRow
from nimcore.hunts.options import Options, read_options, tell_shortage
from nimcore.hunts.running import finished_hunt, hunt_one
from nimcore.hunts.schedule import Schedule, Turn
from nimcore.hunts.turns import run_here, run_on_worker, store_result, with_stored_hunt
from nimcore.storage.file_kinds import HUNTS
from nimcore.storage.folder import Folder, Location
from nimcore.storage.hunt_files import glance_at_hunt
from nimcore.storage.hunt_parts import bytes_on_disk
from nimcore.values.hunts import Hunt, code_of


class HuntKeywords(TypedDict, total=False):
    """The keyword arguments of `hunt`, for its two signatures."""

    store: Location
    time: float | str | None
    prefix: Size | None
    gap: Size | None
    memory: Size | None
    disk: Size | None
    distinct: bool
    jobs: int | None
    scheduler: str | None
    client: Any
    progress: Progress | None
    standing: "Callable[[CampaignState], object] | None"


@overload
def hunt(  # type: ignore[overload-overlap]
    game: str | Game,
    upto: Size | None = ...,
    threads: int | None = ...,
    **keywords: Unpack[HuntKeywords],
) -> Hunt: ...
@overload
def hunt(
    game: Iterable[str | Game],
    upto: Size | None = ...,
    threads: int | None = ...,
    **keywords: Unpack[HuntKeywords],
) -> Campaign: ...
def hunt(
    game: str | Game | Iterable[str | Game],
    upto: Size | None = None,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    prefix: Size | None = None,
    gap: Size | None = None,
    memory: Size | None = None,
    disk: Size | None = None,
    distinct: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    progress: Progress | None = None,
    standing: Callable[[CampaignState], object] | None = None,
) -> Any:
    """Go on with the stored hunt until a period is proved, or heap `upto` or `time` comes.

    One game gives a `Hunt`, whose `period` is None unless it is proved. `prefix` is the least
    number of first values to keep, and `gap` the heaps between waypoints. `memory` and `disk` are
    the budgets, such as "8G". Whatever stops the hunt, it keeps what it has.

    A list, or a pattern of several games, gives a `Campaign`. Its games share the time and the
    budgets, `jobs` at once or on a Dask `client` or `scheduler`. A game that fails has an `error`
    in its row. `progress` is told the games finished, and `standing` more, from any thread.
    """
    games, folder = games_of(game, distinct=distinct), open_store(store)
    options = read_options(upto, threads, prefix, gap, memory, disk)
    jobs = None if jobs is None else positive(jobs, "number of jobs")
    at_once = jobs or (max(usable_cores() // options.threads, 1) if threads else None)
    executor, job = Executor(at_once, scheduler, client), Job(progress, time)
    is_one = len(games) == 1 and isinstance(game, str | Game)
    if is_one and not executor.is_cluster:
        return hunt_one(games[0], folder, options, job)
    if is_one:
        code_of(games[0])
    if executor.is_cluster and not threads:
        options = options._replace(threads=1)
    cores = None if threads or executor.is_cluster else usable_cores()
    rows = _CampaignRun(games, folder, options, executor, job, cores, standing).finish()
    if not is_one:
        return rows
    if rows[0].error:
        raise NimcoreError(rows[0].error)
    if (found := folder.find(HUNTS, games[0])) is None:
        raise NotKnown(f"No worker has begun the hunt of {games[0]}.", "Run again with one free.")
    return found


class _CampaignRun:
    def __init__(
        self,
        games: list[Game],
        folder: Folder,
        options: Options,
        executor: Executor,
        job: Job,
        cores: int | None,
        standing: Callable[[CampaignState], object] | None,
    ) -> None:
        self._games, self._folder, self._options = games, folder, options
        self._executor, self._job, self._standing = executor, job, standing
        paths = {game: folder.file(game, kind=HUNTS) for game in games}
        known = {game: (glance_at_hunt(path), bytes_on_disk(path)) for game, path in paths.items()}
        if not all(glance.is_done(options.stop) for glance, _ in known.values()):
            with folder.writing(folder.path / "campaign"):
                pass  # A store that cannot be written must fail before any work.
        memory = None if executor.is_cluster else options.memory or usable_memory() // 2
        self._schedule = Schedule(known, options, job, memory, cores)
        self._rows: dict[Game, HuntRow] = {}
        self._reached = {game: glance.bounds[0] + 1 for game, (glance, _) in known.items()}
        self._running: dict[str, tuple[int, Pace]] = {}  # The heaps and the pace of each turn.

    def finish(self) -> Campaign:
        here = partial(run_here, self._folder, self._note)
        play: Any = run_on_worker if self._executor.is_cluster else here
        results = self._executor.in_turns(play, self._take, self._job, self._failed, self._end)
        try:
            with closing(results):
                for turn, result in results:
                    self._end(turn, result)
        except KeyboardInterrupt:
            if any(self._reached.values()):
                tell(f"The hunts are kept in {self._folder.path}. Run again to go on.")
            raise
        return Campaign(self._rows.get(game) or self._stored(game) for game in self._games)

    def _take(self, places: int) -> Turn | None:
        """The next turn that needs a worker. Turns that are finished or refused end here."""
        while turn := self._schedule.take(places):
            ready = self._tried(turn, self._prepared, turn)
            if isinstance(ready, Turn):
                self._note(turn.game.spec, self._reached[turn.game])
                return ready
            self._end(turn, ready)
        return None

    def _prepared(self, turn: Turn, folder: Folder) -> Turn | HuntRow:
        code_of(turn.game)
        if not self._executor.is_cluster:
            return turn
        found = finished_hunt(turn.game, folder, turn.options)
        return HuntRow.of(found) if found else with_stored_hunt(turn, folder)

    def _tried(self, turn: Turn, step: Callable[[Any, Folder], Any], given: Any) -> Any:
        try:
            return step(given, self._folder)
        except NimcoreError as error:
            return self._failed(turn, error)

    def _failed(self, turn: Turn, error: Exception) -> HuntRow:
        """The row of a game whose turn failed: the figures of what is stored, and the error."""
        return self._stored(turn.game).failed(error)

    def _end(self, turn: Turn, result: Any) -> None:
        """A turn ends with a row, with None if its game was busy, or with a worker's hunt."""
        is_row = result is None or isinstance(result, HuntRow)
        row: HuntRow | None = result if is_row else self._tried(turn, store_result, result)
        game, goes_on = turn.game, True
        if row is not None:
            self._rows[game], self._reached[game] = row, 0 if row.upto is None else row.upto + 1
            goes_on = not (row.error or row.period) and self._reached[game] < self._options.stop
        held, needs = bytes_on_disk(self._folder.file(game, kind=HUNTS)), row.needs if row else None
        if not self._schedule.end(game, held, goes_on, needs) and row and needs:
            limits = self._options._replace(disk=turn.options.disk)
            tell_shortage(
                game, self._reached[game], needs, self._folder, limits, self._executor.is_cluster
            )
        self._running.pop(game.spec, None)
        self._show()
        self._job.report(len(self._games) - self._schedule.active, len(self._games))

    def _stored(self, game: Game) -> HuntRow:
        """The row of a game that had no turn."""
        try:
            found = self._folder.find(HUNTS, game)
        except NimcoreError as error:
            return HuntRow(game).failed(error)
        return HuntRow.of(found) if found else HuntRow(game)

    def _note(self, spec: str, heaps: int) -> None:
        pace = self._running.get(spec, (0, Pace()))[1]
        pace.note(heaps)
        self._running[spec] = heaps, pace
        self._show()

    def _show(self) -> None:
        if self._standing:
            count, running = len(self._games), self._running.copy().items()
            heaps = {spec: heaps for spec, (heaps, _) in running}
            outlooks = {spec: pace.outlook(self._options.stop) for spec, (_, pace) in running}
            finished, left = count - self._schedule.active, self._job.seconds_left
            self._standing(CampaignState(finished, count, left, heaps, outlooks))
