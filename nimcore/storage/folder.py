"""The store: a folder of tables, hunts and quotients, with one writer for each file."""

import errno
import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from nimcore.base.atomic import replacing, reporting, write_pieces
from nimcore.base.jobs import tell
from nimcore.base.machine import default_store
from nimcore.base.text import quoted
from nimcore.errors import BadInput, DamagedTable, StoreError
from nimcore.games import Game, parse_spec
from nimcore.storage import served_names
from nimcore.storage.file_kinds import KINDS, TABLES, FileKind, Held, kind_meant
from nimcore.storage.images import Image
from nimcore.storage.index import Index
from nimcore.storage.other_rules import is_set_aside, note_as_made
from nimcore.values.advice import command
from nimcore.values.holdings import Holding, Span
from nimcore.values.hunts import Hunt, Replayer

Location: TypeAlias = str | os.PathLike[str] | None
Opened = TypeVar("Opened")

_TABLE_NAME = re.compile(r"(?P<stem>.+)\.(?P<axes>[0-9]+)d\.h5")
_URL = re.compile(r"(?i)(https?|ftp|file|s3|gs|tcp):/")
# Other accounts that may write to the store must be able to open its locks.
_LOCK_MODE = 0o666


class Busy(StoreError):
    """Another program is the writer of a file."""


class Overtaken(StoreError):
    """Another program has stored more than was to be published."""


