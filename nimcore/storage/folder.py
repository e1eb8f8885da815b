"""The store: a folder of table files, with one writer for each table."""

import hashlib
import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from shlex import quote
from typing import TypeAlias

from nimcore.base.atomic import reporting
from nimcore.base.sizes import positive
from nimcore.base.text import quoted
from nimcore.errors import BadInput, DamagedTable, NotKnown, StoreError
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.storage.table_files import read_table, write_table
from nimcore.values.tables import Table

Location: TypeAlias = str | os.PathLike[str] | None

_TABLE_NAME = re.compile(r"(?P<stem>.+)\.(?P<axes>[0-9]+)d\.h5")

_TABLES_KEPT_OPEN = 16
_opened: dict[str, tuple[tuple[int, ...], Table | None]] = {}


class Folder:
    """The folder `path`, else $NIMCORE_STORE, else the user's data folder. Reading creates none."""

    def __init__(self, path: Location = None) -> None:
        if path is None:
            path = os.environ.get("NIMCORE_STORE") or _user_data_folder()
        if isinstance(path, Folder):
            self.path: Path = path.path
            return
        if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in str(path):
            raise BadInput(f"The store {quoted(path)} is no path. Name a folder.")
        self.path = Path(os.path.abspath(os.path.expanduser(path)))
        if os.path.isfile(self.path):
            raise StoreError(f"The store {self.path} is a file. Name a folder.")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"nimcore.Store({str(self.path)!r})"

    def file(self, game: Game, axes: int = 1) -> Path:
        return Path(_table_path(str(self.path), game.spec, axes))

    def files(self) -> list[Path]:
        """Every HDF5 file in the folder, sound or not."""
        with reporting(f"read the store {self.path}"):
            names = os.listdir(self.path) if self.path.exists() else []
        return [self.path / name for name in sorted(names) if name.endswith(".h5")]

    def find(self, game: Game, axes: int = 1) -> Table | None:
        path = self.file(game, axes)
        with reporting(f"read {path}"):
            if not path.exists():
                return None
        table = read_table(path, game)
        if table.values.ndim != axes:
            raise DamagedTable(f"{path} has {table.values.ndim} axes, not {axes}. Move it away.")
        return table

    def current(self, game: Game, axes: int = 1) -> Table | None:
        """As `find`, but a file that has not changed since the last call is not opened again."""
        path = _table_path(str(self.path), game.spec, axes)
        try:
            status = os.stat(path)
        except FileNotFoundError:
            _opened.pop(path, None)
            return None
        except OSError:
            return self.find(game, axes)
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        opened_at, table = _opened.get(path, (None, None))
        if opened_at != stamp:
            table = self.find(game, axes)
            if len(_opened) >= _TABLES_KEPT_OPEN:
                _opened.clear()
            _opened[path] = stamp, table
        return table

    def load(self, game: str | Game, piles: int | None = None) -> Table:
        """The stored table. `piles` picks one by its number of axes."""
        game = parse_game(game)
        axes = self._only_axes(game) if piles is None else positive(piles, "number of piles")
        table = self.find(game, axes) if axes <= 64 else None
        if table is None:
            upto = "1000" if axes == 1 else ",".join(["10"] * min(axes, 8))
            kind = "" if piles is None or axes == 1 else f" with {axes} piles"
            raise NotKnown(
                f"The store {self.path} has no table of {game}{kind}. "
                f"Make one with: nimcore compute {quote(game.spec)} --upto {upto}"
            )
        return table

    def tables(self) -> list[Table]:
        """Every table that opens. A warning names each file that does not."""
        tables, problems = self.inventory()
        for problem in problems:
            logging.getLogger("nimcore").warning("%s", problem)
        return tables

    def inventory(self) -> tuple[list[Table], list[StoreError]]:
        """The tables that open, and the error of each file that does not."""
        tables, problems = [], []
        for path in self.files():
            try:
                tables.append(self.open(path))
            except StoreError as problem:
                problems.append(problem)
        return sorted(tables, key=lambda table: (table.game.spec, table.values.ndim)), problems

    def open(self, path: Path, game: Game | None = None) -> Table:
        """The table in one of `files`, which must have the name that its game gives it."""
        table = read_table(path, game)
        if path != (home := self.file(table.game, table.values.ndim)):
            raise StoreError(f"{path} is not found by its game. Rename it {home.name}.")
        return table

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
                logging.getLogger("nimcore").warning("Waiting for another writer of %s.", path)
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
        path = self.file(table.game, table.values.ndim)
        _opened.pop(str(path), None)  # Windows cannot replace a file that is mapped
        write_table(table, path, self.work_file(path, "draft"))
        return read_table(path, table.game)

    def _only_axes(self, game: Game) -> int:
        if os.path.exists(self.file(game)):
            return 1
        names = (_TABLE_NAME.fullmatch(path.name) for path in self.files())
        stem = file_stem(game)
        choices = sorted(int(name["axes"]) for name in names if name and name["stem"] == stem)
        if len(choices) > 1:
            raise BadInput(f"{game} has tables for {choices} piles. Pick one with piles=.")
        return choices[0] if choices else 1


def file_stem(game: Game) -> str:
    return _stem(game.spec)


@lru_cache(maxsize=64)
def _table_path(folder: str, spec: str, axes: int) -> str:
    return os.path.join(folder, f"{_stem(spec)}.{axes}d.h5")


def _stem(spec: str) -> str:
    """A name that any disk takes. The hash keeps specs apart that read alike or are cut short."""
    readable = re.sub(r"[^a-z0-9.]+", "-", spec.lower())[:48].strip(".-")
    return f"{readable}-{hashlib.sha256(spec.encode()).hexdigest()[:16]}"


def _user_data_folder() -> str:
    from platformdirs import user_data_dir

    return user_data_dir("nimcore", appauthor=False)
