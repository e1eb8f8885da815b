"""The store: a folder of tables, hunts and quotients, with one writer for each file."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeAlias, TypeVar

from nimcore.base.atomic import reporting
from nimcore.base.jobs import tell
from nimcore.base.machine import default_store
from nimcore.base.sizes import positive
from nimcore.base.text import quoted
from nimcore.errors import BadInput, DamagedTable, NotKnown, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage import served_names
from nimcore.storage.hunt_files import is_hunt_file, read_hunt, save_hunt
from nimcore.storage.quotient_files import read_quotient, write_quotient
from nimcore.storage.table_files import glance_table, read_table, write_table
from nimcore.values.advice import command, first_table
from nimcore.values.hunts import Hunt
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

Location: TypeAlias = str | os.PathLike[str] | None
Reader: TypeAlias = Callable[[Path, Game | None], Table]
Opened = TypeVar("Opened")

_TABLE_NAME = re.compile(r"(?P<stem>.+)\.(?P<axes>[0-9]+)d\.h5")
_URL = re.compile(r"(?i)(https?|ftp|file|s3|gs|tcp):/")
_HUNT_SUFFIX, _QUOTIENT_SUFFIX = ".hunt.h5", ".quotient.h5"
_SUBFOLDERS = {_HUNT_SUFFIX: "hunts", _QUOTIENT_SUFFIX: "quotients"}


class Folder:
    """The folder `path`, else $NIMCORE_STORE, else the user's data folder. Reading creates none."""

    def __init__(self, path: Location = None) -> None:
        if path is None:
            path = default_store()
        if isinstance(path, Folder):
            self.path: Path = path.path
            return
        if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
            raise BadInput(f"The store {quoted(path)} is no path. Name a folder.")
        if isinstance(path, str) and path.startswith(served_names.PREFIX):
            path = served_names.store_named(path)
        if _URL.match(os.fspath(path)):
            raise BadInput(
                f"The store {quoted(os.fspath(path))} is an address, and a store is a folder. "
                "`pull` copies a server's tables, and in Python `nimcore.connect` reads them."
            )
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        if os.path.isfile(self.path):
            raise StoreError(f"The store {self.path} is a file. Name a folder.")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"nimcore.Store({str(self.path)!r})"

    def file(self, game: Game, axes: int = 1) -> Path:
        return _path(self.path, game.spec, f".{axes}d.h5")

    def hunt_file(self, game: Game) -> Path:
        return _path(self.path, game.spec, _HUNT_SUFFIX)

    def quotient_file(self, game: Game) -> Path:
        return _path(self.path, game.spec, _QUOTIENT_SUFFIX)

    def files(self) -> list[Path]:
        """Every HDF5 file among the tables, sound or not."""
        return _listing(self.path, ".h5")

    def hunt_files(self) -> list[Path]:
        return _listing(self.path / "hunts", _HUNT_SUFFIX)

    def quotient_files(self) -> list[Path]:
        return _listing(self.path / "quotients", _QUOTIENT_SUFFIX)

    def find(self, game: Game, axes: int = 1, read: Reader = read_table) -> Table | None:
        path = self.file(game, axes)
        with reporting(f"read {path}"):
            if not path.exists():
                return None
        table = read(path, game)
        if table.ndim != axes:
            raise DamagedTable(f"{path} has {table.ndim} axes, not {axes}. Move it away.")
        return table

    def find_hunt(self, game: Game) -> Hunt | None:
        path = self.hunt_file(game)
        return read_hunt(path, game) if os.path.exists(path) else None

    def find_quotient(self, game: Game) -> Quotient | None:
        path = self.quotient_file(game)
        return read_quotient(path, game) if os.path.exists(path) else None

    def load(self, game: str | Game, piles: int | None = None) -> Table:
        """The stored table. `piles` picks one by its number of axes.

        Where a misère game has no table by heap, it gives the outcomes of the stored quotient.
        """

        def find(game: Game, axes: int) -> Table | None:
            if (table := self.find(game, axes)) is not None or axes > 1:
                return table
            quotient = self.find_quotient(game)
            return quotient.outcomes() if quotient else None

        return self.load_by(find, parse_game(game), piles)

    def load_by(
        self, find: Callable[[Game, int], Table | None], game: Game, piles: int | None
    ) -> Table:
        axes = self._only_axes(game) if piles is None else positive(piles, "number of piles")
        if axes <= 64 and (table := find(game, axes)) is not None:
            return table
        kind = "" if axes == 1 else f" with {axes} piles"
        advice = first_table(game, self.path, axes)
        raise NotKnown(f"The store {self.path} has no table of {game}{kind}. {advice}")

    def tables(self) -> list[Table]:
        """Every table that opens. A warning names each file that does not."""
        tables, problems = self.inventory()
        for problem in problems:
            tell(problem)
        return tables

    def inventory(self) -> tuple[list[Table], list[StoreError]]:
        """The tables that open, and the error of each file that does not. None is held open."""
        problems: list[StoreError] = []
        tables = inventory(self.files(), partial(self.open, read=glance_table), problems.append)
        return sorted(tables, key=lambda table: (table.game.spec, table.ndim)), problems

    def open(self, path: Path, game: Game | None = None, read: Reader = read_table) -> Table:
        """The table in one of `files`, which must have the name that its game gives it."""
        try:
            table = read(path, game)
        except DamagedTable:
            if is_hunt_file(path):
                raise StoreError(self.misplaced_hunt(path)) from None
            raise
        _check_name(path, self.file(table.game, table.ndim))
        return table

    def misplaced_hunt(self, path: Path) -> str:
        return (
            f"{path} is a hunt, and the store finds hunts only in its folder `hunts`. "
            f"Put it there with: {command('import', None, path, store=self.path)}"
        )

    def open_hunt(self, path: Path, game: Game | None = None) -> Hunt:
        hunt = read_hunt(path, game)
        _check_name(path, self.hunt_file(hunt.game))
        return hunt

    def open_quotient(self, path: Path, game: Game | None = None) -> Quotient:
        quotient = read_quotient(path, game)
        _check_name(path, self.quotient_file(quotient.game))
        return quotient

    def work_file(self, path: Path, suffix: str) -> Path:
        """Where the writer of `path` keeps its lock, draft and scratch."""
        return self.path / ".work" / f"{path.stem}.{suffix}"

    @contextmanager
    def writing(self, path: Path) -> Iterator[None]:
        """Be the only writer of `path`, waiting for another to finish."""
        from filelock import FileLock, Timeout

        lock_file = self.work_file(path, "lock")
        with reporting(f"write to the store {self.path}"):
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(lock_file)
            try:
                lock.acquire(timeout=0)
            except Timeout:
                tell(f"Waiting for another writer of {path}.")
                lock.acquire()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def writing_if_free(self, path: Path) -> Iterator[bool]:
        """As `writing`, but it gives False if that would wait or fail."""
        from filelock import FileLock

        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.work_file(path, "lock"), timeout=0))
                is_free = True
            except OSError:  # a timeout is one
                is_free = False
            yield is_free

    def publish(self, table: Table) -> Table:
        """Replace the stored table. The caller is its writer."""
        path = self.file(table.game, table.ndim)
        write_table(table, path, self.work_file(path, "draft"))
        return read_table(path, table.game)

    def publish_hunt(self, hunt: Hunt, goes_on: bool = False) -> Hunt:
        """Replace the stored hunt, as `save_hunt` does. The caller is its writer."""
        path = self.hunt_file(hunt.game)
        with reporting(f"write {path}"):
            path.parent.mkdir(exist_ok=True)
        return save_hunt(hunt, path, self.work_file(path, "draft"), goes_on)

    def publish_quotient(self, quotient: Quotient) -> Quotient:
        """Replace the stored quotient. The caller is its writer, and has verified it."""
        path = self.quotient_file(quotient.game)
        with reporting(f"write {path}"):
            path.parent.mkdir(exist_ok=True)
        write_quotient(quotient, path, self.work_file(path, "draft"))
        return read_quotient(path, quotient.game)

    def _only_axes(self, game: Game) -> int:
        if os.path.exists(self.file(game)):
            return 1
        names = (_TABLE_NAME.fullmatch(path.name) for path in self.files())
        stem = file_stem(game)
        choices = sorted(int(name["axes"]) for name in names if name and name["stem"] == stem)
        if len(choices) > 1:
            raise BadInput(
                f"{game} has tables for {choices} piles. Pick one with piles= or --piles."
            )
        return choices[0] if choices else 1


