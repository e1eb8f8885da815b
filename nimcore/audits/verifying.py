"""Checking the tables, hunts and quotients of a store, each file by itself."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias, cast

from nimcore.audits.deep import check_by_definition
from nimcore.audits.quotients import check_quotient, check_table_by
from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.sizes import Size, seconds, size
from nimcore.errors import BadInput, DamagedTable, NotKnown, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.custom import RulesAbsent
from nimcore.hunts.checking import check_sound_hunt
from nimcore.storage.folder import Folder, Location, file_stem
from nimcore.storage.holdings import Holding, Kind, kind_at, kind_of, read_any, stored_files
from nimcore.storage.hunt_files import is_hunt_file, read_hunt
from nimcore.storage.table_files import check_table, read_table
from nimcore.values.advice import first_table
from nimcore.values.hunts import Hunt
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

DEEP_SECONDS = 20.0

Named: TypeAlias = str | Game | os.PathLike[str]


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
    games: Named | Iterable[Named] | None = None,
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
    """Check the stored tables, hunts and quotients of `games`, or all of them. A path among
    `games` names a file, wherever it lies.

    `deep` also recomputes values by independent code. A table gets `time` (20 s), and what does
    not fit is sampled from `seed`. A hunt is checked whole unless `time` is given, on `threads` or
    on a Dask `client` or `scheduler`; a check that stops goes on the next time. A quotient is
    proved whole. `checked` is given each result as it comes. At the end, `DamagedTable` names
    every file that failed, unless `strict` is False.
    """
    folder, seed = Folder(store), size(seed, "seed")
    allowed = DEEP_SECONDS if time is None else seconds(time)
    executor = Executor(threads, scheduler, client)
    if not deep and (time, scheduler, client) != (None, None, None):
        raise BadInput("A time or a cluster is for a deep check. Add --deep.")
    files, checks = list(_files(games, folder)), []

    def check_table_file(path: Path, table: Table) -> Check:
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

    def check_hunt_file(path: Path, hunt: Hunt) -> Check:
        summary, job = "a hunt; it matches its checksum and is consistent", Job(progress, time)
        found = check_sound_hunt(hunt, summary, deep, executor, job, seed, folder)
        return Check(path, hunt.game.spec, True, found.summary, hunt.count, found.recomputed)

    def check_quotient_file(path: Path, quotient: Quotient) -> Check:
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

    checkers: dict[Kind, Callable[[Path, Any], Check]]
    checkers = {"table": check_table_file, "hunt": check_hunt_file, "quotient": check_quotient_file}
    for path, game, is_stored in files:
        try:
            held = _open_stored(folder, path, game) if is_stored else _open_anywhere(path)
            checks.append(checkers[kind_of(held)](path, held))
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


def _open_stored(folder: Folder, path: Path, game: Game | None) -> Holding:
    """A sound hunt among the tables is no damage, though the store cannot use it there."""
    if (kind := kind_at(folder, path)) != "table":
        return (folder.open_hunt if kind == "hunt" else folder.open_quotient)(path, game)
    if not is_hunt_file(path):
        return folder.open(path, game)
    hunt = read_hunt(path)
    tell(folder.misplaced_hunt(path))
    return hunt


def _open_anywhere(path: Path) -> Holding:
    held = read_any(path)
    return read_table(path) if isinstance(held, Table) else held  # mapped, for the kernels


def _file_named(given: object) -> Path | None:
    """A spec stays one, even if a file has its name."""
    if isinstance(given, str) and not given.lower().endswith((".h5", ".hdf5")):
        with suppress(BadInput):
            parse_game(given)
            return None
        if not os.path.exists(given) and os.sep not in given.partition(":")[0]:
            return None
    if not isinstance(given, str | os.PathLike):
        return None
    path = Path(os.path.abspath(os.path.expanduser(given)))
    if os.path.isdir(path):
        raise BadInput(f"{path} is a folder. Name a file in it, or check a store with --store.")
    if not os.path.exists(path):
        raise BadInput(f"There is no file {path}. Check the name.")
    return path


def _files(
    given: Named | Iterable[Named] | None, folder: Folder
) -> Iterator[tuple[Path, Game | None, bool]]:
    """Each file, the game that it was asked for by, and whether it is one of the store's."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [] if given is None else [given]
    wanted = dict.fromkeys(_file_named(one) or parse_game(cast(str, one)) for one in given)
    stored = cache(partial(stored_files, folder))
    if not wanted:
        yield from ((path, None, True) for path in stored())
    for game in wanted:
        if isinstance(game, Path):
            yield game, None, False
            continue
        own = [path for path in stored() if path.name.startswith(f"{file_stem(game)}.")]
        if not own:
            raise NotKnown(
                f"The store {folder.path} has no table, hunt or quotient of {game} to check. "
                + first_table(game, folder.path)
            )
        yield from ((path, game, True) for path in own)
