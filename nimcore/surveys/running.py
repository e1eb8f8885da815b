"""Running a survey, here or on a cluster, from where the last one stopped."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import Any

from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.sizes import Size, positive
from nimcore.base.textfiles import File
from nimcore.engine.supply import last_heap
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.storage.folder import Folder, Location
from nimcore.surveys.classes import GameClass, classes_of, survey_class
from nimcore.surveys.gamefiles import read_games
from nimcore.surveys.journal import Journal
from nimcore.surveys.patterns import expand
from nimcore.surveys.rows import Row, Survey

DEFAULT_UPTO = 1 << 16
MAX_UPTO = 1 << 48


def survey(
    games: str | Game | Iterable[str | Game] = (),
    upto: Size = DEFAULT_UPTO,
    *,
    from_file: File | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    store: Location = None,
    resume: bool = True,
    progress: Progress | None = None,
) -> Survey:
    """A row for each game, computed until its period is proved or heap `upto` is reached.

    `games` are specs and patterns: `0.???`, `subsets:1-10`. They run on `jobs` cores, or on a
    Dask `client` or `scheduler`. Finished rows are kept in the store and are not computed again,
    unless `resume` is False. `progress` is told the games done and wanted.
    """
    last = last_heap(upto)
    if last > MAX_UPTO:
        raise TooLarge("A survey may go to heap 2^48, which is past any memory. Lower --upto.")
    cores = None if jobs is None else positive(jobs, "number of jobs")
    executor, job = Executor(cores, scheduler, client), Job(progress)
    wanted = _games(games, from_file)
    journal = Journal(Folder(store), last)
    rows = journal.read(wanted) if resume else {}
    classes = classes_of(game for spec, game in wanted.items() if spec not in rows)

    def finished(found: list[Row]) -> None:
        journal.add(found)
        rows.update((row.game, row) for row in found)
        job.report(len(rows), len(wanted))

    if rows:
        tell(f"{len(rows):,} of {len(wanted):,} games are done already, in {journal.path}.")
    try:
        if classes:
            finished([])  # a store that cannot be written fails before any work
            threads = 1 if executor.is_cluster else max(executor.threads // len(classes), 1)
            work = partial(survey_class, upto=last, threads=threads)
            with closing(executor.map(work, classes, GameClass.failed)) as results:
                for _, found in results:
                    finished(found)
    except KeyboardInterrupt:
        kept = sum(not row.error for row in rows.values())
        tell(f"Kept {kept:,} of {len(wanted):,} games. Run again to go on.")
        raise
    return Survey(rows[spec] for spec in wanted)


def _games(given: str | Game | Iterable[str | Game], file: File | None) -> dict[str, Game]:
    """The games by spec, in their order."""
    patterns = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    games = [game for pattern in patterns for game in expand(pattern)]
    games += [] if file is None else read_games(file)
    if not games:
        raise BadInput(
            "No game given. Name some, as in 0.77 '0.??' subsets:1-5, or a file of them."
        )
    return {game.spec: game for game in games}