def inventory(
    paths: list[Path], read: Callable[[Path], Opened], problem: Callable[[StoreError], object]
) -> Iterator[Opened]:
    """What `read` makes of each file. `problem` is given the error of each that does not open."""
    for path in paths:
        try:
            yield read(path)
        except StoreError as error:
            problem(error)


def file_stem(game: Game) -> str:
    return _stem(game.spec)


def _listing(folder: Path, suffix: str) -> list[Path]:
    with reporting(f"read the store {folder}"):
        names = os.listdir(folder) if folder.is_dir() else []
    return [folder / name for name in sorted(names) if name.endswith(suffix)]


def _check_name(path: Path, proper: Path) -> None:
    if path != proper:
        raise StoreError(f"{path} is not found by its game. Rename it {proper.name}.")


@lru_cache(maxsize=1024)  # hashing a name takes as long as a lookup
def _path(folder: Path, spec: str, suffix: str) -> Path:
    return folder / _SUBFOLDERS.get(suffix, "") / (_stem(spec) + suffix)


def _stem(spec: str) -> str:
    """A name that any disk takes. The hash keeps specs apart that read alike or are cut short."""
    readable = re.sub(r"[^a-z0-9.]+", "-", spec.lower())[:48].strip(".-")
    return f"{readable}-{hashlib.sha256(spec.encode()).hexdigest()[:16]}"