class Folder:
    """The folder `path`, else $NIMCORE_STORE, else the user's data folder. Reading creates none.

    Each hunt that it opens gets the `replayer`, without which a hunt gives only its prefix.
    """

    def __init__(self, path: Location = None, replayer: Replayer | None = None) -> None:
        self.replayer = replayer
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

    def file(self, game: Game, axes: int = 1, kind: FileKind[Any] = TABLES) -> Path:
        return _path(self.path, kind.subfolder, game.spec, kind.suffix, axes)

    def place(self, held: Holding) -> Path:
        return self.file(held.game, len(held.bounds), KINDS[held.noun])

    def files(self, *kinds: FileKind[Any]) -> list[Path]:
        """The files of `kinds`, or of all kinds, sound or not. The parts of hunts are left out."""
        found = []
        for kind in kinds or KINDS.values():
            folder = self.path / kind.subfolder
            with reporting(f"read the store {folder}"):
                names = os.listdir(folder) if folder.is_dir() else []
            ending = kind.suffix if kind.subfolder else ".h5"
            found += [folder / name for name in sorted(names) if name.endswith(ending)]
        return found

    def kind_at(self, path: Path) -> FileKind[Any]:
        """What one of `files` should hold, going by its folder."""
        subfolder = "" if path.parent == self.path else path.parent.name
        return next(kind for kind in KINDS.values() if kind.subfolder == subfolder)

    def axes_stored(self, game: Game) -> list[int]:
        """The number of axes of each of the game's tables."""
        names = (_TABLE_NAME.fullmatch(path.name) for path in self.files(TABLES))
        stem = file_stem(game.spec)
        return sorted(int(name["axes"]) for name in names if name and name["stem"] == stem)

    def games_by_heap(self, problem: Callable[[StoreError], object]) -> list[Game]:
        """The games with a table of one axis, a hunt or a quotient, in order of spec."""
        endings = tuple(kind.suffix.format(1) for kind in KINDS.values())
        paths = [path for path in self.files() if path.name.endswith(endings)]
        entries = Index(self.path).entries(paths, self.glance, problem).values()
        return [parse_spec(spec) for spec in sorted({entry.record["game"] for entry in entries})]

    def find(self, kind: FileKind[Held], game: Game, axes: int = 1) -> Held | None:
        """The game's stored table, hunt or quotient, read afresh."""
        path = self.file(game, axes, kind)
        with reporting(f"read {path}"):
            if not path.exists():
                return None
        held = self.read(path, kind, game)
        if len(held.bounds) != axes:
            cause = f"has {len(held.bounds)} axes, not {axes}."
            raise DamagedTable(cause, "Move it away.", path=path)
        return None if is_set_aside(held, game, self.path) else held

    def read(
        self, path: Path, kind: FileKind[Held], game: Game | None = None, is_glance: bool = False
    ) -> Held:
        """What a file holds, wherever it lies."""
        held = kind.read(path, game, is_glance)
        return replace(held, replayer=self.replayer) if isinstance(held, Hunt) else held

    def open(self, path: Path, game: Game | None = None, is_glance: bool = False) -> Holding:
        """What one of `files` holds. It must have the name that its game gives it."""
        kind = self.kind_at(path)
        try:
            held: Holding = self.read(path, kind, game, is_glance)
        except DamagedTable:
            if (meant := kind_meant(path)).subfolder not in ("", kind.subfolder):
                raise self.misplaced(path, meant) from None
            raise
        if path != (proper := self.place(held)):
            raise StoreError("is not found by its game.", f"Rename it {proper.name}.", path=path)
        return held

    def glance(self, path: Path) -> Holding:
        """Open one of `files` for a moment. A table's values wait until they are read."""
        return self.open(path, None, is_glance=True)

    def misplaced(self, path: Path, kind: FileKind[Any]) -> StoreError:
        return StoreError(
            f"is a {kind.noun}, and the store finds {kind.subfolder} only in its folder "
            f"`{kind.subfolder}`.",
            f"Put it there with: {command('import', None, path, store=self.path)}",
            path=path,
        )

    def work_file(self, path: Path, suffix: str) -> Path:
        """Where the writer of `path` keeps its lock, draft and scratch."""
        return self.path / ".work" / f"{path.stem}.{suffix}"

    @contextmanager
    def writing(self, path: Path, waits: bool = True) -> Iterator[None]:
        """Be the only writer of `path`. If there is another, wait for it or raise `Busy`."""
        from filelock import FileLock, SoftFileLock, Timeout

        def hold(lock: Any, advice: str = "") -> None:
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                if not waits:
                    raise Busy(f"Another program is writing {path}.", advice.strip()) from None
                tell(f"Waiting for another writer of {path}.{advice}")
                held.enter_context(lock.acquire())

        lock_file = self.work_file(path, "lock")
        with ExitStack() as held:
            with reporting(f"write to the store {self.path}"):
                lock_file.parent.mkdir(parents=True, exist_ok=True)
                try:
                    # The library's own fallback would delete the file of the lock's holder.
                    hold(FileLock(lock_file, mode=_LOCK_MODE, fallback_to_soft=False))
                except OSError as error:
                    if error.errno != errno.ENOSYS:
                        raise
                    # This disk has no locks, so the writer is whoever has created the marker.
                    marker = self.work_file(path, "soft-lock")
                    advice = f" If that program has died on another machine, delete {marker}."
                    hold(SoftFileLock(marker, mode=_LOCK_MODE), advice)
            yield

    def publish(self, held: Held, goes_on: bool = False) -> Held:
        """Replace the stored holding, and return it as it is stored. The caller is its writer.

        Raises `Overtaken` rather than lose anything, which only a lock that fails could lead to.
        """
        kind, path = KINDS[held.noun], self.place(held)

        def write(image: Image) -> None:
            with replacing(path, self.work_file(path, "draft")) as file:
                write_pieces(file, image.pieces())
                new, old = Span.of(held), self.span(kind, path)
                if old and not new.includes(old) and new.proved <= old.proved:
                    raise Overtaken(f"Another program has stored more in {path}.", "Run again.")

        with reporting(f"write {path}"):
            path.parent.mkdir(exist_ok=True)
        stored: Held
        if kind.save:
            stored = kind.save(held, path, write, goes_on)
        else:
            write(kind.image(held))
            stored = self.read(path, kind, held.game)
        if not goes_on:
            Index(self.path).add(path, stored)
            note_as_made(stored)
        return stored

    def span(self, kind: FileKind[Any], path: Path) -> Span | None:
        """How far a file claims to go; None if it is absent or damaged. No value is read."""
        with reporting(f"read {path}"), suppress(DamagedTable):
            if path.exists():
                with kind.envelope.open(path, None) as contents:
                    return kind.span(contents)
        return None


def inventory(
    paths: Iterable[Path], read: Callable[[Path], Opened], problem: Callable[[StoreError], object]
) -> Iterator[Opened]:
    """What `read` makes of each file. `problem` is given the error of each that does not open."""
    for path in paths:
        try:
            yield read(path)
        except StoreError as error:
            problem(error)


@lru_cache(maxsize=1024)  # Hashing a name takes as long as a lookup.
def _path(folder: Path, subfolder: str, spec: str, suffix: str, axes: int) -> Path:
    return folder / subfolder / (file_stem(spec) + suffix.format(axes))


def file_stem(spec: str) -> str:
    """A name that any disk takes. The hash keeps specs apart that read alike or are cut short."""
    readable = re.sub(r"[^a-z0-9.]+", "-", spec.lower())[:48].strip(".-")
    return f"{readable}-{hashlib.sha256(spec.encode()).hexdigest()[:16]}"
