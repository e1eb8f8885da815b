"""Checking the tables, hunts and quotients of a store, each file by itself."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, cast

from nimcore.audits.auditor import Auditor
from nimcore.base.atomic import reporting
from nimcore.base.executors import Executor
from nimcore.base.jobs import Progress, tell
from nimcore.base.sizes import Size, seconds, size
from nimcore.engine.runs import open_store
from nimcore.errors import BadInput, DamagedTable, NotKnown, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.file_kinds import kind_meant
from nimcore.storage.folder import Folder, Location, file_stem
from nimcore.storage.open_files import Stamp, stamp
from nimcore.values.advice import first_table
from nimcore.values.holdings import Holding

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

    `deep` also recomputes values by independent code. For a table that takes 20 s, with a sample
    drawn from `seed`, and then the fast kernels compute all of it again. A hunt is checked whole,
    on `threads` or on a Dask `client` or `scheduler`, and so is a quotient. `time` limits each of
    these steps, and a check that stops goes on the next time. An unchecked file that passes whole
    loses that mark.

    `checked` is given each result as it comes. At the end, `DamagedTable` names every file that
    failed, unless `strict` is False.
    """
    folder, seed = open_store(store), size(seed, "seed")
    time = None if time is None else seconds(time)
    executor = Executor(threads, scheduler, client)
    if not deep and (time, scheduler, client) != (None, None, None):
        raise BadInput("A time or a cluster is for a deep check. Add --deep.")
    auditor, checks = Auditor(folder, executor, deep, deep, progress, time, seed), []
    for path, game, is_stored in list(_files(games, folder)):
        try:
            checks.append(_check(path, game, is_stored, auditor))
        except StoreError as fault:
            checks.append(Check(path, game.spec if game else None, False, str(fault)))
        if checked:
            checked(checks[-1])
    if strict and (faults := [check.summary for check in checks if not check.ok]):
        raise DamagedTable("\n".join(faults))
    return checks


def _check(path: Path, game: Game | None, is_stored: bool, auditor: Auditor) -> Check:
    folder, kind = auditor.folder, kind_meant(path)
    with reporting(f"read {path}"):
        version = stamp(path.stat())
    # A sound hunt among the tables is no damage, though the store cannot use it there.
    is_misplaced = is_stored and kind.subfolder not in ("", folder.kind_at(path).subfolder)
    is_in_place = is_stored and not is_misplaced
    held = folder.open(path, game) if is_in_place else folder.read(path, kind)
    if is_misplaced:
        tell(folder.misplaced(path, kind))
    audit = auditor.check(held)
    summary = audit.summary
    if not held.checked:
        is_cleared = audit.is_whole and is_in_place and _mark_checked(held, version, folder)
        summary += "; it now counts as checked" if is_cleared else "; it stays unchecked"
    return Check(path, held.game.spec, True, summary, audit.values, audit.recomputed)


def _mark_checked(held: Holding, version: Stamp, folder: Folder) -> bool:
    """Store the holding again without its mark, unless its file has changed during the check."""
    path = folder.place(held)
    try:
        with folder.writing(path, waits=False), reporting(f"read {path}"):
            if is_same := stamp(path.stat()) == version:
                folder.publish(held.marked(True))
            return is_same
    except StoreError as error:
        tell(error)
        return False


def _file_named(given: object) -> Path | None:
    """The file that `given` names; None for a spec, even if a file has the same name."""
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
    stored = cache(folder.files)
    if not wanted:
        yield from ((path, None, True) for path in stored())
    for game in wanted:
        if isinstance(game, Path):
            yield game, None, False
            continue
        own = [path for path in stored() if path.name.startswith(f"{file_stem(game.spec)}.")]
        if not own:
            raise NotKnown(
                f"The store {folder.path} has no table, hunt or quotient of {game} to check. "
                + first_table(game, folder.path)
            )
        yield from ((path, game, True) for path in own)
