"""Taking a file from elsewhere into the store: it is compared, checked, and only then published."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from nimcore.audits.quotients import check_quotient
from nimcore.base.jobs import Job, tell
from nimcore.engine.runs import replayer
from nimcore.engine.supply import Supply
from nimcore.errors import DamagedTable, NimcoreError, StoreError
from nimcore.games import Game
from nimcore.games.custom import RulesAbsent
from nimcore.hunts import check_hunt
from nimcore.sharing.agreement import disagreement
from nimcore.sharing.recomputing import QUICK_SECONDS, recompute
from nimcore.storage.holdings import KINDS, Holding, Kind, bounds_of, find, kind_of, place
from nimcore.storage.table_files import check_table
from nimcore.values.advice import command
from nimcore.values.hunts import Hunt
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table


@dataclass(frozen=True)
class Arrival:
    """One file, and what became of it. `summary` says what was checked, or why it was not taken.

    A file that does not open has no `game`.
    """

    source: str
    status: Literal["added", "extended", "skipped", "failed"]
    summary: str
    game: str | None = None
    kind: Kind | None = None
    upto: Any = None
    path: Path | None = None

    def record(self) -> dict[str, Any]:
        return vars(self) | {"path": self.path and str(self.path)}

    def __str__(self) -> str:
        if self.status == "failed":
            return self.summary
        return f"{self.game}: {self.status} the {self.kind}: {self.summary}."


class Span(NamedTuple):
    bounds: tuple[int, ...]
    proved: bool

    @classmethod
    def of(cls, held: Holding) -> "Span":
        return cls(bounds_of(held), held.period is not None)

    def includes(self, other: "Span") -> bool:
        return self.proved >= other.proved and all(map(int.__ge__, self.bounds, other.bounds))

    def shortfall(self, stored: "Span") -> str | None:
        """Why a file that reaches so far may not replace the `stored` one."""
        if stored.includes(self):
            return "the store has all of it"
        if self.includes(stored):
            return None
        if stored.proved > self.proved:
            return "the stored one has a proof"
        return "the stored one is longer" + " along one axis" * (len(self.bounds) > 1)


def admit(
    held: Holding,
    source: str,
    supply: Supply,
    deep: bool,
    job: Job,
    put_table: Callable[[Table], object],
    is_download: bool = False,
) -> Arrival:
    """The caller is the writer of its place. `put_table` publishes a table's own bytes."""
    game, kind, axes = held.game, kind_of(held), len(bounds_of(held))
    if isinstance(held, Table):
        check_table(held)
    elif isinstance(held, Hunt):
        held = replace(held, replayer=replayer)
    own = find(supply, kind, game, axes)
    for other in filter(None, [own, *(_of_other_kinds(supply, kind, game) if axes == 1 else ())]):
        if fault := disagreement(held, other):
            advice = command("verify", game, "--deep", store=supply.folder.path)
            raise StoreError(
                f"{source} and the stored {kind_of(other)} of {game} disagree at {fault}. "
                f"Nothing was stored. Check yours with: {advice}"
            )
    if own is not None and (reason := Span.of(held).shortfall(Span.of(own))):
        return Arrival(source, "skipped", reason, game.spec, kind, held.upto, own.path)
    summary = _check_values(held, deep, is_download, job)
    if isinstance(held, Table):
        put_table(held)
    elif isinstance(held, Hunt):
        supply.folder.publish_hunt(held)
    else:
        supply.folder.publish_quotient(held)
    path = place(supply.folder, kind, game, axes)
    return Arrival(
        source, "extended" if own else "added", summary, game.spec, kind, held.upto, path
    )


def _of_other_kinds(supply: Supply, kind: Kind, game: Game) -> Iterator[Holding | None]:
    """A damaged hunt does not keep a sound table out."""
    for other in KINDS:
        try:
            yield None if other == kind else find(supply, other, game)
        except StoreError as fault:
            tell(fault)


def failure(source: str, file: Path, error: NimcoreError) -> Arrival:
    """`file` was read for `source`. If it is the damaged one, moving it away would not help."""
    message = str(error)
    if isinstance(error, DamagedTable) and message.startswith(str(file)):
        message = source + message.removeprefix(str(file)).partition(" Move it away")[0]
        message += " It was not stored."
    return Arrival(source, "failed", message)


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


def _check_values(held: Holding, deep: bool, is_download: bool, job: Job) -> str:
    """Check it against the rules of its game, and say how far that went."""
    if isinstance(held, Quotient):
        try:
            check_quotient(held, job)
        except RulesAbsent:
            return "it matches its checksum; the game's own rules are not here to verify it"
        return "it was verified from the rules"
    if isinstance(held, Hunt):
        time = None if deep else QUICK_SECONDS
        return check_hunt(held, True, time=time, progress=job.report).summary
    return recompute(held, deep, is_download, job)
