"""Checking a table against the definition: all of it, or its start and a seeded sample.

A value is checked against the stored values of its options. Where every value passes, all are
right, by induction from the end of play.
"""

import random
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from nimcore.audits.cells import CellChecker
from nimcore.audits.heaps import HeapChecker, has_cuts
from nimcore.audits.kinds import KindsChecker
from nimcore.base.executors import Executor
from nimcore.base.jobs import Job, OutOfTime, Progress
from nimcore.games.custom import RulesAbsent
from nimcore.storage.file_sources import TABLE
from nimcore.values.tables import Table

# This share of the time goes to the first values, and the rest to the sample.
_SHARE_IN_ORDER = 0.75
NO_RULES = "since the game's own rules were not given"


def check_by_definition(
    table: Table, seconds: float, seed: int, threads: int, progress: Progress | None
) -> tuple[int, str]:
    """Check the table for about `seconds`, and raise `DamagedTable` at the first wrong value.

    Returns how many values were checked, and in words which.
    """
    job = Job(progress, _SHARE_IN_ORDER * seconds)
    is_compiled, plain = has_cuts(table), KindsChecker if table.game.table_kinds else CellChecker
    checker = HeapChecker(table) if is_compiled else plain(table, lambda: job.watch())
    executor, done, sampled = Executor(threads if is_compiled else 1), 0, 0

    def refuse(wrong: int | None) -> None:
        if wrong is not None:
            raise TABLE.damaged(table.path, _fault(table, wrong))

    def check_slice(start: int, stop: int) -> None:
        nonlocal done
        step = -(-(stop - start) // executor.threads)
        pieces = [range(at, min(at + step, stop)) for at in range(start, stop, step)]
        found = executor.map(lambda cells, _: checker.first_wrong(cells), pieces)
        refuse(min((wrong for _, wrong in found if wrong is not None), default=None))
        done = stop

    try:
        with suppress(OutOfTime):
            job.in_slices(checker.reach, check_slice, first=1)
        job = Job(time=(1 - _SHARE_IN_ORDER) * seconds)
        with suppress(OutOfTime):
            for cell in _sample(range(done, checker.reach), seed):
                refuse(checker.first_wrong(range(cell, cell + 1)))
                sampled += 1
                job.watch()
    except RulesAbsent:
        return 0, f"no value was recomputed, {NO_RULES}"
    return done + sampled, _summary(table, done, sampled, checker.reach, seed)


def _sample(cells: range, seed: int) -> Iterator[int]:
    """The last cell, and then the others in a seeded order, each once."""
    chance, drawn = random.Random(seed), set[int]()
    cell = cells.stop - 1
    while len(drawn) < len(cells):
        if cell not in drawn:
            drawn.add(cell)
            yield cell
        cell = chance.choice(cells)


def _fault(table: Table, number: int) -> str:
    if table.game.table_kinds:
        return f"the value of a heap of size {number} does not follow from its options"
    cell = tuple(map(int, np.unravel_index(number, table.values.shape)))
    place = f"heap {number}" if has_cuts(table) else f"cell {','.join(map(str, cell))}"
    return f"{place} holds {table.values.item(cell)}, which does not follow from its options"


def _summary(table: Table, done: int, sampled: int, reach: int, seed: int) -> str:
    if done + sampled == (total := table.values.size):
        return f"all {total:,} values were recomputed from the definition"
    among = f"the first {reach:,}" if reach < total else "the rest"
    return (
        f"of {total:,} values, the first {done:,} and a sample of {sampled:,} among {among} "
        f"(seed {seed}) were recomputed from the definition"
    )
