"""Taking files into the store: each is compared, checked, and only then published."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

from nimcore.audits.auditor import Auditor
from nimcore.audits.recomputing import difference
from nimcore.base.executors import Executor
from nimcore.base.jobs import Progress, tell
from nimcore.base.text import quoted
from nimcore.engine.runs import open_store
from nimcore.errors import BadInput, DamagedTable, NimcoreError, OutOfMemory, StoreError, TooLarge
from nimcore.storage.envelope import NewerFormat
from nimcore.storage.file_kinds import KINDS, kind_meant
from nimcore.storage.folder import Folder, Location
from nimcore.storage.work_files import sweep
from nimcore.values.advice import command
from nimcore.values.holdings import Holding, Span
from nimcore.values.tables import Table

Name: TypeAlias = str | os.PathLike[str]


@dataclass(frozen=True)
class Arrival:
    """One file, and what became of it. `summary` says what was checked, or why it was not taken.

    A file that does not open has no `game`.
    """

    source: str
    status: Literal["added", "extended", "skipped", "failed"]
    summary: str
    game: str | None = None
    kind: str | None = None
    upto: Any = None
    path: Path | None = None
    checked: bool | None = None

    def record(self) -> dict[str, Any]:
        return vars(self) | {"path": self.path and str(self.path)}

    def __str__(self) -> str:
        if self.status == "failed":
            return self.summary
        return f"{self.game}: {self.status} the {self.kind}: {self.summary}."


def import_files(
    files: Name | Iterable[Name],
    deep: bool = False,
    *,
    trust: bool = False,
    store: Location = None,
    strict: bool = True,
    progress: Progress | None = None,
    arrived: Callable[[Arrival], object] | None = None,
) -> list[Arrival]:
    """Check tables, hunts or quotients, and put them in the store. A folder stands for its files.

    Every value and proof is computed again, and `deep` checks as `verify` does with it. With
    `trust` only the checksums count, and the file is marked as unchecked. None replaces a longer
    one. `arrived` is given each result as it comes. At the end, `DamagedTable` names every file
    that is damaged or disagrees with the store, unless `strict` is False.
    """
    auditor = auditor_of_arrivals(store, deep, trust, progress)
    names = files if isinstance(files, Iterable) and not isinstance(files, str) else [files]
    paths = [path for name in names for path in _files(name)]
    sweep(auditor.folder)
    return gathered((_import(path, auditor) for path in paths), strict, arrived)


def auditor_of_arrivals(
    store: Location, deep: bool, trust: bool, progress: Progress | None
) -> Auditor:
    if deep and trust:
        raise BadInput("--deep checks more, and --trust checks less.", "Keep one.")
    return Auditor(open_store(store), Executor(), not trust, deep, progress, is_writer=True)


def _files(name: Name) -> list[Path]:
    if not isinstance(name, str | os.PathLike) or "\0" in os.fspath(name):
        raise BadInput(f"{quoted(name)} is no file's name. Name a .h5 file of nimcore's.")
    if "://" in os.fspath(name):
        raise BadInput(f"{quoted(name)} is an address. `pull` takes a server's tables.")
    path = Path(os.path.expanduser(name))
    if not os.fspath(name) or not os.path.exists(path):
        raise BadInput(f"There is no file {quoted(os.fspath(name))}. Check its name.")
    if not path.is_dir():
        return [path]
    if found := Folder(path).files():
        return found
    raise BadInput(f"The folder {path} has no .h5 file. Name a store, or a file.")


def _import(path: Path, auditor: Auditor) -> Arrival:
    try:
        held = auditor.folder.read(path, kind_meant(path))
        with auditor.folder.writing(auditor.folder.place(held)):
            return admit(held, str(path), auditor)
    except (StoreError, TooLarge, OutOfMemory) as error:
        return failure(str(path), path, error)


def admit(held: Holding, source: str, auditor: Auditor) -> Arrival:
    """Store `held` if it is sound and adds something. The caller is the writer of its place."""
    folder, game = auditor.folder, held.game
    own: Holding | None = folder.find(KINDS[held.noun], game, len(held.bounds))
    for other in [*([] if own is None else [own]), *_of_other_kinds(folder, held)]:
        if fault := _disagreement(held, other):
            raise StoreError(
                f"{source} and the stored {other.noun} of {game} disagree at {fault}.",
                "Nothing was stored. Check yours with: "
                + command("verify", None, game.spec, "--deep", store=folder.path),
            )
    facts = game.spec, held.noun, held.upto, folder.place(held)
    if own is not None and (reason := reason_to_skip(Span.of(held), own, auditor)):
        return Arrival(source, "skipped", reason, *facts, own.checked)
    audit = auditor.check(held)
    folder.publish(held.marked(audit.is_whole))
    summary = audit.summary if audit.is_whole else f"{audit.summary}; it is marked as unchecked"
    return Arrival(source, "added" if own is None else "extended", summary, *facts, audit.is_whole)


def reason_to_skip(offered: Span, own: Holding, auditor: Auditor) -> str | None:
    """Why a file that reaches so far may not replace the store's `own`, if it may not.

    A user may delete a file that was skipped, so this raises `DamagedTable` unless `own` is sound.
    """
    stored = Span.of(own)
    is_gain = offered != stored or (auditor.by_rules and not own.checked)
    if offered.includes(stored) and is_gain:
        return None
    replace(auditor, by_rules=False, deep=False).check(own)
    if stored.includes(offered):
        return "the store has all of it"
    if stored.proved > offered.proved:
        return "the stored one has a proof"
    return f"the stored one is longer{' along one axis' if offered.bounds[1:] else ''}"


def _of_other_kinds(folder: Folder, held: Holding) -> Iterator[Holding]:
    """What else the store has of the game. A damaged hunt does not keep a sound table out."""
    for kind in () if held.bounds[1:] else KINDS.keys() - {held.noun}:
        try:
            if (other := folder.find(KINDS[kind], held.game)) is not None:
                yield other
        except StoreError as fault:
            tell(fault)


def _disagreement(theirs: Holding, ours: Holding) -> str | None:
    """In words, the first place at which two holdings of one game differ.

    Past the prefix of a hunt only its last values are compared, which follow from all the others.
    """
    given, kept = theirs.at_hand(), ours.at_hand()
    ends = [len(table) for table in (given[0], kept[0]) if not table.period]
    shared = range(min(ends, default=max(len(given[0]), len(kept[0]))))
    if fault := difference(given[0], kept[0], shared, "the store has"):
        return fault
    for first, run in (*given.items(), *kept.items()):
        heaps = range(first, first + len(run))
        if first and all(held.table().covers((heaps[-1],)) for held in (theirs, ours)):
            one, other = (
                runs[first] if first in runs else Table(held.game, held.table().values_at(heaps))
                for held, runs in ((theirs, given), (ours, kept))
            )
            shared = range(min(len(one), len(other)))
            if fault := difference(one, other, shared, "the store has", first):
                return fault
    periods = theirs.table().period, ours.table().period
    if all(periods) and periods[0] != periods[1]:
        return f"the period: it has {periods[0]}, and the store has {periods[1]}"
    return None


def failure(source: str, file: Path, error: NimcoreError) -> Arrival:
    """Report that `source` failed. If its `file` is damaged, moving that away would not help."""
    if isinstance(error, DamagedTable) and error.path == file:
        remedy = f" {error.remedy}" if isinstance(error, NewerFormat) else ""
        return Arrival(source, "failed", f"{source} {error.cause}{remedy} It was not stored.")
    return Arrival(source, "failed", str(error))


def gathered(
    arrivals: Iterable[Arrival], strict: bool, arrived: Callable[[Arrival], object] | None
) -> list[Arrival]:
    found = []
    for arrival in arrivals:
        found.append(arrival)
        if arrived:
            arrived(arrival)
    if strict and (faults := [one.summary for one in found if one.status == "failed"]):
        raise DamagedTable("\n".join(faults))
    return found
