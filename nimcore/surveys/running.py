"""Running a survey, here or on a cluster, from where the last one stopped."""

import logging
from collections.abc import Iterable
from typing import Any

from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size, positive
from nimcore.engine.runs import Progress
from nimcore.errors import BadInput, TooLarge
from nimcore.games import Game
from nimcore.storage.folder import Folder, Location
from nimcore.studies.sequences import last_heap
from nimcore.studies.textfiles import File
from nimcore.surveys.classes import classes_of
from nimcore.surveys.cluster import check_cluster, connected, run_on_cluster
from nimcore.surveys.gamefiles import read_games
from nimcore.surveys.journal import Journal
from nimcore.surveys.patterns import expand
from nimcore.surveys.rows import Row, Survey
from nimcore.surveys.threads import run_on_threads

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
    cores = thread_count(None if jobs is None else positive(jobs, "number of jobs"))
    check_cluster(scheduler, client)
    wanted = _games(games, from_file)
    journal = Journal(Folder(store), last)
    rows = journal.read(wanted) if resume else {}
    classes = classes_of(game for spec, game in wanted.items() if spec not in rows)

    def finished(found: list[Row]) -> None:
        journal.add(found)
        rows.update((row.game, row) for row in found)
        if progress:
            progress(len(rows), len(wanted))

    if rows:
        _tell(f"{len(rows):,} of {len(wanted):,} games are done already, in {journal.path}.")
    try:
        if classes:
            finished([])  # a store that cannot be written fails before any work
            if scheduler is not None:
                with connected(scheduler) as own:
                    run_on_cluster(classes, last, own, finished)
            elif client is not None:
                run_on_cluster(classes, last, client, finished)
            else:
                run_on_threads(classes, last, cores, finished)
    except KeyboardInterrupt:
        kept = sum(not row.error for row in rows.values())
        _tell(f"Kept {kept:,} of {len(wanted):,} games. Run again to go on.")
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


def _tell(message: str) -> None:
    logging.getLogger("nimcore").warning("%s", message)
