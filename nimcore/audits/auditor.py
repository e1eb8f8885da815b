"""Checking one table, hunt or quotient, to the depth that `verify` or `import` asks for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from nimcore.audits.definitions import NO_RULES, check_by_definition
from nimcore.audits.hunts import check_sound_hunt
from nimcore.audits.quotients import check_quotient, check_table_by
from nimcore.audits.recomputing import recompute
from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, OutOfTime, Progress
from nimcore.base.sizes import seconds
from nimcore.errors import OutOfMemory, StoreError, TooLarge
from nimcore.games.custom import RulesAbsent
from nimcore.storage.file_kinds import QUOTIENTS
from nimcore.storage.folder import Folder
from nimcore.storage.table_files import check_table
from nimcore.values.holdings import Holding
from nimcore.values.hunts import Hunt
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

# Independent code gets this long for a table, unless the user gives a time.
DEEP_SECONDS = 20.0


class Audit(NamedTuple):
    """What a holding has passed. Independent code has `recomputed` so many of its `values`."""

    summary: str
    values: int
    recomputed: int = 0
    is_whole: bool = False  # Every value and proof in it has been confirmed from the rules.


@dataclass(frozen=True)
class Auditor:
    """Every holding is checked against its checksums, and its values against its period.

    `by_rules` also computes every value again. `deep` first checks a table by independent code.
    A caller that `is_writer` holds the lock of the holding's place in the `folder`.
    """

    folder: Folder
    executor: Executor
    by_rules: bool
    deep: bool = False
    progress: Progress | None = False
    time: float | str | None = None
    seed: int = 0
    is_writer: bool = False

    def check(self, held: Holding) -> Audit:
        """Check `held`, and raise `DamagedTable` at the first fault."""
        checks: dict[str, Callable[[Any], Audit]]
        checks = {"table": self._table, "hunt": self._hunt, "quotient": self._quotient}
        return checks[held.noun](held)

    def _table(self, table: Table) -> Audit:
        check_table(table)
        summary = "it matches its checksum"
        summary += ", and its values prove its period" if table.period else ""
        count = 0
        if self.deep:
            count, which = self._by_definition(table)
            summary += f"; {which}"
        if count == table.size or not self.by_rules:
            return Audit(summary, table.size, count, count == table.size)
        try:
            which, is_whole = self._by_kernels(table), True
        except RulesAbsent:
            which, is_whole = "" if self.deep else f"no value was recomputed, {NO_RULES}", False
        except OutOfTime:
            which, is_whole = "time ran out for the kernels, and the next check goes on", False
        except (TooLarge, OutOfMemory) as refusal:
            if self.is_writer:
                raise type(refusal)(refusal.cause, "--trust takes it in unchecked.") from refusal
            which, is_whole = "it is too large for the kernels to compute here", False
        return Audit(f"{summary}; {which}" if which else summary, table.size, count, is_whole)

    def _by_definition(self, table: Table) -> tuple[int, str]:
        if quotient := self._sound_quotient(table):
            check_table_by(quotient, table)
            how = "recomputed from a quotient that the rules prove"
            return table.size, f"all {table.size:,} values were {how}"
        allowed = DEEP_SECONDS if self.time is None else seconds(self.time)
        return check_by_definition(table, allowed, self.seed, self.executor.threads, self.progress)

    def _by_kernels(self, table: Table) -> str:
        job = Job(self.progress, self.time)
        count = recompute(table, self.folder, self.executor.threads, job, self.is_writer)
        if table.period:
            return f"the {count:,} values that prove its period were recomputed by the kernels"
        return f"all {count:,} values were recomputed by the kernels"

    def _sound_quotient(self, table: Table) -> Quotient | None:
        """A quotient that covers a table of misère sums, of which search reaches only the start."""
        if table.game.by_heap and table.ndim == 1:
            return None
        with suppress(StoreError, RulesAbsent):  # The quotient's own check reports these.
            quotient = self.folder.find(QUOTIENTS, table.game)
            if quotient and quotient.covers(max(table.bounds)):
                check_quotient(quotient)
                return quotient
        return None

    def _hunt(self, hunt: Hunt) -> Audit:
        summary = "a hunt; it matches its checksum and is consistent"
        job = Job(self.progress, self.time)
        found = check_sound_hunt(
            hunt, summary, self.by_rules, self.executor, job, self.seed, self.folder
        )
        return Audit(found.summary, hunt.count, found.recomputed, found.is_whole)

    def _quotient(self, quotient: Quotient) -> Audit:
        count, summary = quotient.upto + 1, "a quotient; it matches its checksum"
        summary += ", and its classes prove its period" if quotient.period else ""
        if not self.by_rules:
            return Audit(summary, count)
        try:
            check_quotient(quotient, Job(self.progress))
        except RulesAbsent:
            return Audit(f"{summary}; no outcome was checked, {NO_RULES}", count)
        summary += "; the rules prove its outcome for every sum of its heaps"
        return Audit(summary, count, count, is_whole=True)
