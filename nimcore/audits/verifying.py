"""Checking the tables, hunts and quotients of a store, each file by itself."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nimcore.audits.deep import check_by_definition
from nimcore.audits.quotients import check_quotient, check_table_by
from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress
from nimcore.base.sizes import Size, seconds, size
from nimcore.errors import BadInput, DamagedTable, NotKnown, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.custom import RulesAbsent
from nimcore.hunts.checking import check_sound_hunt
from nimcore.storage.folder import Folder, Location, file_stem
from nimcore.storage.table_files import check_table
from nimcore.values.advice import first_table
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

DEEP_SECONDS = 20.0


@dataclass(frozen=True)
class Check:
    """One file. `summary` says what was checked, or what is wrong.

    `recomputed` of its `values` were checked against the definition. A file that does not open
    has no `game`, unless one was asked for.
    """

    path: Path
    game: str | None
    ok: bool
    summary: str
    values: int | None = None
    recomputed: int = 0


def verify(
    games: str | Game | Iterable[str | Game] | None = None,
    deep: bool = False,
    threads: int | None = None,
    *,
    store: Location = None,
    time: float | str | None = None,
    seed: Size = 0,
    scheduler: str | None = None,
    client: Any = None,
    strict: bool = True,
    progress: Progress | None = None,
    checked: Callable[[Check], object] | None = None,
) -> list[Check]:
    """Check the stored tables, hunts and quotients of `games`, or all of them.

    `deep` also recomputes values by independent code. A table gets `time` (20 s), and what does
    not fit is sampled from `seed`. A hunt is replayed whole, on `threads` or on a Dask `client`
    or `scheduler`, and a quotient is proved whole. `checked` is given each result as it comes. At
    the end, `DamagedTable` names every file that failed, unless `strict` is False.
    """
    folder, seed = Folder(store), size(seed, "seed")
    allowed = DEEP_SECONDS if time is None else seconds(time)
    executor = Executor(threads, scheduler, client)
    if not deep and (time, scheduler, client) != (None, None, None):
        raise BadInput("A time or a cluster is for a deep check. Add --deep.")
    files, checks = list(_files(games, folder)), []

    def check_table_file(path: Path, game: Game | None) -> Check:
        table = folder.open(path, game)
        check_table(table)
        count, summary = 0, "it matches its checksum"
        summary += ", and its values prove its period" if table.period else ""
        if deep and (quotient := _sound_quotient(folder, table)):
            check_table_by(quotient, table)
            count = table.size
            summary += (
                f"; all {count:,} values were recomputed from a quotient that the rules prove"
            )
        elif deep:
            count, which = check_by_definition(table, allowed, seed, executor.threads, progress)
            summary += f"; {which}"
        return Check(path, table.game.spec, True, summary, table.values.size, count)

    def check_hunt_file(path: Path, game: Game | None) -> Check:
        hunt, summary = (
            folder.open_hunt(path, game),
            "a hunt; it matches its checksum and is consistent",
        )
        summary = check_sound_hunt(hunt, summary, deep, executor, Job(progress)).summary
        return Check(path, hunt.game.spec, True, summary, hunt.count, hunt.count if deep else 0)

    def check_quotient_file(path: Path, game: Game | None) -> Check:
        quotient = folder.open_quotient(path, game)
        count, summary = 0, "a quotient; it matches its checksum"
        summary += ", and its classes prove its period" if quotient.period else ""
        if deep:
            try:
                check_quotient(quotient, Job(progress))
                count = quotient.upto + 1
                summary += "; the rules prove its outcome for every sum of its heaps"
            except RulesAbsent:
                summary += "; no outcome was checked, since the game's own rules were not given"
        return Check(path, quotient.game.spec, True, summary, quotient.upto + 1, count)

    in_folders = {"hunts": check_hunt_file, "quotients": check_quotient_file}
    for path, game in files:
        check = check_table_file if path.parent == folder.path else in_folders[path.parent.name]
        try:
            checks.append(check(path, game))
        except StoreError as fault:
            checks.append(Check(path, game.spec if game else None, False, str(fault)))
        if checked:
            checked(checks[-1])
    if strict and (faults := [check.summary for check in checks if not check.ok]):
        raise DamagedTable("\n".join(faults))
    return checks


def _sound_quotient(folder: Folder, table: Table) -> Quotient | None:
    """One that covers a table of misère sums, which search could check only the start of."""
    if table.game.by_heap and table.ndim == 1:
        return None
    with suppress(StoreError, RulesAbsent):  # its own check tells of that
        quotient = folder.find_quotient(table.game)
        if quotient and quotient.covers(max(table.bounds)):
            check_quotient(quotient)
            return quotient
    return None


def _files(
    games: str | Game | Iterable[str | Game] | None, folder: Folder
) -> Iterator[tuple[Path, Game | None]]:
    if isinstance(games, str) or not isinstance(games, Iterable):
        games = [] if games is None else [games]
    wanted = dict.fromkeys(map(parse_game, games))
    paths = folder.files() + folder.hunt_files() + folder.quotient_files()
    if not wanted:
        yield from ((path, None) for path in paths)
    for game in wanted:
        own = [path for path in paths if path.name.startswith(f"{file_stem(game)}.")]
        if not own:
            raise NotKnown(
                f"The store {folder.path} has no table, hunt or quotient of {game} to check. "
                + first_table(game, folder.path)
            )
        yield from ((path, game) for path in own)
